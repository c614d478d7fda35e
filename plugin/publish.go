package main

// #include "bridge.h"
import "C"

import (
	"context"
	"sync"
	"time"

	exported "http_loader/internal/admin/metrics"
	"http_loader/internal/engine"
	"http_loader/internal/engine/async"
	"http_loader/internal/engine/status"
)

const (
	// publishEvery is how far Fluent Bit's endpoint may be behind. All inputs wake at the same moments.
	publishEvery = 2 * time.Second
	// mostPublished is how many sources of an input get there. The engine's thread copies every series each second,
	// and none can be taken back.
	mostPublished = 100
)

// A seriesKey is one series of one source.
type seriesKey struct{ family, suffix, labelValue string }

// published is the values of one source that Fluent Bit has.
type published map[seriesKey]float64

// publish keeps the metrics of an input's sources up to date on Fluent Bit's own endpoint, until ctx is done.
func (b *bridge) publish(ctx context.Context, sources func() []*engine.Source) {
	sent := map[string]published{}
	for async.Sleep(ctx, time.Until(time.Now().Truncate(publishEvery).Add(publishEvery))) == nil {
		if !C.hl_bridge_can_publish(b.c) {
			continue
		}
		running := map[string]*engine.Source{}
		for _, source := range sources() {
			name := source.Config().Name
			if sent[name] == nil && len(sent) < mostPublished {
				sent[name] = published{}
			}
			if sent[name] != nil {
				running[name] = source
			}
		}
		var changed []C.struct_hl_sample
		for name, values := range sent {
			now := status.Status{Phase: status.Stopped}
			if source := running[name]; source != nil {
				now = source.Status()
			}
			changed = append(changed, values.update(name, &now)...)
		}
		if len(changed) > 0 {
			C.hl_bridge_publish(b.c, cArray(changed), C.size_t(len(changed)))
		}
	}
}

// update returns the samples that are new or have changed.
func (p published) update(source string, now *status.Status) (changed []C.struct_hl_sample) {
	for _, family := range exported.Families {
		for _, sample := range family.Samples(now) {
			key := seriesKey{family.Name, sample.Suffix, sample.LabelValue}
			if value, known := p[key]; !known || value != sample.Value {
				p[key], changed = sample.Value, append(changed, cSample(source, family, sample))
			}
		}
	}
	return changed
}

// cSample gives the parts of a histogram as counters, which Prometheus reads alike.
func cSample(source string, family exported.Family, sample exported.Sample) C.struct_hl_sample {
	return C.struct_hl_sample{
		name: intern(family.Name + sample.Suffix), help: intern(family.Help), counter: family.Kind != exported.Gauge,
		source: intern(source), label: intern(sample.Label), label_value: intern(sample.LabelValue), value: C.double(sample.Value),
	}
}

// interned has the texts of the table of metrics, the names of sources and the statuses of responses. They are few, and never freed.
var (
	interned   = map[string]*C.char{}
	internedMu sync.Mutex
)

func intern(text string) *C.char {
	internedMu.Lock()
	defer internedMu.Unlock()
	if interned[text] == nil {
		interned[text] = C.CString(text)
	}
	return interned[text]
}

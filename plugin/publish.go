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
)

// publishEvery is how far Fluent Bit's endpoint may be behind. All inputs wake at the same moments.
const publishEvery = 2 * time.Second

// A seriesKey is one series of one input.
type seriesKey struct{ family, suffix, labelValue string }

// publish keeps a source's metrics up to date on Fluent Bit's own endpoint, until ctx is done.
func (b *bridge) publish(ctx context.Context, source *engine.Source) {
	sent := map[seriesKey]float64{}
	for async.Sleep(ctx, time.Until(time.Now().Truncate(publishEvery).Add(publishEvery))) == nil {
		if !C.hl_bridge_can_publish(b.c) {
			continue
		}
		var changed []C.struct_hl_sample
		status := source.Status()
		for _, family := range exported.Families {
			for _, sample := range family.Samples(&status) {
				key := seriesKey{family.Name, sample.Suffix, sample.LabelValue}
				if value, known := sent[key]; !known || value != sample.Value {
					sent[key], changed = sample.Value, append(changed, cSample(family, sample))
				}
			}
		}
		if len(changed) > 0 {
			C.hl_bridge_publish(b.c, cArray(changed), C.size_t(len(changed)))
		}
	}
}

// cSample gives the parts of a histogram as counters, which Prometheus reads alike.
func cSample(family exported.Family, sample exported.Sample) C.struct_hl_sample {
	return C.struct_hl_sample{
		name: intern(family.Name + sample.Suffix), help: intern(family.Help), counter: family.Kind != exported.Gauge,
		label: intern(sample.Label), label_value: intern(sample.LabelValue), value: C.double(sample.Value),
	}
}

// interned has the texts of the table of metrics, and the statuses of responses. They are few, and never freed.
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

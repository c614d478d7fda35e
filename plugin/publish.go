package main

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"context"
	"time"
	"unsafe"

	exported "http_loader/internal/admin/metrics"
	"http_loader/internal/engine"
)

// publishEvery is how far Fluent Bit's endpoint may be behind. All inputs wake at the same moments.
const publishEvery = 2 * time.Second

// A seriesKey is one series of one input.
type seriesKey struct{ family, suffix, labelValue string }

// publish keeps a source's metrics up to date on Fluent Bit's own endpoint, until ctx is done.
func (b *bridge) publish(ctx context.Context, source *engine.Source) {
	sent := map[seriesKey]float64{}
	for {
		select {
		case <-time.After(time.Until(time.Now().Truncate(publishEvery).Add(publishEvery))):
		case <-ctx.Done():
			return
		}
		if !C.hl_bridge_can_publish(b.c) {
			continue
		}
		status, changed := source.Status(), false
		for _, family := range exported.Families {
			for _, sample := range family.Samples(&status) {
				key := seriesKey{family.Name, sample.Suffix, sample.LabelValue}
				if value, known := sent[key]; (!known || value != sample.Value) && b.queue(family, sample) {
					sent[key], changed = sample.Value, true
				}
			}
		}
		if changed {
			C.hl_bridge_wake_engine(b.c)
		}
	}
}

// queue passes on one value. The parts of a histogram go as counters, which Prometheus reads alike.
func (b *bridge) queue(family exported.Family, sample exported.Sample) bool {
	var texts [4]*C.char
	for i, text := range [...]string{family.Name + sample.Suffix, family.Help, sample.Label, sample.LabelValue} {
		texts[i] = C.CString(text)
		defer C.free(unsafe.Pointer(texts[i]))
	}
	return bool(C.hl_bridge_publish(b.c, family.Kind != exported.Gauge, texts[0], texts[1], texts[2], texts[3], C.double(sample.Value)))
}

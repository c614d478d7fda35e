//go:build linux

package main

import (
	"maps"
	"slices"
)

// appendDelay measures the time from the end of a response to its last append, with no help from the
// plugin: from just before the server's last write, to the instant that Fluent Bit's input counter
// carries once it includes the page. Both ends err towards a longer time.
type appendDelay struct{}

func (appendDelay) run(t *trial) sample {
	// Pages come more slowly than Fluent Bit publishes, so that each is seen.
	readings := watch(t, byTemplates.with(keys{"pull_interval": "1130ms"}))
	last := readings[len(readings)-1].out
	s := t.sample(last.records, last.at)

	byPage := map[int]float64{}
	for _, r := range readings {
		if pages := r.in.records / t.feed.pageSize; pages > 0 && r.in.records%t.feed.pageSize == 0 {
			byPage[pages] = r.in.at.Sub(t.feed.endOf(pages-1)).Seconds() * 1000
		}
	}
	delays := slices.Collect(maps.Values(byPage))
	if len(delays) == 0 || s.of(requests) != float64(t.feed.pages()) {
		t.Fatalf("saw %d of %d pages appended, after %.0f requests", len(delays), t.feed.pages(), s.of(requests))
	}
	return sample{medianDelayMS: median(delays), worstDelayMS: slices.Max(delays)}
}

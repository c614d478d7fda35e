//go:build linux

package main

import (
	"debug/elf"
	"fmt"
	"os"
	"time"
)

// settling is how long Fluent Bit is left alone after its first polls, before it is measured.
const settling = 2 * time.Second

// idle is Fluent Bit with sources that poll a time window and find nothing new. With no sources it
// runs without the library.
type idle struct {
	sources  int
	interval time.Duration
	span     time.Duration // of the measurement; a whole number of intervals, if its CPU is to count
}

func (i idle) run(t *trial) sample {
	count := min(i.sources, max(2, t.scaled(i.sources)))
	startFluentBit(t, nil, i.inputs(t, count)...)
	stay := func(d time.Duration) {
		if !t.runsFor(d) {
			t.Fatal("Fluent Bit ended by itself")
		}
	}
	for asked := 0; asked < count; _, asked = t.feed.traffic() {
		stay(100 * time.Millisecond)
	}
	stay(settling)

	_, askedBefore := t.feed.traffic()
	began, cpuBefore := time.Now(), t.cpuSoFar()
	stay(t.scaledTime(i.span))
	cpu, span := (t.cpuSoFar() - cpuBefore).Seconds(), time.Since(began).Seconds()
	_, asked := t.feed.traffic()
	s := sample{
		sources: float64(count), requests: float64(asked - askedBefore),
		seconds: span, cpuSeconds: cpu, corePercent: 100 * cpu / span,
		anonymousMB:  t.memoryMB(t.cmd.Process.Pid, "RssAnon"),
		fileBackedMB: t.memoryMB(t.cmd.Process.Pid, "RssFile"),
		libraryMB:    strippedMB(t),
	}
	t.terminate()
	t.must(<-t.ended)
	return s
}

func (i idle) inputs(t *trial, count int) (inputs []keys) {
	if count == 0 {
		return []keys{{"name": "dummy", "interval_sec": 3600}}
	}
	for n := range count { // without jitter, a span of whole intervals holds as many polls of each
		inputs = append(inputs, t.resolve(windowed.with(keys{
			"alias": fmt.Sprint("source", n), "pull_interval": i.interval.String(), "jitter": "0s",
		})))
	}
	return inputs
}

// strippedMB is the size of the library, if it is stripped.
func strippedMB(t *trial) float64 {
	library, err := elf.Open(t.plugin)
	t.must(err)
	defer library.Close()
	if library.Section(".symtab") != nil {
		return unknown
	}
	info, err := os.Stat(t.plugin)
	t.must(err)
	return float64(info.Size()) / 1e6
}

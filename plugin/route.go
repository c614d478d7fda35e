package main

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/destination"
)

const (
	rewriteTag = "rewrite_tag"
	multiline  = "multiline"

	// chunkBytes is the most that we put into one chunk. As JSON that still fits a request of 1 MiB, which
	// is the limit of many receivers.
	chunkBytes = 640 << 10
)

// An origin is how an input's records enter the pipeline.
type origin struct {
	tag string
	// matched names the outputs that Fluent Bit found for the tag, and direct those of a block of routes.
	matched, direct []string
	// processed says that the input has processors. So many of the pipeline's first filters are among them.
	processed  bool
	processors int
}

// A route is what an input's records can meet inside Fluent Bit.
type route struct {
	destination.Terms
	version destination.Version
	tag     string
	// outputs and emitters are named as Fluent Bit's metrics name them.
	outputs, emitters []string
	// emitterLimit is the smallest of the emitters' limits in bytes, or 0.
	emitterLimit int
	// filtered says that the records may be changed, and so may be more or fewer than were written. processed
	// says that this may happen before Fluent Bit counts them.
	filtered, processed bool
	// retagged says that they may go different ways, so that one write's finding an output proves nothing
	// of the next.
	retagged bool
	// uncountedCopies says that they may be copied by something that keeps no count of it.
	uncountedCopies bool
	// linger is how long filters may keep a record before it reaches a chunk.
	linger time.Duration
}

func newRoute(pipeline destination.Pipeline, from origin) route {
	tag := from.tag
	if len(from.direct) > 0 {
		tag = "*" // a conditional route gives records its own name for a tag
	}
	reach := pipeline.Reach(tag, from.direct)
	for _, output := range pipeline.Outputs {
		reached := slices.ContainsFunc(reach.Outputs, func(p destination.Plugin) bool { return p.Instance == output.Instance })
		if !reached && len(from.direct) == 0 && slices.Contains(from.matched, output.Instance) {
			reach.Outputs = append(reach.Outputs, output)
		}
	}
	r := route{
		Terms: pipeline.Terms(reach.Outputs), version: pipeline.Version, tag: from.tag, processed: from.processed,
		filtered: from.processed || len(reach.Filters) > 0, retagged: len(from.direct) > 0, uncountedCopies: len(from.direct) > 0,
	}
	r.MaxBytes = min(cmp.Or(r.MaxBytes, chunkBytes), chunkBytes)
	for _, output := range reach.Outputs {
		r.outputs = append(r.outputs, output.Instance)
	}
	rewrites := 0
	for i, filter := range reach.Filters {
		// Both filters set this key at start, if they have an emitter.
		emitter := filter.Get("emitter_name")
		switch {
		case filter.Name == rewriteTag:
			rewrites++
			r.emitters, r.retagged = append(r.emitters, emitter), true
			r.uncountedCopies = r.uncountedCopies || i < from.processors
		case filter.Name == multiline && emitter != "" && !isOff(filter.Get("buffer")):
			r.emitters = append(r.emitters, emitter)
			r.linger += multilineLinger(filter)
		}
	}
	r.linger *= time.Duration(1 + rewrites) // with each new tag, a record may meet the same filter again
	return r
}

func isOff(value string) bool {
	on, err := config.ParseBool(value)
	return value != "" && err == nil && !on
}

// multilineLinger is how long the filter may keep a record. Its timer skips a turn that comes a moment early.
func multilineLinger(filter destination.Plugin) time.Duration {
	const defaultFlush, slack = 2000, 500 * time.Millisecond
	milliseconds, err := strconv.Atoi(filter.Get("flush_ms"))
	if err != nil {
		milliseconds = defaultFlush
	}
	return 2*time.Duration(milliseconds)*time.Millisecond + slack
}

// fitEmitter keeps a write well below an emitter's limit in bytes, which is 0 for none.
func (r *route) fitEmitter(limit int) {
	if limit > 0 {
		r.MaxBytes, r.emitterLimit = min(r.MaxBytes, max(1, limit/4)), min(cmp.Or(r.emitterLimit, limit), limit)
	}
}

// escorted reports whether every write must be taken to its outputs in one turn of the engine.
func (r *route) escorted() bool {
	return r.retagged || len(r.emitters) > 0 || r.filtered && r.MaxRecords > 0
}

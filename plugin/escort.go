package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

const (
	filterEmitted = "fluentbit_filter_emit_records_total"
	filterDropped = "fluentbit_filter_drop_records_total"
)

// An escort is a call in which the engine's thread takes a write through the filters and their emitters to its
// chunks, with nothing else running in between. Whatever has grown by its end therefore holds that write.

// judge tells from the snapshot of an escort whether the write, which had a tag, has reached chunks that outputs will take. It has
// not, and yet nothing is wrong, if filters have dropped all of it.
func (r *route) judge(s snapshot, tag string) (routed bool, err error) {
	switch {
	case s.cycle:
		return false, errors.New("rewrite_tag filters pass them round in a cycle")
	case s.jammed:
		return false, refusal("%s was paused while it took them", "an emitter")
	}
	sizes, stays := sizesOf(s.chunksBefore), sizesOf(s.chunksRouted)
	var taken, untaken int
	for _, c := range s.chunks {
		size, old := sizes[c.id]
		if old && c.size <= size {
			continue
		}
		if c.records < 0 || c.size > 0 && c.records > c.size {
			return false, unproved("the number of records in a chunk")
		}
		if _, found := stays[c.id]; !found || len(r.outputs) == 0 {
			untaken += max(1, c.records)
			continue
		}
		if r.MaxRecords > 0 && c.records > r.MaxRecords {
			return false, refusal("filters made more of them than an output's batch of %s", strconv.Itoa(r.MaxRecords))
		}
		taken += max(1, c.records)
	}
	// A record that has a copy under another tag needs an output for only one of the two.
	copies := s.filters.rise(s.filtersBefore, filterEmitted) - s.filters.rise(s.filtersBefore, filterDropped)
	if r.uncountedCopies {
		copies = max(copies, 0) + taken
	}
	if untaken > max(copies, 0) {
		return false, r.noOutput(tag)
	}
	return taken > 0, nil
}

func (r *route) noOutput(tag string) error {
	tag = cmp.Or(tag, r.tag)
	if r.retagged {
		return fmt.Errorf("no output takes some of them, under the tag %s or under the tag or route that they were given; "+
			"mend match, or send those that are not wanted to a null output", tag)
	}
	return fmt.Errorf("no output matches this input's tag, %s; mend match", tag)
}

func sizesOf(chunks []chunk) map[uint64]int {
	sizes := make(map[uint64]int, len(chunks))
	for _, c := range chunks {
		sizes[c.id] = c.size
	}
	return sizes
}

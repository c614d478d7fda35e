package main

import (
	"slices"
	"time"
)

// custody follows which writes Fluent Bit still holds. It appends a write to the newest of an input's
// chunks or to a new one, and frees a chunk when every output is done with it. So the writes before
// the oldest chunk's first have left.
//
// A chunk is known only by its address. Taking a new chunk for an old one at the same address errs
// on the safe side, except for one that was written off: see revive.
type custody struct {
	chunks []chunk // oldest first
}

type chunk struct {
	address    uintptr
	firstWrite uint64
	seenAt     time.Time
	// writtenOff says that we have gone back for its records, so it holds up nothing.
	writtenOff bool
}

// see takes in a sight. A chunk that is new holds write, or later ones.
func (c *custody) see(s sight, write uint64) {
	kept := slices.DeleteFunc(c.chunks, func(known chunk) bool { return !slices.Contains(s.chunksBefore, known.address) })
	c.chunks = make([]chunk, len(s.chunks))
	for i, address := range s.chunks {
		c.chunks[i] = chunk{address: address, firstWrite: write, seenAt: time.Now()}
		if j := slices.IndexFunc(kept, func(known chunk) bool { return known.address == address }); j >= 0 {
			c.chunks[i] = kept[j]
		}
	}
}

// endsWrittenOff reports whether a write could go into a chunk that does not count.
func (c *custody) endsWrittenOff() bool {
	return len(c.chunks) > 0 && c.chunks[len(c.chunks)-1].writtenOff
}

// revive makes the newest chunk count again after a write, which may be in it.
func (c *custody) revive(write uint64) {
	if n := len(c.chunks); c.endsWrittenOff() {
		c.chunks[n-1] = chunk{address: c.chunks[n-1].address, firstWrite: write, seenAt: time.Now()}
	}
}

// oldest returns the chunk that has the earliest write still held.
func (c *custody) oldest() (oldest chunk, found bool) {
	for _, held := range c.chunks {
		if !held.writtenOff && (!found || held.firstWrite < oldest.firstWrite) {
			oldest, found = held, true
		}
	}
	return oldest, found
}

// count returns how many chunks are not written off.
func (c *custody) count() (n int) {
	for _, held := range c.chunks {
		if !held.writtenOff {
			n++
		}
	}
	return n
}

func (c *custody) writeOff() {
	for i := range c.chunks {
		c.chunks[i].writtenOff = true
	}
}

package main

import "time"

// A chunkTracker follows which writes Fluent Bit still holds. It appends a write to an open chunk or to a new one,
// and frees a chunk when every output is done with it. So the writes before the oldest chunk's first have left.
type chunkTracker struct {
	chunks map[uint64]heldChunk // by id
}

type heldChunk struct {
	size   int // the largest seen, as that of a file may read 0
	holder holder
	// firstWrite and seenAt are set while the holder is outstanding.
	firstWrite uint64
	seenAt     time.Time
}

// A holder says whose records a chunk has.
type holder int

const (
	otherInputs holder = iota // other inputs', in an emitter that we share
	outstanding               // those of writes that are not yet delivered
	abandoned                 // ours, but they count as lost, so the chunk holds up nothing
)

// update takes in the chunks that are held now, and returns the outstanding ones that have left. A chunk that
// is new or has grown holds write, or later ones. One of an emitter does so only if emitted is set.
func (c *chunkTracker) update(chunks []chunk, write uint64, emitted bool) (left []heldChunk) {
	before := c.chunks
	c.chunks = make(map[uint64]heldChunk, len(chunks))
	for _, seen := range chunks {
		held, known := before[seen.id]
		grown := !known || seen.size > held.size
		if grown && held.holder != outstanding && (emitted || !seen.emitted) {
			held = heldChunk{holder: outstanding, firstWrite: write, seenAt: time.Now()}
		}
		held.size = max(held.size, seen.size)
		c.chunks[seen.id] = held
		delete(before, seen.id)
	}
	for _, held := range before {
		if held.holder == outstanding {
			left = append(left, held)
		}
	}
	return left
}

// oldest returns the outstanding chunk that has the earliest write.
func (c *chunkTracker) oldest() (oldest heldChunk, found bool) {
	for _, held := range c.chunks {
		if held.holder == outstanding && (!found || held.firstWrite < oldest.firstWrite) {
			oldest, found = held, true
		}
	}
	return oldest, found
}

// total returns the number of chunks with a holder, and their bytes.
func (c *chunkTracker) total(h holder) (chunks, bytes int) {
	for _, held := range c.chunks {
		if held.holder == h {
			chunks, bytes = chunks+1, bytes+held.size
		}
	}
	return chunks, bytes
}

func (c *chunkTracker) abandon() {
	for id, held := range c.chunks {
		if held.holder == outstanding {
			c.chunks[id] = heldChunk{size: held.size, holder: abandoned}
		}
	}
}

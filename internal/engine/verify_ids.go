package engine

import (
	"encoding/binary"
	"slices"

	"http_loader/storage"
)

const (
	// A generation of metIDs is closed at fullGeneration ids, and from leastGeneration on if none of the one before is needed.
	fullGeneration, leastGeneration = storage.MaxSeen / 2, 250_000
	// stampMask covers the bits of an id's date that are those of its event's digest.
	stampMask = 0xff
)

// metIDs stands in for the seen ids of a verify, in a third of a store's memory. Its ids go a generation at a time.
type metIDs struct{ current, previous generation }

// A generation has a sorted bucket for each value of an id's first two bytes. An entry is the next seven, and the stamp.
type generation struct {
	buckets [][]uint64
	count   int
	newest  uint32
}

func (g *generation) find(id storage.ID) (bucket *[]uint64, at int, key uint64, found bool) {
	bucket, key = &g.buckets[binary.BigEndian.Uint16(id[:])], binary.BigEndian.Uint64(id[2:])&^stampMask
	at, _ = slices.BinarySearch(*bucket, key)
	return bucket, at, key, at < len(*bucket) && (*bucket)[at]&^stampMask == key
}

// seen dates every id as the generation's newest.
func (g *generation) seen(id storage.ID) uint32 {
	if g.buckets == nil {
		return 0
	}
	bucket, at, _, found := g.find(id)
	if !found {
		return 0
	}
	return max(1, g.newest&^stampMask|uint32((*bucket)[at]&stampMask))
}

func (g *generation) add(s storage.Sighting) {
	if g.buckets == nil {
		g.buckets = make([][]uint64, 1<<16)
	}
	bucket, at, key, found := g.find(s.ID)
	if !found {
		if size := len(*bucket); size == cap(*bucket) { // append would double it
			*bucket = append(make([]uint64, 0, size+size/8+4), *bucket...)
		}
		*bucket = slices.Insert(*bucket, at, 0)
		g.count++
	}
	(*bucket)[at], g.newest = key|uint64(s.At&stampMask), max(g.newest, s.At)
}

// add is like the commit of a step.
func (m *metIDs) add(seen []storage.Sighting, forgetBefore uint32) {
	if m.current.count >= fullGeneration || m.current.count >= leastGeneration && m.previous.newest < forgetBefore {
		m.current, m.previous = generation{}, m.current
	}
	for _, s := range seen {
		m.current.add(s)
	}
}

// seen returns the date of each id, or 0.
func (m *metIDs) seen(ids []storage.ID) []uint32 {
	dates := make([]uint32, len(ids))
	for i, id := range ids {
		if dates[i] = m.current.seen(id); dates[i] == 0 {
			dates[i] = m.previous.seen(id)
		}
	}
	return dates
}

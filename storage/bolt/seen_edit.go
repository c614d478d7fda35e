package bolt

import (
	"math"
	"slices"

	"http_loader/storage"

	"go.etcd.io/bbolt"
)

// A seenEdit is what one commit does to the ids. Those that it drops leave the index at once, so the cache
// must be discarded if the commit fails. Those that it adds wait in pending until it has succeeded.
//
// Sightings always leave the log oldest first, so an id that was dropped cannot come back with an earlier
// time when the index is rebuilt.
type seenEdit struct {
	cache   *seenCache
	log     seenLog
	pending *table
	fresh   []storage.Sighting // what is in pending at the start
	live    int                // how many ids there will be
}

// edit finds the sightings that are new or later than the known ones, and grows the index
// for them now, while a failure can still refuse the commit.
func (c *seenCache) edit(sightings []storage.Sighting) (*seenEdit, error) {
	e := &seenEdit{cache: c, pending: heapTable(len(sightings))}
	err := c.use(func() error {
		e.log.segments, e.live = c.segments, c.index.count
		for i := range sightings {
			known := c.index.get(&sightings[i].ID)
			if known >= sightings[i].At {
				continue
			}
			pending := e.pending.raise(&sightings[i])
			if pending == 0 && known == 0 {
				e.live++
			}
		}
		return c.reserve(e.live)
	})
	e.fresh = e.pending.sightings()
	return e, err
}

// write changes the log.
func (e *seenEdit) write(tx *bbolt.Tx, forgetBefore uint32, limit int) (evicted int, err error) {
	if e.live == 0 {
		return 0, nil
	}
	if err := e.log.open(tx); err != nil {
		return 0, err
	}
	if err := e.log.extend(e.fresh); err != nil {
		return 0, err
	}
	if e.live > limit || e.worthForgetting(forgetBefore) {
		if err := e.forget(forgetBefore); err != nil {
			return 0, err
		}
	}
	evicted = max(e.live-limit, 0)
	if err := e.evict(limit); err != nil {
		return 0, err
	}
	return evicted, e.compact()
}

// worthForgetting is false while many segments would be rewritten for a few ids each.
func (e *seenEdit) worthForgetting(before uint32) bool {
	const anyway = 8
	touched, halved := 0, 0
	for _, s := range e.log.segments {
		if s.oldest < before {
			touched++
		}
		if s.median < before {
			halved++
		}
	}
	return touched > 0 && touched <= anyway+2*halved
}

func (e *seenEdit) forget(before uint32) error {
	defer e.log.prune()
	for i, s := range e.log.segments {
		if s.oldest < before {
			if err := e.trim(i, before-1, -1, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// evict drops the oldest ids until limit are left.
func (e *seenEdit) evict(limit int) error {
	for e.live > limit {
		first, runnerUp := 0, uint32(math.MaxUint32)
		for i := 1; i < len(e.log.segments); i++ {
			oldest, other := e.log.segments[first].oldest, e.log.segments[i].oldest
			if other < oldest {
				first = i
			}
			runnerUp = min(runnerUp, max(oldest, other))
		}
		if err := e.trim(first, runnerUp, limit, true); err != nil {
			return err
		}
		e.log.prune()
	}
	return nil
}

// trim drops the sightings of segment i up to a time, but stops when only keep ids are left. It notes
// the dates of those that are needed.
func (e *seenEdit) trim(i int, through uint32, keep int, needed bool) error {
	sightings, err := e.log.read(i)
	if err != nil {
		return err
	}
	err = e.cache.use(func() error {
		for ; len(sightings) > 0 && sightings[0].At <= through && e.live > keep; sightings = sightings[1:] {
			if s := &sightings[0]; e.isNewest(s) {
				if needed {
					e.cache.evicted.Raise(s.At)
				}
				e.pending.remove(&s.ID)
				e.cache.index.remove(&s.ID)
				e.live--
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return e.log.replace(i, sightings)
}

func (e *seenEdit) isNewest(s *storage.Sighting) bool {
	return s.At == max(e.pending.get(&s.ID), e.cache.index.get(&s.ID))
}

// compact moves what still counts from the start of the log to its end, while the log has over twice the
// room that its ids need. It works a few times faster than the log grows, and no faster, so that no commit
// pays for all of it.
func (e *seenEdit) compact() error {
	excess := len(e.log.segments) - (2*e.live/segmentSize + 2)
	var survivors []storage.Sighting
	for i := range min(excess, 2+4*len(e.fresh)/segmentSize) {
		sightings, err := e.log.read(i)
		if err != nil {
			return err
		}
		err = e.cache.use(func() error {
			sightings = slices.DeleteFunc(sightings, func(s storage.Sighting) bool { return !e.isNewest(&s) })
			return nil
		})
		if err != nil {
			return err
		}
		survivors = append(survivors, sightings...)
		if err := e.log.replace(i, nil); err != nil {
			return err
		}
	}
	e.log.prune()
	return e.log.extend(survivors)
}

// publish lets lookups see a commit that has succeeded.
func (e *seenEdit) publish() {
	c, oversized := e.cache, false
	err := c.use(func() error {
		c.segments = e.log.segments
		c.index.raiseAll(e.pending.slots)
		oversized = c.index.mapped != nil && len(c.index.slots) > 8*slotsFor(len(c.segments)*segmentSize)
		return nil
	})
	if err != nil || oversized {
		c.discard()
	}
}

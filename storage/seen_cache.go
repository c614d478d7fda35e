package storage

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// A seenCache answers for the log of ids without reading it. It is built at first use, and can be
// discarded at any time between commits.
type seenCache struct {
	db  *bolt.DB
	dir string

	mu       sync.Mutex // never held across an fsync
	index    *table     // the newest time of each id; nil until built
	segments []segment
}

// use runs work on a cache that is built.
func (c *seenCache) use(work func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return guard(func() error {
		if c.index == nil {
			if err := c.db.View(c.build); err != nil {
				return err
			}
		}
		return work()
	})
}

func (c *seenCache) build(tx *bolt.Tx) error {
	bucket, total := tx.Bucket(seenBucket), 0
	err := each(bucket, func(key, data []byte) error {
		if len(key) != 8 {
			return damaged(fmt.Sprintf("a segment of seen ids is named %.40q", key))
		}
		total += len(data) / sightingSize
		return nil
	})
	if err != nil {
		return err
	}
	index, err := newTable(total, c.dir)
	if err != nil {
		return err
	}
	var segments []segment
	var sightings []Sighting
	err = each(bucket, func(key, data []byte) (err error) {
		if sightings, err = decodeSegment(data, sightings); err == nil {
			index.raiseAll(sightings)
			segments = append(segments, describe(binary.BigEndian.Uint64(key), sightings))
		}
		return err
	})
	if err != nil {
		index.free()
		return err
	}
	c.index, c.segments = index, segments
	return nil
}

func (c *seenCache) discard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index != nil {
		c.index.free()
	}
	c.index, c.segments = nil, nil
}

// reserve makes room in the index for so many ids in all.
func (c *seenCache) reserve(ids int) error {
	if slotsFor(ids) <= len(c.index.slots) {
		return nil
	}
	larger, err := newTable(ids, c.dir)
	if err != nil {
		return err
	}
	larger.raiseAll(c.index.slots)
	c.index.free()
	c.index = larger
	return nil
}

func (c *seenCache) lookup(ids []ID) ([]uint32, error) {
	times := make([]uint32, len(ids))
	if len(ids) == 0 {
		return times, nil
	}
	err := c.use(func() error {
		for i := range ids {
			times[i] = c.index.get(&ids[i])
		}
		return nil
	})
	return times, err
}

// liveFrom finds the first segment from key on, and returns its key and those of its sightings that no
// later one has replaced. The key is 0 when there is no such segment.
func (c *seenCache) liveFrom(key uint64) (found uint64, live []Sighting, err error) {
	err = c.use(func() error {
		i, _ := slices.BinarySearchFunc(c.segments, key, func(s segment, key uint64) int { return cmp.Compare(s.key, key) })
		if i == len(c.segments) {
			return nil
		}
		found = c.segments[i].key
		return c.db.View(func(tx *bolt.Tx) error {
			live, err = readSegment(tx.Bucket(seenBucket), found, nil)
			live = slices.DeleteFunc(live, func(s Sighting) bool { return c.index.get(&s.ID) != s.At })
			return err
		})
	})
	return found, live, err
}

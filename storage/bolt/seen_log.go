package bolt

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"http_loader/storage"

	"go.etcd.io/bbolt"
)

// segmentSize is how many sightings a segment holds: with bbolt's headers, four pages.
const segmentSize = 1020

// A segment describes one value of the seen bucket: some sightings, oldest first.
type segment struct {
	key            uint64 // counts up from 1
	size           int
	oldest, median uint32
}

func describe(key uint64, sightings []storage.Sighting) segment {
	return segment{key: key, size: len(sightings), oldest: sightings[0].At, median: sightings[len(sightings)/2].At}
}

func oldestFirst(a, b storage.Sighting) int { return cmp.Compare(a.At, b.At) }

func segmentKey(key uint64) []byte { return binary.BigEndian.AppendUint64(nil, key) }

// decodeSegment overwrites buffer, if it is large enough.
func decodeSegment(data []byte, buffer []storage.Sighting) ([]storage.Sighting, error) {
	sightings, ok := storage.UnpackSightings(buffer[:0], data)
	if !ok || len(sightings) == 0 {
		return nil, storage.Corrupt(fmt.Sprintf("a segment of seen ids has %d bytes", len(data)))
	}
	return sightings, nil
}

func readSegment(bucket *bbolt.Bucket, key uint64, buffer []storage.Sighting) ([]storage.Sighting, error) {
	data, err := get(bucket, segmentKey(key))
	if err != nil {
		return nil, err
	}
	return decodeSegment(data, buffer)
}

// A seenLog is the durable record of the ids, within one write transaction. New sightings go at its end,
// so a commit dirties the same few pages however many ids there are.
type seenLog struct {
	bucket   *bbolt.Bucket
	segments []segment // in order of key; one of size 0 is deleted
	buffer   []storage.Sighting
}

func (l *seenLog) open(tx *bbolt.Tx) (err error) {
	l.bucket, err = tx.CreateBucketIfNotExists(seenBucket)
	return err
}

// read returns the sightings of segment i. They are good until the next read.
func (l *seenLog) read(i int) (_ []storage.Sighting, err error) {
	l.buffer, err = readSegment(l.bucket, l.segments[i].key, l.buffer)
	return l.buffer, err
}

// replace sets the sightings of segment i.
func (l *seenLog) replace(i int, sightings []storage.Sighting) error {
	key := l.segments[i].key
	if len(sightings) == 0 {
		l.segments[i].size = 0
		return l.bucket.Delete(segmentKey(key))
	}
	l.segments[i] = describe(key, sightings)
	return put(l.bucket, segmentKey(key), storage.PackSightings(sightings))
}

// extend adds sightings at the end, filling the last segment first.
func (l *seenLog) extend(sightings []storage.Sighting) error {
	if len(sightings) == 0 {
		return nil
	}
	next := uint64(1)
	if last := len(l.segments) - 1; last >= 0 {
		next = l.segments[last].key + 1
		if size := l.segments[last].size; 0 < size && size < segmentSize {
			tail, err := l.read(last)
			if err != nil {
				return err
			}
			sightings, l.segments, next = slices.Concat(tail, sightings), l.segments[:last], next-1
		}
	}
	slices.SortFunc(sightings, oldestFirst)
	for chunk := range slices.Chunk(sightings, segmentSize) {
		l.segments = append(l.segments, segment{key: next})
		if err := l.replace(len(l.segments)-1, chunk); err != nil {
			return err
		}
		next++
	}
	return nil
}

// prune takes the deleted segments off the list.
func (l *seenLog) prune() {
	l.segments = slices.DeleteFunc(l.segments, func(s segment) bool { return s.size == 0 })
}

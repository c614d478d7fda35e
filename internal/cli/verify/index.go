package verify

import (
	"encoding/binary"
	"slices"
	"sort"

	"http_loader/storage"
)

// An index is the API's ids, sorted and cut to 8 bytes. An id stands in it once for each event that has it.
type index []uint64

func keyOf(id storage.ID) uint64 { return binary.BigEndian.Uint64(id[:]) }

// find returns where an id stands, from start up to end.
func (x index) find(id storage.ID) (start, end int) {
	key := keyOf(id)
	start, found := slices.BinarySearch(x, key)
	switch {
	case !found:
		return start, start
	case start+1 == len(x) || x[start+1] != key:
		return start, start + 1
	}
	return start, start + sort.Search(len(x)-start, func(i int) bool { return x[start+i] != key })
}

// marks has a bit for each entry of an index. Among the entries of one id, the first are marked first.
type marks []uint64

func newMarks(x index) marks { return make(marks, len(x)/64+1) }

func (m marks) has(i int) bool { return m != nil && m[i/64]&(1<<(i%64)) != 0 }

func (m marks) firstFree(start, end int) int {
	return start + sort.Search(end-start, func(i int) bool { return !m.has(start + i) })
}

// mark marks one more of the entries from start to end, and reports whether one was left.
func (m marks) mark(start, end int) bool {
	i := m.firstFree(start, end)
	if i < end {
		m[i/64] |= 1 << (i % 64)
	}
	return i < end
}

// unmark undoes mark.
func (m marks) unmark(start, end int) bool {
	i := m.firstFree(start, end) - 1
	if i >= start {
		m[i/64] &^= 1 << (i % 64)
	}
	return i >= start
}

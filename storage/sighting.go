package storage

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
)

// SightingSize is the packed size of an id and its time.
const SightingSize = len(ID{}) + 4

// PackSightings returns sightings in the form in which they are stored, sent and exported.
func PackSightings(sightings []Sighting) []byte {
	data := make([]byte, 0, len(sightings)*SightingSize)
	for i := range sightings {
		data = binary.BigEndian.AppendUint32(append(data, sightings[i].ID[:]...), sightings[i].At)
	}
	return data
}

// UnpackSightings appends what PackSightings packed, and reports whether data ends where a sighting does.
func UnpackSightings(sightings []Sighting, data []byte) (_ []Sighting, whole bool) {
	sightings = slices.Grow(sightings, len(data)/SightingSize)
	for ; len(data) >= SightingSize; data = data[SightingSize:] {
		sightings = append(sightings, Sighting{ID: ID(data), At: binary.BigEndian.Uint32(data[len(ID{}):])})
	}
	return sightings, len(data) == 0
}

// A HighWater is the greatest of some dates. It is safe for concurrent use.
type HighWater struct{ atomic.Uint32 }

// Raise takes in one more date.
func (h *HighWater) Raise(at uint32) {
	for old := h.Load(); at > old; old = h.Load() {
		if h.CompareAndSwap(old, at) {
			return
		}
	}
}

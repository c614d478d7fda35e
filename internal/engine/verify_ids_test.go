package engine

import (
	"slices"
	"strconv"
	"testing"

	"http_loader/internal/decode"
	"http_loader/storage"
)

func TestMetIDsLastAsLongAsTheyAreNeeded(t *testing.T) {
	id := func(n int) storage.ID { return decode.EventID(strconv.AppendInt(nil, int64(n), 10)) }
	var met metIDs
	add := func(generation int, at, forgetBefore uint32) {
		seen := make([]storage.Sighting, leastGeneration)
		for i := range seen {
			seen[i] = storage.Sighting{ID: id(generation*leastGeneration + i), At: at + uint32(i%200)}
		}
		met.add(seen, forgetBefore)
	}
	want := func(dates ...uint32) {
		t.Helper()
		got := met.seen([]storage.ID{id(7), id(leastGeneration + 8), id(2*leastGeneration + 9), id(-1)})
		if !slices.Equal(got, dates) {
			t.Errorf("got %x, want %x", got, dates)
		}
	}
	add(0, 0x1000, 1)
	add(1, 0x2000, 1)
	add(2, 0x3000, 0x1000)
	want(0x1007, 0x3008, 0x3009, 0)
	met.add(nil, 0x2000)
	want(0, 0x3008, 0x3009, 0)
}

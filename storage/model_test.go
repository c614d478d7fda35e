package storage_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"http_loader/storage"
	"http_loader/test/storetest"
)

// followsModel holds a store to the contract over seeded runs of commits, coverage, dead letters, clears and restarts.
func followsModel(t *testing.T, open opener) {
	seeds := 6
	if os.Getenv("HTTP_LOADER_LONG") != "" {
		seeds = 60
	}
	for seed := range seeds {
		t.Run("seed "+strconv.Itoa(seed), func(t *testing.T) { runModel(t, open, seed) })
	}
}

func runModel(t *testing.T, open opener, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	universe := []int{30, 2500, 15_000}[seed%3]
	limit := []int{universe, universe / 3}[seed/3%2]
	source, clock := storetest.NewSource(), 1000
	s, model := open(t, source, limit), map[storage.ID]uint32{}
	letters, coverage, evictedThrough := map[string][]byte{}, map[string][]byte{}, uint32(0)
	for step := range 30 {
		switch random.IntN(30) {
		case 0:
			must(t, s.Clear(t.Context()))
			clear(model)
			evictedThrough = 0
		case 1, 2, 3, 4:
			must(t, s.Close())
			s = open(t, source, limit)
			wantModel(t, s, model, universe)
		}
		storetest.WantLetters(t, s, letters)
		storetest.WantCoverage(t, s, coverage)
		storetest.WantEvicted(t, s, evictedThrough)
		changeSomeLetters(t, s, random, letters)
		clock += random.IntN(30) - 10
		change := storage.Change{State: storetest.StateAt(strconv.Itoa(step))}
		spread := []int{1, 5, 200}[random.IntN(3)]
		for range random.IntN(universe / 4) {
			sighting := storage.Sighting{ID: storetest.ID(random.IntN(universe)), At: uint32(clock - random.IntN(spread))}
			change.Seen = append(change.Seen, sighting)
			model[sighting.ID] = max(model[sighting.ID], sighting.At)
		}
		if random.IntN(2) == 0 {
			change.ForgetBefore = uint32(clock - random.IntN(250))
		}
		if random.IntN(2) == 0 { // its names are those of letters, too
			change.Coverage = map[string][]byte{strconv.Itoa(random.IntN(3)): nil, strconv.Itoa(random.IntN(3)): {byte(step)}}
			coverage = storage.WithChanges(coverage, change.Coverage)
		}
		evicted, err := s.Commit(t.Context(), change)
		must(t, err)
		storetest.WantPosition(t, s, strconv.Itoa(step))
		kept := storetest.Export(t, s)
		checkDropped(t, model, kept, change.ForgetBefore, limit, evicted)
		for id, at := range model {
			if kept[id] == 0 && at >= change.ForgetBefore {
				evictedThrough = max(evictedThrough, at)
			}
		}
		model = kept
	}
	wantModel(t, s, model, universe)
}

// changeSomeLetters changes the store and the model alike. Its few ids often leave the queue empty.
func changeSomeLetters(t *testing.T, s storage.Store, random *rand.Rand, model map[string][]byte) {
	t.Helper()
	changes := map[string][]byte{}
	for range random.IntN(4) {
		id := strconv.Itoa(random.IntN(3))
		if random.IntN(2) == 0 {
			changes[id] = nil
			delete(model, id)
		} else {
			changes[id] = slices.Repeat([]byte{byte(random.Uint32())}, random.IntN(10_000))
			model[id] = changes[id]
		}
	}
	must(t, s.ChangeDeadLetters(t.Context(), changes))
}

func wantModel(t *testing.T, s storage.Store, model map[storage.ID]uint32, universe int) {
	t.Helper()
	ids := storetest.IDsOf(storetest.Sighted(0, universe, 1))
	times, err := s.Seen(t.Context(), ids)
	must(t, err)
	for i, id := range ids {
		if times[i] != model[id] {
			t.Fatalf("id %d was seen at %d, want %d", i, times[i], model[id])
		}
	}
}

// checkDropped allows what the contract leaves open: when an id is forgotten, and which of a tie is evicted.
func checkDropped(t *testing.T, offered, kept map[storage.ID]uint32, forgetBefore uint32, limit, evicted int) {
	t.Helper()
	for id, at := range kept {
		if offered[id] != at {
			t.Fatalf("an id has the time %d, want %d", at, offered[id])
		}
	}
	needed, lost, newestDropped := 0, 0, uint32(0)
	for id, at := range offered {
		if at >= forgetBefore {
			needed++
		}
		if kept[id] == 0 {
			newestDropped = max(newestDropped, at)
			if at >= forgetBefore {
				lost++
			}
		}
	}
	if want := max(needed-limit, 0); len(kept) > limit || evicted != want || lost != want {
		t.Fatalf("%d ids kept, %d needed ones dropped and %d reported; want %d dropped to fit %d", len(kept), lost, evicted, want, limit)
	}
	if len(kept) > 0 && slices.Min(slices.Collect(maps.Values(kept))) < newestDropped {
		t.Fatalf("an id of time %d was dropped before an older one", newestDropped)
	}
}

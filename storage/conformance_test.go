package storage

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestConformance(t *testing.T) {
	eachStore(t, func(t *testing.T, open opener) {
		for name, test := range map[string]func(*testing.T, opener){
			"starts empty":                     startsEmpty,
			"keeps everything":                 keepsEverything,
			"keeps the greater time":           keepsGreaterTime,
			"forgets":                          forgets,
			"evicts the oldest":                evictsOldest,
			"clears the position and ids only": clears,
			"keeps dead letters":               keepsLetters,
			"refuses a sighting with no time":  refusesNoTime,
			"keeps sources apart":              keepsSourcesApart,
			"stops an export at an error":      stopsExport,
			"fails once closed":                failsOnceClosed,
			"is safe for concurrent use":       isConcurrent,
			"follows the model":                followsModel,
		} {
			t.Run(name, func(t *testing.T) { test(t, open) })
		}
	})
}

func startsEmpty(t *testing.T, open opener) {
	s := open(t, newSource(), MaxSeen)
	_, err := s.Load(t.Context())
	wantError(t, err, ErrNotFound)
	wantSeen(t, s)
	wantCredential(t, s, "refresh", "")
	if times, err := s.Seen(t.Context(), []ID{id(1), {}}); err != nil || !slices.Equal(times, []uint32{0, 0}) {
		t.Fatalf("got %v, %v", times, err)
	}
}

func keepsEverything(t *testing.T, open opener) {
	source := newSource()
	s := open(t, source, MaxSeen)
	commit(t, s, "")
	wantPosition(t, s, "")
	position := strings.Repeat("\x00\xff\"é\n", 100_000)
	// More ids than a table on the heap takes, and the edges of both fields.
	seen := append(sighted(0, heapSlots, 7), Sighting{At: 1}, Sighting{ID: ID{0xff, 11: 0xff}, At: math.MaxUint32})
	commit(t, s, position, seen...)
	must(t, s.SetCredential(t.Context(), "refresh", []byte("old")))
	must(t, s.SetCredential(t.Context(), "other", []byte("\x00\xff")))
	must(t, s.SetCredential(t.Context(), "refresh", []byte("new")))
	must(t, s.Close())

	s = open(t, source, MaxSeen)
	wantPosition(t, s, position)
	wantSeen(t, s, seen...)
	wantCredential(t, s, "refresh", "new")
	wantCredential(t, s, "other", "\x00\xff")
}

func keepsGreaterTime(t *testing.T, open opener) {
	s := open(t, newSource(), MaxSeen)
	commit(t, s, "a", Sighting{id(1), 5}, Sighting{id(2), 5}, Sighting{id(3), 9}, Sighting{id(3), 4})
	commit(t, s, "b", Sighting{id(1), 3}, Sighting{id(2), 8})
	wantSeen(t, s, Sighting{id(1), 5}, Sighting{id(2), 8}, Sighting{id(3), 9})
}

func forgets(t *testing.T, open opener) {
	s := open(t, newSource(), MaxSeen)
	commit(t, s, "a", Sighting{id(1), 9}, Sighting{id(2), 10}, Sighting{id(3), 5})
	evicted, err := s.Commit(t.Context(), Change{State: stateAt("b"), Seen: []Sighting{{id(3), 11}}, ForgetBefore: 10})
	if err != nil || evicted != 0 {
		t.Fatalf("got %d, %v", evicted, err)
	}
	// The clock goes back, and the earlier horizon no longer binds.
	commit(t, s, "c", Sighting{id(4), 2})
	wantSeen(t, s, Sighting{id(2), 10}, Sighting{id(3), 11}, Sighting{id(4), 2})
}

func evictsOldest(t *testing.T, open opener) {
	s := open(t, newSource(), 3)
	commit(t, s, "a", Sighting{id(1), 1}, Sighting{id(2), 20}, Sighting{id(3), 40})
	seen := []Sighting{{id(4), 10}, {id(5), 30}, {id(6), 50}}
	evicted, err := s.Commit(t.Context(), Change{State: stateAt("b"), Seen: seen, ForgetBefore: 5})
	if err != nil || evicted != 2 {
		t.Fatalf("got %d, %v; want the two needed ids counted, and not the forgotten one", evicted, err)
	}
	wantSeen(t, s, Sighting{id(3), 40}, Sighting{id(5), 30}, Sighting{id(6), 50})
}

func clears(t *testing.T, open opener) {
	s := open(t, newSource(), 10)
	must(t, s.Clear(t.Context()))
	commit(t, s, "a", sighted(0, 10, 5)...)
	must(t, s.SetCredential(t.Context(), "refresh", []byte("token")))
	must(t, s.ChangeDeadLetters(t.Context(), letter("a", "event")))
	must(t, s.Clear(t.Context()))
	wantLetters(t, s, letter("a", "event"))
	_, err := s.Load(t.Context())
	wantError(t, err, ErrNotFound)
	wantCredential(t, s, "refresh", "token")
	commit(t, s, "b", sighted(10, 10, 1)...)
	wantSeen(t, s, sighted(10, 10, 1)...)
}

func keepsLetters(t *testing.T, open opener) {
	source, ctx := newSource(), t.Context()
	s := open(t, source, MaxSeen)
	wantLetters(t, s, nil)
	must(t, s.ChangeDeadLetters(ctx, nil))
	must(t, s.ChangeDeadLetters(ctx, map[string][]byte{"unknown": nil}))
	want := fullQueue(100)
	must(t, s.ChangeDeadLetters(ctx, want))
	want["0"], want["empty"] = []byte("\x00\xff'"), []byte{}
	delete(want, "1")
	must(t, s.ChangeDeadLetters(ctx, map[string][]byte{"0": want["0"], "1": nil, "empty": {}}))
	wantLetters(t, s, want)
	_, err := s.Load(ctx)
	wantError(t, err, ErrNotFound)
	must(t, s.Close())

	s = open(t, source, MaxSeen)
	wantLetters(t, s, want)
	for id := range want {
		want[id] = nil
	}
	must(t, s.ChangeDeadLetters(ctx, want))
	wantLetters(t, s, nil)
}

func refusesNoTime(t *testing.T, open opener) {
	s := open(t, newSource(), MaxSeen)
	commit(t, s, "a")
	_, err := s.Commit(t.Context(), Change{State: stateAt("b"), Seen: []Sighting{{id(1), 1}, {id(2), 0}}})
	wantMessage(t, err, "has no time")
	wantPosition(t, s, "a")
	wantSeen(t, s)
}

func keepsSourcesApart(t *testing.T, open opener) {
	name := newSource()
	a, b := open(t, name, MaxSeen), open(t, name+":seen 'é'", MaxSeen)
	commit(t, a, "a", Sighting{id(1), 1})
	commit(t, b, "b", Sighting{id(1), 2})
	must(t, b.SetCredential(t.Context(), "refresh", []byte("token")))
	must(t, b.ChangeDeadLetters(t.Context(), letter("a", "event")))
	must(t, b.Clear(t.Context()))
	wantLetters(t, a, nil)
	wantPosition(t, a, "a")
	wantSeen(t, a, Sighting{id(1), 1})
	wantCredential(t, a, "refresh", "")
}

func stopsExport(t *testing.T, open opener) {
	s, full := open(t, newSource(), MaxSeen), errors.New("the disk is full")
	commit(t, s, "a", Sighting{id(1), 1})
	wantError(t, s.EachSeen(t.Context(), func([]Sighting) error { return full }), full)
}

func failsOnceClosed(t *testing.T, open opener) {
	s := open(t, newSource(), MaxSeen)
	commit(t, s, "a", Sighting{id(1), 1})
	must(t, s.Close())
	must(t, s.Close())
	if _, err := s.Commit(t.Context(), Change{Seen: sighted(2, 1, 1)}); err == nil {
		t.Fatal("a commit succeeded")
	}
	if _, err := s.Load(t.Context()); err == nil || errors.Is(err, ErrNotFound) {
		t.Fatalf("Load gave %v", err)
	}
}

// isConcurrent looks ids up while they are committed. Those of earlier commits must always be there.
func isConcurrent(t *testing.T, open opener) {
	const pages, size = 20, 1200
	s, committed := open(t, newSource(), MaxSeen), make(chan int, pages)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(committed)
	workers.Go(func() {
		for page := range committed {
			times, err := s.Seen(t.Context(), idsOf(sighted(page*size, size, 1)))
			if err != nil || slices.Contains(times, 0) {
				t.Errorf("ids of page %d are missing: %v", page, err)
			}
			if err := s.SetCredential(t.Context(), "refresh", []byte{byte(page)}); err != nil {
				t.Error(err)
			}
		}
	})
	for page := range pages {
		commit(t, s, "a", sighted(page*size, size, uint32(page+1))...)
		committed <- page
	}
}

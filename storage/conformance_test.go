package storage_test

import (
	"bytes"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/storage/bolt"
	"http_loader/storage/remote"
	"http_loader/test/servers"
	"http_loader/test/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An opener opens the store of a source, with a limit on its ids.
type opener func(t testing.TB, source string, limit int) storage.Store

func eachStore(t *testing.T, test func(*testing.T, opener)) {
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		test(t, func(t testing.TB, source string, limit int) storage.Store {
			f, err := bolt.OpenFile(filepath.Join(dir, source))
			must(t, err)
			t.Cleanup(func() { _ = f.Close() })
			f.SeenLimit = limit
			return f
		})
	})
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) { test(t, openerOf(db.URL)) })
	t.Run("pgbouncer", func(t *testing.T) {
		t.Parallel()
		test(t, openerOf(servers.PgBouncer(t, servers.Postgres(t))))
	})
}

func openerOf(url string) opener {
	return func(t testing.TB, source string, limit int) storage.Store {
		c, err := remote.Open(func() (string, error) { return url, nil }) // one that has no copy of anything
		must(t, err)
		t.Cleanup(func() { _ = c.Close() })
		c.SeenLimit = limit
		lease, err := c.Acquire(t.Context(), source, "node", time.Minute)
		must(t, err)
		return lease
	}
}

func TestConformance(t *testing.T) {
	eachStore(t, func(t *testing.T, open opener) {
		for name, test := range map[string]func(*testing.T, opener){
			"starts empty":                      startsEmpty,
			"keeps everything":                  keepsEverything,
			"keeps the greater time":            keepsGreaterTime,
			"forgets":                           forgets,
			"evicts the oldest":                 evictsOldest,
			"clears the position and ids only":  clears,
			"keeps dead letters":                keepsLetters,
			"keeps coverage":                    keepsCoverage,
			"takes a date of eviction":          takesEvicted,
			"shows an eviction with its effect": showsEviction,
			"refuses a sighting with no time":   refusesNoTime,
			"keeps sources apart":               keepsSourcesApart,
			"stops an export at an error":       stopsExport,
			"fails once closed":                 failsOnceClosed,
			"is safe for concurrent use":        isConcurrent,
			"follows the model":                 followsModel,
		} {
			t.Run(name, func(t *testing.T) { test(t, open) })
		}
	})
}

func startsEmpty(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), storage.MaxSeen)
	_, err := s.Load(t.Context())
	storetest.WantError(t, err, storage.ErrNotFound)
	storetest.WantSeen(t, s)
	storetest.WantCredential(t, s, "refresh", "")
	if times, err := s.Seen(t.Context(), []storage.ID{storetest.ID(1), {}}); err != nil || !slices.Equal(times, []uint32{0, 0}) {
		t.Fatalf("got %v, %v", times, err)
	}
}

func keepsEverything(t *testing.T, open opener) {
	source := storetest.NewSource()
	s := open(t, source, storage.MaxSeen)
	storetest.Commit(t, s, "")
	storetest.WantPosition(t, s, "")
	position := strings.Repeat("\x00\xff\"é\n", 100_000)
	// More ids than a file's index holds on the heap, and the edges of both fields.
	seen := append(storetest.Sighted(0, 1<<15, 7), storage.Sighting{At: 1}, storage.Sighting{ID: storage.ID{0xff, 11: 0xff}, At: math.MaxUint32})
	storetest.Commit(t, s, position, seen...)
	must(t, s.SetCredential(t.Context(), "refresh", []byte("old")))
	must(t, s.SetCredential(t.Context(), "other", []byte("\x00\xff")))
	must(t, s.SetCredential(t.Context(), "refresh", []byte("new")))
	must(t, s.Close())

	s = open(t, source, storage.MaxSeen)
	storetest.WantPosition(t, s, position)
	storetest.WantSeen(t, s, seen...)
	storetest.WantCredential(t, s, "refresh", "new")
	storetest.WantCredential(t, s, "other", "\x00\xff")
}

func keepsGreaterTime(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), storage.MaxSeen)
	storetest.Commit(t, s, "a", storage.Sighting{ID: storetest.ID(1), At: 5}, storage.Sighting{ID: storetest.ID(2), At: 5}, storage.Sighting{ID: storetest.ID(3), At: 9}, storage.Sighting{ID: storetest.ID(3), At: 4})
	storetest.Commit(t, s, "b", storage.Sighting{ID: storetest.ID(1), At: 3}, storage.Sighting{ID: storetest.ID(2), At: 8})
	storetest.WantSeen(t, s, storage.Sighting{ID: storetest.ID(1), At: 5}, storage.Sighting{ID: storetest.ID(2), At: 8}, storage.Sighting{ID: storetest.ID(3), At: 9})
}

func forgets(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), storage.MaxSeen)
	storetest.Commit(t, s, "a", storage.Sighting{ID: storetest.ID(1), At: 9}, storage.Sighting{ID: storetest.ID(2), At: 10}, storage.Sighting{ID: storetest.ID(3), At: 5})
	evicted, err := s.Commit(t.Context(), storage.Change{State: storetest.StateAt("b"), Seen: []storage.Sighting{{ID: storetest.ID(3), At: 11}}, ForgetBefore: 10})
	if err != nil || evicted != 0 {
		t.Fatalf("got %d, %v", evicted, err)
	}
	// The clock goes back, and the earlier horizon no longer binds.
	storetest.Commit(t, s, "c", storage.Sighting{ID: storetest.ID(4), At: 2})
	storetest.WantSeen(t, s, storage.Sighting{ID: storetest.ID(2), At: 10}, storage.Sighting{ID: storetest.ID(3), At: 11}, storage.Sighting{ID: storetest.ID(4), At: 2})
}

func evictsOldest(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), 3)
	storetest.Commit(t, s, "a", storage.Sighting{ID: storetest.ID(1), At: 1}, storage.Sighting{ID: storetest.ID(2), At: 20}, storage.Sighting{ID: storetest.ID(3), At: 40})
	seen := []storage.Sighting{{ID: storetest.ID(4), At: 10}, {ID: storetest.ID(5), At: 30}, {ID: storetest.ID(6), At: 50}}
	evicted, err := s.Commit(t.Context(), storage.Change{State: storetest.StateAt("b"), Seen: seen, ForgetBefore: 5})
	if err != nil || evicted != 2 {
		t.Fatalf("got %d, %v; want the two needed ids counted, and not the forgotten one", evicted, err)
	}
	storetest.WantSeen(t, s, storage.Sighting{ID: storetest.ID(3), At: 40}, storage.Sighting{ID: storetest.ID(5), At: 30}, storage.Sighting{ID: storetest.ID(6), At: 50})
}

func clears(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), 10)
	must(t, s.Clear(t.Context()))
	storetest.Commit(t, s, "a", storetest.Sighted(0, 10, 5)...)
	must(t, s.SetCredential(t.Context(), "refresh", []byte("token")))
	must(t, s.ChangeDeadLetters(t.Context(), storetest.Letter("a", "event")))
	must(t, s.Clear(t.Context()))
	storetest.WantLetters(t, s, storetest.Letter("a", "event"))
	_, err := s.Load(t.Context())
	storetest.WantError(t, err, storage.ErrNotFound)
	storetest.WantCredential(t, s, "refresh", "token")
	storetest.Commit(t, s, "b", storetest.Sighted(10, 10, 1)...)
	storetest.WantSeen(t, s, storetest.Sighted(10, 10, 1)...)
}

func keepsLetters(t *testing.T, open opener) {
	source, ctx := storetest.NewSource(), t.Context()
	s := open(t, source, storage.MaxSeen)
	storetest.WantLetters(t, s, nil)
	must(t, s.ChangeDeadLetters(ctx, nil))
	must(t, s.ChangeDeadLetters(ctx, map[string][]byte{"unknown": nil}))
	want := storetest.FullQueue(100)
	must(t, s.ChangeDeadLetters(ctx, want))
	want["0"], want["empty"] = []byte("\x00\xff'"), []byte{}
	delete(want, "1")
	must(t, s.ChangeDeadLetters(ctx, map[string][]byte{"0": want["0"], "1": nil, "empty": {}}))
	storetest.WantLetters(t, s, want)
	_, err := s.Load(ctx)
	storetest.WantError(t, err, storage.ErrNotFound)
	must(t, s.Close())

	s = open(t, source, storage.MaxSeen)
	storetest.WantLetters(t, s, want)
	for id := range want {
		want[id] = nil
	}
	must(t, s.ChangeDeadLetters(ctx, want))
	storetest.WantLetters(t, s, nil)
}

func keepsCoverage(t *testing.T, open opener) {
	source, ctx := storetest.NewSource(), t.Context()
	s := open(t, source, storage.MaxSeen)
	storetest.WantCoverage(t, s, nil)
	must(t, s.ChangeCoverage(ctx, storetest.Day("\x00\xff")))
	must(t, s.Clear(ctx))
	_, err := s.Commit(ctx, storage.Change{Seen: []storage.Sighting{{}}, Coverage: storetest.Day("refused")})
	storetest.WantMessage(t, err, "has no time")
	must(t, s.Close())

	s = open(t, source, storage.MaxSeen)
	storetest.WantCoverage(t, s, storetest.Day("\x00\xff"))
	storetest.WantLetters(t, s, nil)
	_, err = s.Load(ctx)
	storetest.WantError(t, err, storage.ErrNotFound)
}

func takesEvicted(t *testing.T, open opener) {
	source := storetest.NewSource()
	s := open(t, source, storage.MaxSeen)
	for _, date := range []uint32{math.MaxUint32, 5} {
		_, err := s.Commit(t.Context(), storage.Change{State: storetest.StateAt("a"), Evicted: date})
		must(t, err)
	}
	must(t, s.Close())
	storetest.WantEvicted(t, open(t, source, storage.MaxSeen), math.MaxUint32)
}

// showsEviction looks ids up while they are evicted. One that is gone must be covered by the date.
func showsEviction(t *testing.T, open opener) {
	const pages, size = 40, 100
	s := open(t, storetest.NewSource(), size)
	storetest.Commit(t, s, "a", storetest.Sighted(size, size, 1)...)
	var writer sync.WaitGroup
	var committed atomic.Uint32
	committed.Store(1)
	defer writer.Wait()
	writer.Go(func() {
		for page := uint32(2); page <= pages; page++ {
			if _, err := s.Commit(t.Context(), storage.Change{State: storetest.StateAt("a"), Seen: storetest.Sighted(int(page)*size, size, page)}); err != nil {
				t.Error(err)
			}
			committed.Store(page)
		}
	})
	for page := committed.Load(); page < pages; page = committed.Load() {
		dates, err := s.Seen(t.Context(), []storage.ID{storetest.ID(int(page) * size)})
		must(t, err)
		if through := s.Evicted(); dates[0] == 0 && through < page {
			t.Fatalf("an id of date %d is gone, and ids are evicted through %d", page, through)
		}
	}
}

func refusesNoTime(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), storage.MaxSeen)
	storetest.Commit(t, s, "a")
	_, err := s.Commit(t.Context(), storage.Change{State: storetest.StateAt("b"), Seen: []storage.Sighting{{ID: storetest.ID(1), At: 1}, {ID: storetest.ID(2), At: 0}}})
	storetest.WantMessage(t, err, "has no time")
	storetest.WantPosition(t, s, "a")
	storetest.WantSeen(t, s)
}

func keepsSourcesApart(t *testing.T, open opener) {
	name := storetest.NewSource()
	a, b := open(t, name, storage.MaxSeen), open(t, name+":seen 'é'", storage.MaxSeen)
	storetest.Commit(t, a, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	storetest.Commit(t, b, "b", storage.Sighting{ID: storetest.ID(1), At: 2})
	must(t, b.SetCredential(t.Context(), "refresh", []byte("token")))
	must(t, b.ChangeDeadLetters(t.Context(), storetest.Letter("a", "event")))
	must(t, b.Clear(t.Context()))
	storetest.WantLetters(t, a, nil)
	storetest.WantPosition(t, a, "a")
	storetest.WantSeen(t, a, storage.Sighting{ID: storetest.ID(1), At: 1})
	storetest.WantCredential(t, a, "refresh", "")
}

func stopsExport(t *testing.T, open opener) {
	s, full := open(t, storetest.NewSource(), storage.MaxSeen), errors.New("the disk is full")
	storetest.Commit(t, s, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	storetest.WantError(t, s.EachSeen(t.Context(), func([]storage.Sighting) error { return full }), full)
}

func failsOnceClosed(t *testing.T, open opener) {
	s := open(t, storetest.NewSource(), storage.MaxSeen)
	storetest.Commit(t, s, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	must(t, s.Close())
	must(t, s.Close())
	if _, err := s.Commit(t.Context(), storage.Change{Seen: storetest.Sighted(2, 1, 1)}); err == nil {
		t.Fatal("a commit succeeded")
	}
	if _, err := s.Load(t.Context()); err == nil || errors.Is(err, storage.ErrNotFound) {
		t.Fatalf("Load gave %v", err)
	}
}

// isConcurrent looks ids up while they are committed. Those of earlier commits must always be there.
func isConcurrent(t *testing.T, open opener) {
	const pages, size = 20, 1200
	s, committed := open(t, storetest.NewSource(), storage.MaxSeen), make(chan int, pages)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(committed)
	workers.Go(func() {
		for page := range committed {
			times, err := s.Seen(t.Context(), storetest.IDsOf(storetest.Sighted(page*size, size, 1)))
			if err != nil || slices.Contains(times, 0) {
				t.Errorf("ids of page %d are missing: %v", page, err)
			}
			if err := s.SetCredential(t.Context(), "refresh", []byte{byte(page)}); err != nil {
				t.Error(err)
			}
		}
	})
	for page := range pages {
		storetest.Commit(t, s, "a", storetest.Sighted(page*size, size, uint32(page+1))...)
		committed <- page
	}
}

func TestLongLargestLetter(t *testing.T) {
	storetest.NeedLong(t)
	eachStore(t, func(t *testing.T, open opener) {
		want := map[string][]byte{"a": bytes.Repeat([]byte("event\x00\xff..."), 9_000_000)}
		s := open(t, "source", storage.MaxSeen)
		must(t, errors.Join(s.ChangeDeadLetters(t.Context(), want), s.Close()))
		storetest.WantLetters(t, open(t, "source", storage.MaxSeen), want)
	})
}

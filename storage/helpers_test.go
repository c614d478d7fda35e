package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/test/servers"
)

// tester is what testing.TB and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t tester, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func wantMessage(t tester, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one that says %q", err, part)
	}
}

func needLong(t testing.TB) {
	t.Helper()
	if os.Getenv("HTTP_LOADER_LONG") == "" {
		t.Skip("set HTTP_LOADER_LONG=1 to run this")
	}
}

func id(n int) ID {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(n)))
	return ID(sum[:])
}

// sighted returns count ids from first on, all seen at one time.
func sighted(first, count int, at uint32) []Sighting {
	sightings := make([]Sighting, count)
	for i := range sightings {
		sightings[i] = Sighting{ID: id(first + i), At: at}
	}
	return sightings
}

func idsOf(sightings []Sighting) []ID {
	ids := make([]ID, len(sightings))
	for i, s := range sightings {
		ids[i] = s.ID
	}
	return ids
}

func stateAt(position string) State {
	return State{Origin: "origin", SavedAt: time.Date(2026, 3, 4, 5, 6, 7, 123456789, time.UTC), Position: []byte(position)}
}

func commit(t testing.TB, s Store, position string, seen ...Sighting) {
	t.Helper()
	evicted, err := s.Commit(t.Context(), Change{State: stateAt(position), Seen: seen})
	must(t, err)
	if evicted != 0 {
		t.Fatalf("%d ids were evicted", evicted)
	}
}

// A loader is a Store or a View.
type loader interface {
	Load(ctx context.Context) (State, error)
}

func wantPosition(t testing.TB, s loader, position string) {
	t.Helper()
	got, err := s.Load(t.Context())
	must(t, err)
	if want := stateAt(position); got.Origin != want.Origin || !got.SavedAt.Equal(want.SavedAt) || string(got.Position) != position {
		t.Fatalf("loaded %.80q from %q at %s, want %.80q", got.Position, got.Origin, got.SavedAt, position)
	}
}

func wantCredential(t testing.TB, s Store, name, value string) {
	t.Helper()
	got, err := s.Credentials(t.Context())
	must(t, err)
	if string(got[name]) != value {
		t.Fatalf("the credential %s is %q, want %q", name, got[name], value)
	}
}

// A letterReader is a Store or a View.
type letterReader interface {
	DeadLetters(ctx context.Context) (map[string][]byte, error)
}

func wantLetters(t testing.TB, s letterReader, want map[string][]byte) {
	t.Helper()
	got, err := s.DeadLetters(t.Context())
	must(t, err)
	if !maps.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("the %d dead letters are not the %d wanted", len(got), len(want))
	}
}

func letter(id, text string) map[string][]byte { return map[string][]byte{id: []byte(text)} }

// fullQueue returns as many letters as a queue holds, each of size bytes.
func fullQueue(size int) map[string][]byte {
	entries := map[string][]byte{}
	for i := range 10_000 {
		entries[strconv.Itoa(i)] = bytes.Repeat([]byte{byte(i)}, size)
	}
	return entries
}

// export returns what EachSeen gives, which must name no id twice.
func export(t testing.TB, s Store) map[ID]uint32 {
	t.Helper()
	all := map[ID]uint32{}
	must(t, s.EachSeen(t.Context(), func(batch []Sighting) error {
		for _, sighting := range batch {
			if all[sighting.ID] != 0 {
				return errors.New("an id was exported twice")
			}
			all[sighting.ID] = sighting.At
		}
		return nil
	}))
	return all
}

// wantSeen checks that the store holds these sightings and no others.
func wantSeen(t testing.TB, s Store, sightings ...Sighting) {
	t.Helper()
	times, err := s.Seen(t.Context(), idsOf(sightings))
	must(t, err)
	want := map[ID]uint32{}
	for i, sighting := range sightings {
		if want[sighting.ID] = sighting.At; times[i] != sighting.At {
			t.Fatalf("id %d was seen at %d, want %d", i, times[i], sighting.At)
		}
	}
	if got := export(t, s); !maps.Equal(got, want) {
		t.Fatalf("the %d exported ids are not the %d wanted", len(got), len(want))
	}
}

func openFile(t testing.TB, path string) *File {
	t.Helper()
	f, err := OpenFile(path)
	must(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func statePath(t testing.TB) string { return Dir{Path: t.TempDir()}.File("source") }

func connect(t testing.TB, url string) *Cluster {
	t.Helper()
	c, err := OpenCluster(func() (string, error) { return url, nil })
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func acquire(t testing.TB, c *Cluster, source, node string, ttl time.Duration) Lease {
	t.Helper()
	l, err := c.Acquire(t.Context(), source, node, ttl)
	must(t, err)
	return l
}

func newSource() string { return rand.Text() }

// eventually repeats try until it passes.
func eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// databases start the shared stores, each keeping its data across a restart.
var databases = map[string]func(testing.TB) *servers.Database{
	"redis":    func(t testing.TB) *servers.Database { return servers.Redis(t, "appendonly yes") },
	"postgres": servers.Postgres,
}

// An opener opens the store of a source, with a limit on its ids.
type opener func(t testing.TB, source string, limit int) Store

func eachStore(t *testing.T, test func(*testing.T, opener)) {
	t.Run("file", func(t *testing.T) {
		dir := t.TempDir()
		test(t, func(t testing.TB, source string, limit int) Store {
			f := openFile(t, filepath.Join(dir, source))
			f.SeenLimit = limit
			return f
		})
	})
	eachDatabase(t, func(t *testing.T, db *servers.Database) { test(t, openerOf(db.URL)) })
	t.Run("pgbouncer", func(t *testing.T) { test(t, openerOf(servers.PgBouncer(t, servers.Postgres(t)))) })
}

func openerOf(url string) opener {
	return func(t testing.TB, source string, limit int) Store {
		c := connect(t, url) // one that has no copy of anything
		c.seenLimit = limit
		return acquire(t, c, source, "node", time.Minute)
	}
}

func eachDatabase(t *testing.T, test func(*testing.T, *servers.Database)) {
	for name, start := range databases {
		t.Run(name, func(t *testing.T) { test(t, start(t)) })
	}
}

// Package storetest has what the tests of all stores share.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/storage"

	"http_loader/test/servers"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// WantError fails unless err is want.
func WantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// WantMessage fails unless the text of err holds part.
func WantMessage(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one that says %q", err, part)
	}
}

// NeedLong skips a test that takes minutes, unless those are asked for.
func NeedLong(t testing.TB) {
	t.Helper()
	if os.Getenv("HTTP_LOADER_LONG") == "" {
		t.Skip("set HTTP_LOADER_LONG=1 to run this")
	}
}

// ID returns the same id for the same n.
func ID(n int) storage.ID {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(n)))
	return storage.ID(sum[:])
}

// Sighted returns count ids from first on, all seen at one time.
func Sighted(first, count int, at uint32) []storage.Sighting {
	sightings := make([]storage.Sighting, count)
	for i := range sightings {
		sightings[i] = storage.Sighting{ID: ID(first + i), At: at}
	}
	return sightings
}

// IDsOf returns the ids of sightings.
func IDsOf(sightings []storage.Sighting) []storage.ID {
	ids := make([]storage.ID, len(sightings))
	for i, s := range sightings {
		ids[i] = s.ID
	}
	return ids
}

// StateAt returns a state with a fixed origin and time.
func StateAt(position string) storage.State {
	return storage.State{Origin: "origin", SavedAt: time.Date(2026, 3, 4, 5, 6, 7, 123456789, time.UTC), Position: []byte(position)}
}

// Commit saves a position and sightings, of which none may be evicted.
func Commit(t testing.TB, s storage.Store, position string, seen ...storage.Sighting) {
	t.Helper()
	evicted, err := s.Commit(t.Context(), storage.Change{State: StateAt(position), Seen: seen})
	must(t, err)
	if evicted != 0 {
		t.Fatalf("%d ids were evicted", evicted)
	}
}

// A loader is a Store or a View.
type loader interface {
	Load(ctx context.Context) (storage.State, error)
}

// WantPosition checks that the store holds StateAt(position).
func WantPosition(t testing.TB, s loader, position string) {
	t.Helper()
	got, err := s.Load(t.Context())
	must(t, err)
	if want := StateAt(position); got.Origin != want.Origin || !got.SavedAt.Equal(want.SavedAt) || string(got.Position) != position {
		t.Fatalf("loaded %.80q from %q at %s, want %.80q", got.Position, got.Origin, got.SavedAt, position)
	}
}

// WantCredential checks one credential.
func WantCredential(t testing.TB, s storage.Store, name, value string) {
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

// WantLetters checks that the store holds these dead letters and no others.
func WantLetters(t testing.TB, s letterReader, want map[string][]byte) {
	t.Helper()
	got, err := s.DeadLetters(t.Context())
	must(t, err)
	if !maps.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("the %d dead letters are not the %d wanted", len(got), len(want))
	}
}

// A coverageReader is a Store or a View.
type coverageReader interface {
	Coverage(ctx context.Context) (map[string][]byte, error)
}

// WantCoverage checks that the store holds these entries of coverage and no others.
func WantCoverage(t testing.TB, s coverageReader, want map[string][]byte) {
	t.Helper()
	got, err := s.Coverage(t.Context())
	must(t, err)
	if !maps.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("the coverage is %.200q, want %.200q", got, want)
	}
}

// WantEvicted checks the date of eviction.
func WantEvicted(t testing.TB, s storage.Store, want uint32) {
	t.Helper()
	if got := s.Evicted(); got != want {
		t.Fatalf("ids are evicted through %d, want %d", got, want)
	}
}

// Day returns one entry of coverage.
func Day(text string) map[string][]byte { return map[string][]byte{"2026-03-04": []byte(text)} }

// Letter returns one dead letter.
func Letter(id, text string) map[string][]byte { return map[string][]byte{id: []byte(text)} }

// FullQueue returns as many letters as a queue holds, each of size bytes.
func FullQueue(size int) map[string][]byte {
	entries := map[string][]byte{}
	for i := range 10_000 {
		entries[strconv.Itoa(i)] = bytes.Repeat([]byte{byte(i)}, size)
	}
	return entries
}

// Export returns what EachSeen gives, which must name no id twice.
func Export(t testing.TB, s storage.Store) map[storage.ID]uint32 {
	t.Helper()
	all := map[storage.ID]uint32{}
	must(t, s.EachSeen(t.Context(), func(batch []storage.Sighting) error {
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

// WantSeen checks that the store holds these sightings and no others.
func WantSeen(t testing.TB, s storage.Store, sightings ...storage.Sighting) {
	t.Helper()
	times, err := s.Seen(t.Context(), IDsOf(sightings))
	must(t, err)
	want := map[storage.ID]uint32{}
	for i, sighting := range sightings {
		want[sighting.ID] = sighting.At
		if times[i] != sighting.At {
			t.Fatalf("id %d was seen at %d, want %d", i, times[i], sighting.At)
		}
	}
	if got := Export(t, s); !maps.Equal(got, want) {
		t.Fatalf("the %d exported ids are not the %d wanted", len(got), len(want))
	}
}

// NewSource returns a name that no store knows.
func NewSource() string { return rand.Text() }

// Eventually repeats try until it passes.
func Eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Databases start the shared stores, each keeping its data across a restart.
var Databases = map[string]func(testing.TB) *servers.Database{
	"redis":    func(t testing.TB) *servers.Database { return servers.Redis(t, "appendonly yes") },
	"postgres": servers.Postgres,
}

// EachDatabase runs test on a new Redis and a new PostgreSQL, side by side.
func EachDatabase(t *testing.T, test func(*testing.T, *servers.Database)) {
	for name, start := range Databases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// WantMode checks the permissions of a file.
func WantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != want {
		t.Fatalf("%s has the mode %o, want %o", path, info.Mode().Perm(), want)
	}
}

// WantFiles checks that a directory holds these names and no others.
func WantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(want)
	if !slices.Equal(names, want) {
		t.Fatalf("the directory holds %q, want %q", names, want)
	}
}

// ReadFile returns the content of a file.
func ReadFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

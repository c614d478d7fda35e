package bolt

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"http_loader/storage"
	"http_loader/test/storetest"

	"go.etcd.io/bbolt"
)

var healthySeen = storetest.Sighted(0, 8*segmentSize, 1)

// healthyFile returns a file with branches and free pages. Its last two commits are alike, as bbolt falls
// back on the one before when the last one's header is damaged.
func healthyFile(t *testing.T) []byte {
	f := openFile(t, statePath(t))
	for page := range slices.Chunk(healthySeen, 3000) {
		storetest.Commit(t, f, "early", page...)
	}
	must(t, f.SetCredential(t.Context(), "refresh", []byte("token")))
	storetest.Commit(t, f, "last")
	storetest.Commit(t, f, "last")
	var size int64
	must(t, f.db.view(func(tx *bbolt.Tx) error { size = tx.Size(); return nil }))
	must(t, f.Close())
	content, err := os.ReadFile(f.path)
	must(t, err)
	return content[:size]
}

// edited returns content after a change through bbolt.
func edited(t *testing.T, content []byte, edit func(*bbolt.Tx) error) []byte {
	path := statePath(t)
	must(t, os.WriteFile(path, content, 0o600))
	db, err := bbolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, errors.Join(db.Update(edit), db.Close()))
	content, err = os.ReadFile(path)
	must(t, err)
	return content
}

// openDamaged opens content at path. A refusal must name the file, and leave it as it was and unlocked.
func openDamaged(t *testing.T, path string, content []byte) (*File, error) {
	t.Helper()
	must(t, os.WriteFile(path, content, 0o600))
	f, refusal := OpenFile(path)
	if refusal == nil {
		return f, nil
	}
	after, err := os.ReadFile(path)
	must(t, err)
	if !strings.Contains(refusal.Error(), path) || !bytes.Equal(after, content) || locked(path) {
		t.Fatalf("%v: untouched %t, locked %t", refusal, bytes.Equal(after, content), locked(path))
	}
	return nil, refusal
}

func TestDamagedFileIsRefused(t *testing.T) {
	healthy, headers := healthyFile(t), 2*os.Getpagesize()
	noise := make([]byte, len(healthy))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, content := range map[string][]byte{
		"empty":                    {},
		"text":                     []byte("cursor=abc\n"),
		"cut in its first page":    healthy[:100],
		"cut after its first page": healthy[:headers/2],
		"cut after its headers":    healthy[:headers],
		"cut in half":              healthy[:len(healthy)/2],
		"one byte short":           healthy[:len(healthy)-1],
		"zeroed":                   make([]byte, len(healthy)),
		"zeroed after its headers": slices.Concat(healthy[:headers], make([]byte, len(healthy)-headers)),
		"noise":                    noise,
		"noise after its headers":  slices.Concat(healthy[:headers], noise[headers:]),
		"one wrong letter":         bytes.ReplaceAll(healthy, []byte("last"), []byte("lost")),
		"a renamed bucket":         bytes.ReplaceAll(healthy, []byte("seen"), []byte("seem")),
		"a branch that loops":      withLoop(healthy),
		"another program's": edited(t, nil, func(tx *bbolt.Tx) error {
			_, err := tx.CreateBucket([]byte("users"))
			return err
		}),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := openDamaged(t, statePath(t), content)
			storetest.WantError(t, err, storage.ErrCorrupt)
		})
	}
}

// withLoop makes every branch its own first child.
func withLoop(healthy []byte) []byte {
	content := bytes.Clone(healthy)
	for page := range slices.Chunk(content, os.Getpagesize()) {
		if native.Uint16(page[8:]) == branchPage {
			copy(page[pageHeaderSize+8:], page[:8])
		}
	}
	return content
}

func TestNewerFileIsRefused(t *testing.T) {
	_, err := openDamaged(t, statePath(t), edited(t, healthyFile(t), func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucket([]byte("novelty"))
		return errors.Join(err, put(tx.Bucket(stateBucket), formatKey, []byte("3")))
	}))
	storetest.WantError(t, err, storage.ErrNewer)
}

// A flip is either refused or harmless. Most are aimed at the start of a page, where its structure is.
func TestFlippedBitIsNeverBelieved(t *testing.T) {
	healthy, path, pageSize := healthyFile(t), statePath(t), os.Getpagesize()
	var starts []int
	for page := range len(healthy) / pageSize {
		if native.Uint64(healthy[page*pageSize:]) == uint64(page) {
			starts = append(starts, page*pageSize)
		}
	}
	flips, refused := 400, 0
	if os.Getenv("HTTP_LOADER_LONG") != "" {
		flips = 6000
	}
	for seed := range flips {
		random, content := rand.New(rand.NewPCG(uint64(seed), 2)), bytes.Clone(healthy)
		place := starts[random.IntN(len(starts))] + random.IntN([]int{16, 80, 300, pageSize}[seed%4])
		content[place] ^= 1 << random.IntN(8)
		f, err := openDamaged(t, path, content)
		if err != nil {
			storetest.WantError(t, err, storage.ErrCorrupt)
			refused++
			continue
		}
		f.db.NoSync = true
		storetest.WantPosition(t, f, "last")
		storetest.WantCredential(t, f, "refresh", "token")
		storetest.Commit(t, f, "next", storage.Sighting{ID: storetest.ID(-1), At: 2})
		storetest.WantSeen(t, f, append(slices.Clip(healthySeen), storage.Sighting{ID: storetest.ID(-1), At: 2})...)
		must(t, f.Close())
	}
	t.Logf("%d of %d flips were refused", refused, flips)
	if refused == 0 {
		t.Fatal("no flip hit anything")
	}
}

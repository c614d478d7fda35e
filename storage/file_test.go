package storage

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func fileSize(t testing.TB, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Size()
}

func wantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != want {
		t.Fatalf("%s has the mode %o, want %o", path, info.Mode().Perm(), want)
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if slices.Sort(want); !slices.Equal(names, want) {
		t.Fatalf("the directory holds %q, want %q", names, want)
	}
}

// The fixture was written by the first release. It must never be made again.
func TestFormat1AlwaysOpens(t *testing.T) {
	fixture, err := os.ReadFile("testdata/format1.db")
	must(t, err)
	path := statePath(t)
	must(t, os.WriteFile(path, fixture, 0o600))
	f := openFile(t, path)
	wantPosition(t, f, `{"cursor":"abc"}`)
	wantSeen(t, f, slices.Concat(sighted(0, 1000, 100), sighted(1000, 100, 200))...)
	wantCredential(t, f, "refresh", "token")
	commit(t, f, "next", sighted(1100, 1, 300)...)
}

func TestFileIsLockedWhileOpen(t *testing.T) {
	path := statePath(t)
	var opened atomic.Int32
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			f, err := OpenFile(path)
			if err == nil {
				opened.Add(1)
				t.Cleanup(func() { _ = f.Close() })
			} else if !errors.Is(err, ErrInUse) {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if opened.Load() != 1 {
		t.Fatalf("%d opened a new file at once", opened.Load())
	}
	wantFiles(t, filepath.Dir(path), filepath.Base(path))
}

func TestFileIsPrivate(t *testing.T) {
	dir, err := OpenDir(filepath.Join(t.TempDir(), "a", "b"))
	must(t, err)
	wantMode(t, dir.Path, 0o700)
	path := dir.File("source")
	must(t, openFile(t, path).Close())
	wantMode(t, path, 0o600)
	must(t, os.Chmod(path, 0o644))
	openFile(t, path)
	wantMode(t, path, 0o600)
}

func TestSourceWithoutIDsPaysNothing(t *testing.T) {
	f := openFile(t, statePath(t))
	for range 100 {
		commit(t, f, "a")
	}
	if size := fileSize(t, f.path); f.seen.index != nil || size > 16*int64(os.Getpagesize()) {
		t.Fatalf("the file has %d bytes, and the index is %v", size, f.seen.index)
	}
}

func TestFileStaysFlat(t *testing.T) {
	const ids, page = 5000, 1000
	for name, next := range map[string]func(round int) Change{
		"the same ids again": func(round int) Change {
			return Change{Seen: sighted(round*page%ids, page, uint32(round+1))}
		},
		"a few ids again behind many that stand still": func(round int) Change {
			return Change{Seen: sighted(0, []int{ids, page}[min(round, 1)], uint32(round+1))}
		},
		"a sliding window with stragglers from the future": func(round int) Change {
			seen := append(sighted(round*page, page, uint32(round+10)), Sighting{id(-round - 1), 1 << 30})
			return Change{Seen: seen, ForgetBefore: uint32(round + 5)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := openFile(t, statePath(t))
			f.db.NoSync = true
			for round := range 400 {
				_, err := f.Commit(t.Context(), next(round))
				must(t, err)
			}
			if size := fileSize(t, f.path); size > 1<<20 {
				t.Fatalf("the file has grown to %d bytes", size)
			}
		})
	}
}

func TestIndexHasNoNameAndShrinks(t *testing.T) {
	f := openFile(t, statePath(t))
	commit(t, f, "a", sighted(0, 2*heapSlots, 1)...)
	if f.seen.index.mapped == nil {
		t.Fatal("a large index is on the heap")
	}
	wantFiles(t, filepath.Dir(f.path), filepath.Base(f.path))
	_, err := f.Commit(t.Context(), Change{Seen: sighted(0, 5, 2), ForgetBefore: 2})
	must(t, err)
	wantSeen(t, f, sighted(0, 5, 2)...)
	if f.seen.index.mapped != nil {
		t.Fatal("five ids keep a large index")
	}
}

func TestSeenNeitherWaitsForACommitNorShowsIt(t *testing.T) {
	f := openFile(t, statePath(t))
	commit(t, f, "a", Sighting{id(1), 1})
	lookup := func() {
		times, err := f.Seen(t.Context(), []ID{id(1), id(2)})
		if err != nil || !slices.Equal(times, []uint32{1, 0}) {
			t.Errorf("got %v, %v", times, err)
		}
	}
	// These are the steps of Commit, with lookups inside its transaction and just after its fsync.
	f.mu.Lock()
	edit, err := f.seen.edit([]Sighting{{id(1), 2}, {id(2), 2}})
	must(t, err)
	must(t, f.db.update(func(tx *bolt.Tx) error {
		tx.OnCommit(lookup)
		defer lookup()
		_, err := edit.write(tx, 0, MaxSeen)
		return err
	}))
	edit.publish()
	f.mu.Unlock()
	wantSeen(t, f, Sighting{id(1), 2}, Sighting{id(2), 2})
}

// A limit on the size of files stands in for a full disk, which would take root to make.
func TestCommitThatDoesNotFitChangesNothing(t *testing.T) {
	// The limit binds the whole process, and go test's own log with it.
	if os.Getenv("HTTP_LOADER_CHILD") == "" {
		t.Setenv("HTTP_LOADER_CHILD", "1")
		if output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	for name, count := range map[string]int{"the log": 20_000, "the index": 2 * heapSlots} {
		t.Run(name, func(t *testing.T) {
			f := openFile(t, statePath(t))
			commit(t, f, "a", sighted(0, 10, 1)...)
			change := Change{State: stateAt("b"), Seen: sighted(5, count, 2), ForgetBefore: 2}

			var before syscall.Rlimit
			must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
			must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 256 << 10, Max: before.Max}))
			_, err := f.Commit(t.Context(), change)
			must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))

			wantMessage(t, err, "file too large")
			wantPosition(t, f, "a")
			wantSeen(t, f, sighted(0, 10, 1)...)
			_, err = f.Commit(t.Context(), change)
			must(t, err)
			wantSeen(t, f, change.Seen...)
		})
	}
}

package bolt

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

	"http_loader/storage"
	"http_loader/test/storetest"

	"go.etcd.io/bbolt"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openFile(t testing.TB, path string) *File {
	t.Helper()
	f, err := OpenFile(path)
	must(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func statePath(t testing.TB) string { return Path(storage.Dir{Path: t.TempDir()}, "source") }

func fileSize(t testing.TB, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Size()
}

// The fixture was written by the first release. It must never be made again.
func TestFormat1AlwaysOpens(t *testing.T) {
	fixture, err := os.ReadFile("testdata/format1.db")
	must(t, err)
	path := statePath(t)
	must(t, os.WriteFile(path, fixture, 0o600))
	f := openFile(t, path)
	storetest.WantPosition(t, f, `{"cursor":"abc"}`)
	storetest.WantSeen(t, f, slices.Concat(storetest.Sighted(0, 1000, 100), storetest.Sighted(1000, 100, 200))...)
	storetest.WantCredential(t, f, "refresh", "token")
	storetest.Commit(t, f, "next", storetest.Sighted(1100, 1, 300)...)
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
			} else if !errors.Is(err, storage.ErrInUse) {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if opened.Load() != 1 {
		t.Fatalf("%d opened a new file at once", opened.Load())
	}
	storetest.WantFiles(t, filepath.Dir(path), filepath.Base(path))
}

func TestFileIsPrivate(t *testing.T) {
	dir, err := storage.OpenDir(filepath.Join(t.TempDir(), "a", "b"))
	must(t, err)
	storetest.WantMode(t, dir.Path, 0o700)
	path := Path(dir, "source")
	must(t, openFile(t, path).Close())
	storetest.WantMode(t, path, 0o600)
	must(t, os.Chmod(path, 0o644))
	openFile(t, path)
	storetest.WantMode(t, path, 0o600)
}

func TestSourceWithoutIDsPaysNothing(t *testing.T) {
	f := openFile(t, statePath(t))
	for range 100 {
		storetest.Commit(t, f, "a")
	}
	if size := fileSize(t, f.path); f.seen.index != nil || size > 16*int64(os.Getpagesize()) {
		t.Fatalf("the file has %d bytes, and the index is %v", size, f.seen.index)
	}
}

func TestFileStaysFlat(t *testing.T) {
	const ids, page = 5000, 1000
	for name, next := range map[string]func(round int) storage.Change{
		"the same ids again": func(round int) storage.Change {
			return storage.Change{Seen: storetest.Sighted(round*page%ids, page, uint32(round+1))}
		},
		"a few ids again behind many that stand still": func(round int) storage.Change {
			return storage.Change{Seen: storetest.Sighted(0, []int{ids, page}[min(round, 1)], uint32(round+1))}
		},
		"a sliding window with stragglers from the future": func(round int) storage.Change {
			seen := append(storetest.Sighted(round*page, page, uint32(round+10)), storage.Sighting{ID: storetest.ID(-round - 1), At: 1 << 30})
			return storage.Change{Seen: seen, ForgetBefore: uint32(round + 5)}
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
	storetest.Commit(t, f, "a", storetest.Sighted(0, 2*heapSlots, 1)...)
	if f.seen.index.mapped == nil {
		t.Fatal("a large index is on the heap")
	}
	storetest.WantFiles(t, filepath.Dir(f.path), filepath.Base(f.path))
	_, err := f.Commit(t.Context(), storage.Change{Seen: storetest.Sighted(0, 5, 2), ForgetBefore: 2})
	must(t, err)
	storetest.WantSeen(t, f, storetest.Sighted(0, 5, 2)...)
	if f.seen.index.mapped != nil {
		t.Fatal("five ids keep a large index")
	}
}

func TestSeenNeitherWaitsForACommitNorShowsIt(t *testing.T) {
	f := openFile(t, statePath(t))
	storetest.Commit(t, f, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	lookup := func() {
		times, err := f.Seen(t.Context(), []storage.ID{storetest.ID(1), storetest.ID(2)})
		if err != nil || !slices.Equal(times, []uint32{1, 0}) {
			t.Errorf("got %v, %v", times, err)
		}
	}
	// These are the steps of Commit, with lookups inside its transaction and just after its fsync.
	f.mu.Lock()
	edit, err := f.seen.edit([]storage.Sighting{{ID: storetest.ID(1), At: 2}, {ID: storetest.ID(2), At: 2}})
	must(t, err)
	must(t, f.db.update(func(tx *bbolt.Tx) error {
		tx.OnCommit(lookup)
		defer lookup()
		_, err := edit.write(tx, 0, storage.MaxSeen)
		return err
	}))
	edit.publish()
	f.mu.Unlock()
	storetest.WantSeen(t, f, storage.Sighting{ID: storetest.ID(1), At: 2}, storage.Sighting{ID: storetest.ID(2), At: 2})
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
			storetest.Commit(t, f, "a", storetest.Sighted(0, 10, 1)...)
			change := storage.Change{State: storetest.StateAt("b"), Seen: storetest.Sighted(5, count, 2), ForgetBefore: 2}

			var before syscall.Rlimit
			must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
			must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 256 << 10, Max: before.Max}))
			_, err := f.Commit(t.Context(), change)
			must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))

			storetest.WantMessage(t, err, "file too large")
			storetest.WantPosition(t, f, "a")
			storetest.WantSeen(t, f, storetest.Sighted(0, 10, 1)...)
			_, err = f.Commit(t.Context(), change)
			must(t, err)
			storetest.WantSeen(t, f, change.Seen...)
		})
	}
}

func TestUnclaimedListsFilesThatNobodyHolds(t *testing.T) {
	dir := storage.Dir{Path: t.TempDir()}
	openFile(t, Path(dir, "held"))
	must(t, openFile(t, Path(dir, "../left")).Close())
	if got, want := Unclaimed(dir), []string{"..%2Fleft" + extension}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// The first release reads format 1, and takes any other bucket than its three for damage.
func TestFileHasANewFormatOnlyWhileItHoldsLetters(t *testing.T) {
	f := openFile(t, statePath(t))
	wantLayout := func(version string, hasBucket bool) {
		t.Helper()
		must(t, f.db.view(func(tx *bbolt.Tx) error {
			got, err := get(tx.Bucket(stateBucket), formatKey)
			if found := tx.Bucket(letterBucket) != nil; string(got) != version || found != hasBucket {
				t.Errorf("the format is %s and the bucket's presence %t, want %s and %t", got, found, version, hasBucket)
			}
			return err
		}))
	}
	wantLayout("1", false)
	queue := storetest.FullQueue(10)
	must(t, f.ChangeDeadLetters(t.Context(), queue))
	for id := range queue {
		queue[id] = nil
	}
	delete(queue, "9999")
	must(t, f.ChangeDeadLetters(t.Context(), queue))
	wantLayout("2", true)
	must(t, f.ChangeDeadLetters(t.Context(), map[string][]byte{"9999": nil}))
	wantLayout("1", false)
}

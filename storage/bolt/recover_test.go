package bolt

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"

	"go.etcd.io/bbolt"
)

// A busyFile is an open file that holds some of everything.
type busyFile struct {
	*File
	t      *testing.T
	ids    []storage.Sighting
	logged bytes.Buffer
}

func newBusyFile(t *testing.T, ids int) *busyFile {
	f := &busyFile{t: t, ids: storetest.Sighted(0, ids, 5)}
	must(t, f.reopen(storage.Dir{Path: filepath.Join(t.TempDir(), "data")}))
	_, err := f.Commit(t.Context(), storage.Change{State: storetest.StateAt("ours"), Seen: f.ids, Evicted: 3, Coverage: storetest.Day("counted")})
	must(t, err)
	must(t, f.SetCredential(t.Context(), "refresh", []byte("token")))
	must(t, f.ChangeDeadLetters(t.Context(), storetest.Letter("a", "event")))
	return f
}

func (f *busyFile) reopen(dir storage.Dir) error {
	file, err := Open(dir, "source", slog.New(slog.NewTextHandler(&f.logged, nil)))
	if err == nil {
		f.File = file
		f.t.Cleanup(func() { _ = file.Close() })
	}
	return err
}

func (f *busyFile) saveNext() error {
	_, err := f.Commit(f.t.Context(), storage.Change{State: storetest.StateAt("next")})
	return err
}

func (f *busyFile) wantLog(part string) {
	f.t.Helper()
	if log := f.logged.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, f.path) || !strings.Contains(log, part) {
		f.t.Fatalf("the log is %q, want one line with the path and %q", log, part)
	}
}

// wantWhole reads a copy of the file, so that nothing in this process's memory can answer for it.
func (f *busyFile) wantWhole(position string) {
	f.t.Helper()
	path := statePath(f.t)
	must(f.t, os.WriteFile(path, storetest.ReadFile(f.t, f.path), 0o600))
	copied := openFile(f.t, path)
	storetest.WantPosition(f.t, copied, position)
	storetest.WantSeen(f.t, copied, f.ids...)
	storetest.WantCredential(f.t, copied, "refresh", "token")
	storetest.WantLetters(f.t, copied, storetest.Letter("a", "event"))
	storetest.WantCoverage(f.t, copied, storetest.Day("counted"))
	storetest.WantEvicted(f.t, copied, 3)
	storetest.WantMode(f.t, f.path, 0o600)
}

// The first release refuses a bucket or a format that it does not know.
func TestCoverageLeavesAFileOpenToTheFirstRelease(t *testing.T) {
	f := newBusyFile(t, 1)
	must(t, f.ChangeDeadLetters(t.Context(), map[string][]byte{"a": nil}))
	must(t, f.db.view(func(tx *bbolt.Tx) error {
		if format, _ := get(tx.Bucket(stateBucket), formatKey); string(format) != baseFormat {
			t.Errorf("the format is %q", format)
		}
		return tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
			if !slices.Contains([]string{"state", "seen", "credentials"}, string(name)) {
				t.Errorf("there is a bucket %q", name)
			}
			return nil
		})
	}))
}

// replace puts another file at path.
func replace(path string, content []byte) error {
	return errors.Join(os.WriteFile(path+".new", content, 0o600), os.Rename(path+".new", path))
}

func overwrite(path string, content []byte) error { return os.WriteFile(path, content, 0o600) }

var removals = map[string]func(path string) error{
	"removed":               os.Remove,
	"moved away":            func(path string) error { return os.Rename(path, path+".old") },
	"its directory removed": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
	"its directory moved":   func(path string) error { return os.Rename(filepath.Dir(path), filepath.Dir(path)+".old") },
}

func TestRemovedFileIsWrittenBack(t *testing.T) {
	for name, remove := range removals {
		t.Run(name+", at a save", func(t *testing.T) {
			f := newBusyFile(t, 3000)
			must(t, remove(f.path))
			must(t, f.saveNext())
			f.wantLog("written back;")
			f.wantWhole("next")
			if !locked(f.path) {
				t.Fatal("the new file is not locked")
			}
		})
		t.Run(name+", at the end", func(t *testing.T) {
			f := newBusyFile(t, 3000)
			must(t, remove(f.path))
			must(t, f.Close())
			f.wantLog("written back;")
			f.wantWhole("ours")
		})
	}
}

// So many ids need a scratch file in the directory that is gone.
func TestIDsThatWereNeverReadAreWrittenBack(t *testing.T) {
	f := newBusyFile(t, restoreBatch+10)
	must(t, f.Close())
	must(t, f.reopen(f.dir))
	must(t, os.RemoveAll(f.dir.Path))
	must(t, f.saveNext())
	f.wantWhole("next")
	storetest.WantMode(t, f.dir.Path, 0o700)
}

// A command that looks at the state makes such a file.
func TestFileWithoutAPositionIsNoFreshStart(t *testing.T) {
	f := newBusyFile(t, 10)
	must(t, os.Remove(f.path))
	other := openFile(t, f.path)
	storetest.WantError(t, f.saveNext(), storage.ErrInUse)
	must(t, other.Close())
	must(t, f.saveNext())
	f.wantWhole("next")
}

func TestIdleFileIsWatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newBusyFile(t, 10)
		ctx, stop := context.WithTimeout(t.Context(), watchEvery+time.Second)
		defer stop()
		must(t, os.Remove(f.path))
		must(t, f.Watch(ctx))
		f.wantWhole("ours")
	})
}

func TestTouchedFileGoesOnQuietly(t *testing.T) {
	f := newBusyFile(t, 10)
	must(t, os.Chtimes(f.path, time.Time{}, time.Unix(1, 0)))
	must(t, f.saveNext())
	f.wantWhole("next")
	if f.logged.Len() > 0 {
		t.Fatal(f.logged.String())
	}
}

var damages = map[string]func(path string, healthy []byte) error{
	"emptied":               func(path string, _ []byte) error { return os.Truncate(path, 0) },
	"cut after its headers": func(path string, _ []byte) error { return os.Truncate(path, 2*int64(os.Getpagesize())) },
	"zeroed":                func(path string, healthy []byte) error { return overwrite(path, make([]byte, len(healthy))) },
	"overwritten by text":   func(path string, _ []byte) error { return overwrite(path, []byte("notes\n")) },
	"replaced by text":      func(path string, _ []byte) error { return replace(path, []byte("notes\n")) },
	"one letter changed": func(path string, healthy []byte) error {
		// The time is set, as two writes within one tick of the kernel's clock may have the same.
		changed := bytes.ReplaceAll(healthy, []byte("token"), []byte("taken"))
		return errors.Join(overwrite(path, changed), os.Chtimes(path, time.Time{}, time.Now().Add(time.Second)))
	},
}

func eachDamage(t *testing.T, test func(t *testing.T, f *busyFile, healthy []byte)) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			f := newBusyFile(t, 3000)
			healthy := storetest.ReadFile(t, f.path)
			must(t, damage(f.path, healthy))
			test(t, f, healthy)
		})
	}
}

func TestDamagedFileHoldsUntilItIsRestored(t *testing.T) {
	eachDamage(t, func(t *testing.T, f *busyFile, healthy []byte) {
		ctx, damaged := t.Context(), storetest.ReadFile(t, f.path)
		saveErr := f.saveNext()
		_, loadErr := f.Load(ctx)
		_, seenErr := f.Seen(ctx, []storage.ID{storetest.ID(1)})
		_, lettersErr := f.DeadLetters(ctx)
		for _, err := range []error{
			saveErr, loadErr, seenErr, lettersErr, f.Clear(ctx), f.SetCredential(ctx, "a", nil), f.ChangeDeadLetters(ctx, nil),
		} {
			storetest.WantError(t, err, storage.ErrCorrupt)
			storetest.WantMessage(t, err, f.path)
		}
		if !bytes.Equal(storetest.ReadFile(t, f.path), damaged) {
			t.Fatal("the damaged file was changed")
		}
		must(t, overwrite(f.path, healthy))
		must(t, f.saveNext())
		f.wantWhole("next")
	})
}

func TestDamagedFileIsWrittenBackOnceRemoved(t *testing.T) {
	eachDamage(t, func(t *testing.T, f *busyFile, _ []byte) {
		storetest.WantError(t, f.saveNext(), storage.ErrCorrupt)
		must(t, os.Remove(f.path))
		must(t, f.saveNext())
		f.wantLog("written back;")
		f.wantWhole("next")
	})
}

func TestStateOfADamagedFileOutlastsAReload(t *testing.T) {
	eachDamage(t, func(t *testing.T, f *busyFile, _ []byte) {
		storetest.WantError(t, f.Close(), storage.ErrCorrupt)
		storetest.WantError(t, f.reopen(f.dir), storage.ErrCorrupt)
		must(t, os.Remove(f.path))
		must(t, f.reopen(f.dir))
		f.wantWhole("ours")
	})
}

func TestLostIDsAreReported(t *testing.T) {
	f := newBusyFile(t, 10)
	must(t, f.Close())
	must(t, f.reopen(f.dir))
	must(t, os.Truncate(f.path, 0))
	must(t, os.Remove(f.path))
	must(t, f.saveNext())
	f.wantLog("without its seen ids")
}

func TestBackupInPlaceOfTheFileIsLoadedFirst(t *testing.T) {
	for name, put := range map[string]func(string, []byte) error{"moved there": replace, "copied over it": overwrite} {
		t.Run(name, func(t *testing.T) {
			f, ctx := newBusyFile(t, 10), t.Context()
			must(t, f.SetCredential(ctx, "refresh", []byte("spent")))
			must(t, f.ChangeDeadLetters(ctx, map[string][]byte{"a": nil}))
			backup := storetest.ReadFile(t, f.path)
			must(t, f.SetCredential(ctx, "refresh", []byte("token")))
			must(t, f.ChangeDeadLetters(ctx, storetest.Letter("a", "event")))
			later := storage.State{Origin: "origin", SavedAt: storetest.StateAt("").SavedAt.Add(time.Hour), Position: []byte("later")}
			_, err := f.Commit(ctx, storage.Change{State: later, Seen: storetest.Sighted(10, 10, 6)})
			must(t, err)

			must(t, put(f.path, backup))
			storetest.WantError(t, f.saveNext(), storage.ErrReplaced)
			storetest.WantError(t, f.saveNext(), storage.ErrReplaced)
			storetest.WantError(t, f.Watch(ctx), storage.ErrReplaced)
			f.wantLog("was replaced")
			f.wantWhole("ours")
			storetest.WantPosition(t, f, "ours")
			storetest.WantSeen(t, f, f.ids...)
			must(t, f.saveNext())
		})
	}
}

func TestAnotherServersFileIsLeftAsItIs(t *testing.T) {
	other := openFile(t, statePath(t))
	_, err := other.Commit(t.Context(), storage.Change{State: storage.State{Origin: "another", Position: []byte("theirs")}})
	must(t, errors.Join(err, other.Close()))
	f, theirs := newBusyFile(t, 10), storetest.ReadFile(t, other.path)
	must(t, replace(f.path, theirs))
	storetest.WantError(t, f.saveNext(), storage.ErrReplaced)
	must(t, f.Close())
	if !bytes.Equal(storetest.ReadFile(t, f.path), theirs) {
		t.Fatal("the file was changed")
	}
}

// These come after the look at the file, and so make bbolt fault while it holds its locks.
func TestFaultInsideBboltHangsNothing(t *testing.T) {
	for name, work := range map[string]func(f *busyFile, cut func(*bbolt.Tx) error) error{
		"as a read begins": func(f *busyFile, cut func(*bbolt.Tx) error) error {
			return errors.Join(cut(nil), f.db.view(func(*bbolt.Tx) error { return nil }))
		},
		"as a write begins": func(f *busyFile, cut func(*bbolt.Tx) error) error {
			return errors.Join(cut(nil), f.db.update(deleteState))
		},
		"within a write": func(f *busyFile, cut func(*bbolt.Tx) error) error { return f.db.update(cut) },
		"just after a write": func(f *busyFile, cut func(*bbolt.Tx) error) error {
			return f.db.update(func(tx *bbolt.Tx) error {
				tx.OnCommit(func() { must(f.t, cut(tx)) })
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBusyFile(t, 3000)
			healthy := storetest.ReadFile(t, f.path)
			cut := func(*bbolt.Tx) error { return os.Truncate(f.path, 0) }
			storetest.WantError(t, f.use(func() error { return work(f, cut) }), storage.ErrCorrupt)
			storetest.WantError(t, f.saveNext(), storage.ErrCorrupt)
			must(t, overwrite(f.path, healthy))
			must(t, f.saveNext())
			must(t, f.Close())
			f.wantWhole("next")
		})
	}
}

// Every commit that succeeded must be in the file at the end, whenever the file was cut off.
func TestFileCutOffAmidCommits(t *testing.T) {
	f := newBusyFile(t, 10)
	for round := range 40 {
		var others sync.WaitGroup
		others.Go(func() {
			time.Sleep(time.Duration(round) * 100 * time.Microsecond)
			if err := os.Truncate(f.path, 0); err != nil {
				t.Error(err)
			}
		})
		others.Go(func() {
			if _, err := f.Seen(t.Context(), []storage.ID{storetest.ID(1)}); err != nil && !errors.Is(err, storage.ErrCorrupt) {
				t.Error(err)
			}
		})
		for {
			more := storetest.Sighted(len(f.ids), 10, 5)
			_, err := f.Commit(t.Context(), storage.Change{State: storetest.StateAt(strconv.Itoa(len(f.ids))), Seen: more})
			if err != nil {
				storetest.WantError(t, err, storage.ErrCorrupt)
				break
			}
			f.ids = slices.Concat(f.ids, more)
		}
		others.Wait()
		must(t, os.Remove(f.path))
		must(t, f.saveNext())
	}
	f.wantWhole("next")
}

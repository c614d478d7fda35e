package bolt_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/storage"
	"http_loader/storage/bolt"
)

func fileAt(t *testing.T, path, position string) *bolt.File {
	t.Helper()
	f, err := bolt.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	commitPosition(t, f, position)
	return f
}

func commitPosition(t *testing.T, f *bolt.File, position string) {
	t.Helper()
	change := storage.Change{State: storage.State{Position: []byte(position)}, Seen: []storage.Sighting{{ID: storage.ID{position[0]}, At: 1}}}
	if _, err := f.Commit(t.Context(), change); err != nil {
		t.Fatal(err)
	}
}

func TestAFileAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "state")
		f := fileAt(t, path, "a")
		f.AllowRest()
		var lost error
		stop := f.WatchResting(func(err error) { lost = err })
		if _, err := bolt.OpenFile(path); !errors.Is(err, storage.ErrInUse) {
			t.Fatalf("another could open it: %v", err)
		}

		// It wakes for a commit, and is written back with its ids if it is removed.
		commitPosition(t, f, "b")
		time.Sleep(time.Second)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Minute)
		if _, err := os.Stat(path); err != nil {
			t.Fatal(err)
		}
		state, err := f.Load(t.Context())
		seen, seenErr := f.Seen(t.Context(), []storage.ID{{'a'}, {'b'}})
		if err != nil || seenErr != nil || string(state.Position) != "b" || seen[0]+seen[1] != 2 {
			t.Fatalf("it holds %q and %v: %v, %v", state.Position, seen, err, seenErr)
		}

		// Nothing is saved over another that takes its place.
		if err := errors.Join(fileAt(t, path+".new", "c").Close(), os.Rename(path+".new", path)); err != nil {
			t.Fatal(err)
		}
		_, err = f.Commit(t.Context(), storage.Change{})
		time.Sleep(time.Second)
		if !errors.Is(stop(), storage.ErrReplaced) || !errors.Is(err, storage.ErrReplaced) || !errors.Is(lost, storage.ErrReplaced) {
			t.Errorf("the commit gave %v, and the watch %v", err, lost)
		}
		if err := errors.Join(f.Close(), fileAt(t, path, "d").Close()); err != nil {
			t.Error(err)
		}
	})
}

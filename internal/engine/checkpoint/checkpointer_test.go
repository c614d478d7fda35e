package checkpoint

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/engine/status"
	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/storage"
)

// A fixture is a running Checkpointer, and also its store and its sink.
type fixture struct {
	storage.Store
	*testing.T
	checkpointer *Checkpointer
	state        *State
	ctx          context.Context
	stop         context.CancelCauseFunc

	mu        sync.Mutex
	delivered uint64
	sinkErr   error
	storeErr  error
	commits   []storage.Change
}

func run(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t}
		c := &source.Config{}
		c.Secrets = secret.NewSet("")
		f.state = New(c, &status.Tracker{Log: slog.New(slog.DiscardHandler), Secrets: c.Secrets, NoJitter: true}, ReadWrite, false, f)
		f.ctx, f.stop = context.WithCancelCause(t.Context())
		if err := f.state.Acquire(f.ctx); err != nil {
			t.Fatal(err)
		}
		f.checkpointer = f.state.StartCheckpointer(f.ctx, f.stop, f.Delivered, nil)
		test(f)
	})
}

func (f *fixture) Delivered(context.Context) (uint64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.delivered, f.sinkErr
}

func (f *fixture) Commit(_ context.Context, change storage.Change) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.storeErr == nil {
		f.commits = append(f.commits, change)
	}
	return 0, f.storeErr
}

func (f *fixture) Seen(context.Context, []storage.ID) ([]uint32, error) { return nil, nil }

// after changes the sink or the store, and lets time pass.
func (f *fixture) after(d time.Duration, change func()) {
	f.mu.Lock()
	change()
	f.mu.Unlock()
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) wantSaved(positions ...string) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	var saved []string
	for _, change := range f.commits {
		saved = append(saved, string(change.State.Position))
	}
	if !slices.Equal(saved, positions) {
		f.Fatalf("saved %q, want %q", saved, positions)
	}
}

func at(position string) source.Position {
	return func() ([]byte, error) { return []byte(position), nil }
}

func TestDeliveredCheckpointsShareOneCommitWithAllTheirIDs(t *testing.T) {
	run(t, func(f *fixture) {
		seen := []storage.Sighting{{ID: storage.ID{1}, At: 10}, {ID: storage.ID{2}, At: 20}, {ID: storage.ID{3}, At: 30}}
		for i, position := range []string{"a", "b", "c"} {
			f.checkpointer.Add(Checkpoint{Writes: uint64(i + 1), Position: at(position), Urgent: true, Seen: []storage.Sighting{seen[i]}})
		}
		f.after(time.Second, func() { f.delivered = 2 })
		f.wantSaved("b")
		if !slices.Equal(f.commits[0].Seen, seen[:2]) {
			f.Errorf("saved the ids %v, want %v", f.commits[0].Seen, seen[:2])
		}
		// The store here knows no id, so these are the ones that are still held in memory.
		dates, err := f.state.Seen(f.ctx, []storage.ID{{1}, {2}, {3}})
		if err != nil || !slices.Equal(dates, []uint32{0, 0, 30}) {
			f.Errorf("unsaved ids have the dates %v, %v", dates, err)
		}
	})
}

func TestAPositionWithoutRecordsWaitsUntilItIsDueOrTheEnd(t *testing.T) {
	run(t, func(f *fixture) {
		add := func(position string) func() {
			return func() { f.checkpointer.Add(Checkpoint{Position: at(position)}) }
		}
		f.after(time.Second, add("a"))
		f.after(time.Second, add("b"))
		f.wantSaved("a")
		f.after(idleSave, func() {})
		f.wantSaved("a", "b")
		f.after(time.Second, add("c"))
		f.wantSaved("a", "b")
		f.stop(nil)
		if err := f.checkpointer.Wait(); err != nil {
			f.Fatal(err)
		}
		f.wantSaved("a", "b", "c")
	})
}

func TestAFailingStoreHoldsTheSourceBackUntilItSaves(t *testing.T) {
	run(t, func(f *fixture) {
		f.after(0, func() { f.delivered, f.storeErr = 1, errors.New("the disk is full") })
		f.checkpointer.Add(Checkpoint{Writes: 1, Position: at("a"), Urgent: true})
		time.Sleep(time.Second)
		ctx, cancel := context.WithTimeout(f.ctx, time.Minute)
		defer cancel()
		if err := f.checkpointer.Ready(ctx); !errors.Is(err, context.DeadlineExceeded) {
			f.Fatalf("Ready gave %v while the store fails", err)
		}
		f.after(0, func() { f.storeErr = nil })
		if err := f.checkpointer.Ready(f.ctx); err != nil {
			f.Fatal(err)
		}
		f.wantSaved("a")
	})
}

func TestALossEndsTheCheckpointerAtWhatWasDelivered(t *testing.T) {
	run(t, func(f *fixture) {
		lost := errors.New("lost")
		f.checkpointer.Add(Checkpoint{Writes: 1, Position: at("a"), Urgent: true})
		f.checkpointer.Add(Checkpoint{Writes: 2, Position: at("b"), Urgent: true})
		f.after(time.Second, func() { f.delivered, f.sinkErr = 1, lost })
		if cause := context.Cause(f.ctx); !errors.Is(cause, lost) {
			f.Fatalf("it ended with %v", cause)
		}
		f.wantSaved("a")
	})
}

func TestPastItsBoundACheckpointWaitsForTheLaterWrites(t *testing.T) {
	run(t, func(f *fixture) {
		for i := 1; i <= maxPending+2; i++ {
			f.checkpointer.Add(Checkpoint{Writes: uint64(i), Position: at(strconv.Itoa(i)), Urgent: true})
		}
		f.after(time.Second, func() { f.delivered = maxPending + 1 })
		f.after(time.Second, func() { f.delivered = maxPending + 2 })
		f.wantSaved(strconv.Itoa(maxPending-1), strconv.Itoa(maxPending+2))
	})
}

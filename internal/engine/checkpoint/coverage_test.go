package checkpoint

import (
	"context"
	"errors"
	"testing"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/deadletter"
	"http_loader/storage"
)

// eventAt returns a change that adds one event, at a minute of the present hour.
func eventAt(minute int) (c coverage.Change) {
	at := time.Now().Truncate(time.Hour).Add(time.Duration(minute) * time.Minute)
	c.AddBetween(at, at, coverage.Count{Events: 1})
	return c
}

func (f *fixture) Coverage(context.Context) (saved map[string][]byte, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, change := range f.commits {
		saved = storage.WithChanges(saved, change.Coverage)
	}
	return saved, nil
}

func (f *fixture) ChangeCoverage(ctx context.Context, changes map[string][]byte) error {
	_, err := f.Commit(ctx, storage.Change{Coverage: changes})
	return err
}

func (f *fixture) wantCounted(want uint64) {
	f.Helper()
	saved, _ := f.Coverage(f.ctx) // it never fails
	if rows, err := coverage.Ledger(saved).Rows(time.Time{}, time.Time{}); err != nil || len(rows) != 1 || rows[0].Events != want {
		f.Errorf("got %+v, %v; want %d events", rows, err, want)
	}
}

// failingLetters holds one letter, whose first removal fails.
type failingLetters struct{ tried bool }

func (*failingLetters) DeadLetters(context.Context) (map[string][]byte, error) {
	return map[string][]byte{"a": []byte(`{"id":"a","kind":"` + deadletter.Child + `"}`)}, nil
}

func (l *failingLetters) ChangeDeadLetters(context.Context, map[string][]byte) error {
	if !l.tried {
		l.tried = true
		return errors.New("the disk is full")
	}
	return nil
}

func TestASaveThatIsTriedAgainCountsOnce(t *testing.T) {
	run(t, func(f *fixture) {
		if err := f.state.Letters.Load(f.ctx, &failingLetters{}); err != nil {
			f.Fatal(err)
		}
		f.after(time.Second, func() {
			f.storeErr = errors.New("the disk is full")
			f.checkpointer.Add(Checkpoint{Position: at("a"), Urgent: true, Coverage: eventAt(1), Redelivered: []string{"a"}})
		})
		f.after(10*time.Minute, func() { f.storeErr = nil })
		f.wantSaved("a", "a")
		f.wantCounted(1)
	})
}

func TestRecordsThatMoveNothingAreCountedWithTheNextPosition(t *testing.T) {
	run(t, func(f *fixture) {
		f.after(time.Second, func() {
			f.checkpointer.Add(Checkpoint{Urgent: true, Coverage: eventAt(1), Seen: []storage.Sighting{{At: 1}}})
		})
		f.wantSaved()
		f.after(time.Second, func() { f.checkpointer.Add(Checkpoint{Position: at("a"), Urgent: true, Coverage: eventAt(2)}) })
		f.wantCounted(2)
		if len(f.commits[0].Seen) != 1 {
			f.Error("the count is saved without its id")
		}
	})
}

// A forgetful lease reports at each commit that its server had lost the ids.
type forgetful struct{ *fixture }

func (forgetful) Renew(context.Context) error { return nil }
func (forgetful) Restored() bool              { return true }

func TestEventsThatRepeatAsTheStoreHasLostTheirIDsCountOnce(t *testing.T) {
	run(t, func(f *fixture) {
		f.state.store = forgetful{f}
		for _, minute := range []int{1, 2, 1, 2, 3} {
			if err := f.state.Save(f.ctx, &Checkpoint{Position: at("a"), Coverage: eventAt(minute)}); err != nil {
				f.Fatal(err)
			}
		}
		f.wantCounted(3)
	})
}

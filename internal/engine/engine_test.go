package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/engine/status"
	"http_loader/internal/source"
)

const ms = time.Millisecond

func TestEachOutcomeMovesTheQueueAndTheBackoff(t *testing.T) {
	// Task 0 fails once, and its second attempt at 1s has the outcome. Then whatever is asked next fails once, so
	// the wait after that shows whether the backoff went on (2s, 4s) or started again (1s).
	for name, c := range map[string]struct {
		outcome  source.Outcome
		attempts string
		polls    uint64
	}{
		"advance": {source.Advance, "0@0s 0@1s 1@1s 1@2s 2@2s", 0},
		"wait":    {source.Wait, "0@0s 0@1s 1@1s 1@2s 2@2s", 1},
		"skip":    {source.Skip, "0@0s 0@1s 1@1s 1@3s 2@3s", 0},
		"retry":   {source.Retry, "0@0s 0@1s 0@3s 0@7s 1@7s 2@7s", 0},
		"restart": {source.Restart, "0@0s 0@1s 1@3s 1@7s 2@7s", 0},
		"stop":    {source.Stop, "0@0s 0@1s", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, &planner{tasks: 3, outcomes: []source.Outcome{source.Retry, c.outcome, source.Retry}})
				f.sink.prompt.Store(true)
				advance(time.Minute)
				want(t, "attempts", f.planner.attempts.String(), c.attempts)
				want(t, "polls", f.source.Status().Polls, c.polls)
				want(t, "stopped", f.source.Status().Phase == status.Stopped, c.outcome == source.Stop)
			})
		})
	}
}

func TestAFailureMayAskForItsOwnWait(t *testing.T) {
	for attempts, failure := range map[string]source.Failure{
		"0@0s 0@5s":    {Delay: 5 * time.Second},
		"0@0s 0@1s":    {Delay: 10 * ms},
		"0@0s 0@100ms": {Delay: 100 * ms, Paced: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := start(t, &planner{tasks: 1, outcomes: []source.Outcome{source.Retry}, failure: failure})
			advance(time.Minute)
			want(t, "attempts", f.planner.attempts.String(), attempts)
		})
	}
}

func TestTasksRunSideBySideAndFinishInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &planner{tasks: 3, concurrency: 3, fetch: func(task int) {
			time.Sleep(time.Duration(3-task) * time.Second)
		}})
		advance(3*time.Second - ms)
		want(t, "attempts", f.planner.attempts.String(), "0@0s 1@0s 2@0s")
		want(t, "records before the first task is done", f.sink.records.String(), "")
		advance(time.Second)
		want(t, "records", f.sink.records.String(), "0 1 2")
	})
}

func TestAPositionIsSavedOnlyAfterDelivery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &planner{tasks: 3})
		for _, step := range []struct {
			delivered uint64
			saved     string
		}{{0, ""}, {2, "2"}, {3, "2 3"}} {
			f.sink.delivered.Store(step.delivered)
			advance(time.Minute)
			want(t, "saved positions", f.store.saved.String(), step.saved)
		}
		want(t, "records", f.sink.records.String(), "0 1 2")
	})
}

func TestAStoppedSourceEndsOnceItsRecordsAreDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &planner{tasks: 2, outcomes: []source.Outcome{source.Stop}})
		advance(time.Minute)
		want(t, "ended before delivery", len(f.ended) > 0, false)
		f.sink.delivered.Store(1)
		want(t, "error", <-f.ended, nil)
		want(t, "saved positions", f.store.saved.String(), "1")
	})
}

func TestALossGoesBackToWhatWasDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &planner{tasks: 3})
		advance(time.Second)
		f.sink.delivered.Store(1)
		f.sink.lost.Store(true)
		advance(500 * ms)
		want(t, "saved positions after the loss", f.store.saved.String(), "1")
		want(t, "fault", f.source.Status().Fault, status.OutputFault)

		f.sink.prompt.Store(true)
		advance(time.Minute)
		want(t, "records", f.sink.records.String(), "0 1 2 1 2")
		want(t, "last saved position", strings.HasSuffix(f.store.saved.String(), " 3"), true)
		want(t, "rewinds", f.source.Status().Rewinds, 1)
		want(t, "fault", f.source.Status().Fault, "")
	})
}

func TestAPanicIsContainedAndTheTaskIsDoneAgain(t *testing.T) {
	for _, where := range []string{"Next", "Prepare", "Run", "Finish"} {
		t.Run(where, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, &planner{tasks: 2, panicIn: where})
				advance(time.Minute)
				want(t, "records", f.sink.records.String(), "0 1")
				want(t, "reported", strings.Contains(f.source.Status().LastError, "please report it: panic in "+where), true)
			})
		})
	}
}

func TestAFaultOfTheSinkEndsTheSourceWithItsSecretsMasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("cannot write with " + password)
		f := open(t, &planner{tasks: 1})
		f.sink.broken = broken
		err := f.source.Run(t.Context(), f.sink)
		want(t, "cause kept", errors.Is(err, broken), true)
		want(t, "secret shown", strings.Contains(err.Error(), password), false)
		want(t, "saved positions", f.store.saved.String(), "")
	})
}

func TestAnEditWaitsForDeliveryAndPollingGoesOnFromIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, &planner{tasks: 2})
		advance(time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		want(t, "edit while records are under way", errors.Is(f.source.Reset(ctx), context.DeadlineExceeded), true)
		f.sink.prompt.Store(true)
		want(t, "edit after delivery", f.source.Reset(t.Context()), nil)
		advance(time.Minute)
		want(t, "records", f.sink.records.String(), "0 1 0 1")
	})
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"http_loader/internal/engine/async"
	"http_loader/internal/engine/checkpoint"
	"http_loader/internal/engine/delivery"
	"http_loader/internal/engine/status"
)

// An epoch runs from the saved position until records are lost, the lease is, the state is edited or the source
// ends. Going back is only starting another.
type epoch struct {
	*Source
	outbox       *delivery.Outbox
	out          delivery.Coalescer // writes to outbox
	checkpointer *checkpoint.Checkpointer
	// ending is done once the epoch has been asked to end when its records are delivered.
	ending context.Context

	// live is the lane of the polls, and behind that of re-reads and backfills, which last started an attempt at behindWent.
	live, behind lane
	behindWent   time.Time
	workers      async.Pool
	timer        reusedTimer
}

// runEpoch takes the state, restores the planner from it and polls. It ends restoring once the state can be used.
func (s *Source) runEpoch(ctx context.Context, outbox *delivery.Outbox, restoring *status.Outage) (err error) {
	defer async.Recover(&err)
	run := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ending, end := context.WithCancelCause(ctx)
	defer end(nil)
	interrupt := func() { end(errInterrupted) }
	context.AfterFunc(ending, func() {
		if async.Sleep(ctx, drainTimeout) == nil {
			cancel(errInterrupted)
		}
	})

	if err := s.control.enter(ctx, interrupt); err != nil {
		return err
	}
	defer s.control.leave()
	if err := s.state.Acquire(ending); err != nil {
		return err
	}
	handOver := interrupt
	if s.options.Once {
		handOver = nil
	}
	defer s.state.KeepLease(ctx, handOver, cancel)()
	defer s.awaitTokenRefresh(run)
	if err := s.state.Restore(ctx, s.planner); err != nil {
		return err
	}
	restoring.End("the state can be used")
	if err := outbox.Open(ctx, cancel); err != nil {
		return err
	}
	defer outbox.Close()
	e := &epoch{Source: s, outbox: outbox, ending: ending, workers: make(async.Pool)}
	e.live = lane{planner: s.planner, outage: s.tracker.NewOutage(status.Requesting, status.BadResponse)}
	e.behind = lane{planner: s.behindPlanner, outage: s.tracker.NewOutage(status.Rereading, status.BadResponse), finished: s.behindPlanner == nil}
	e.behindWent = time.Now()
	e.out = delivery.Coalescer{Sink: outbox, Tracker: s.tracker, Disabled: s.options.PageByPage || s.options.Watch != nil}
	return e.poll(ctx, cancel)
}

// awaitTokenRefresh keeps the lease until a refresh token that is being replaced is saved: the next node could not
// sign in without it.
func (s *Source) awaitTokenRefresh(ctx context.Context) {
	if s.client != nil && s.state.Clustered() {
		patient, cancel := async.WithGrace(ctx, checkpoint.ShutdownGrace)
		defer cancel()
		s.client.Settle(patient)
	}
}

// poll runs the loop, and however it ends saves what has been delivered.
func (e *epoch) poll(ctx context.Context, cancel context.CancelCauseFunc) (err error) {
	e.checkpointer = e.state.StartCheckpointer(ctx, cancel, e.outbox.Delivered, e.checkNow)
	defer func() {
		cancel(err)
		e.discardCalls()
		if saveErr := e.checkpointer.Wait(); err == nil {
			err = saveErr
		}
		e.tracker.Update(func(st *status.Status) { st.InFlight, st.Undelivered, st.Reading = 0, 0, "" })
	}()
	defer async.Recover(&err)
	err = e.loop(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, failed := errors.AsType[delivery.SinkError](err); failed {
		return err
	}
	// What was emitted before an interruption, or before a single poll failed, still counts.
	if err := e.out.Flush(ctx); err != nil {
		return err
	}
	return cmp.Or(e.checkpointer.Drain(ctx), err)
}

// discardCalls waits for the attempts under way, which have been cancelled.
func (e *epoch) discardCalls() {
	for _, queued := range slices.Concat(e.live.queue, e.behind.queue) {
		if queued.done != nil {
			(<-queued.done).reply.Page.Records.Close()
		}
	}
}

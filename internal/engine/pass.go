package engine

import (
	"context"
	"errors"
	"time"

	"http_loader/storage"
)

// A pass runs from the saved position until records are lost, the lease is, or the source ends. Going
// back is only starting another.
type pass struct {
	*Source
	sink   *outbox
	keeper *keeper
	// ending is done once the pass has been asked to end when its records are delivered.
	ending context.Context

	failures *trouble
	queue    []*flight // in the order of planning
	crew     crew
	out      grouper
	// No attempt starts before notUntil. Even a hurry leaves the part up to askedUntil, which the server
	// asked for.
	notUntil, askedUntil time.Time
	wake                 time.Time // when to launch again
	alarm                alarm
}

func (s *Source) pass(ctx context.Context, sink *outbox, passes *trouble) (err error) {
	defer contain(&err)
	run := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ending, end := context.WithCancelCause(ctx)
	defer end(nil)
	interrupt := func() { end(errInterrupted) }
	context.AfterFunc(ending, func() {
		if sleep(ctx, windDown) == nil {
			cancel(errInterrupted)
		}
	})

	if err := s.control.enter(ctx, interrupt); err != nil {
		return err
	}
	defer s.control.leave()
	if err := s.hold(ending); err != nil {
		return err
	}
	handOver := interrupt
	if s.once {
		handOver = nil
	}
	defer s.state.keepLease(ctx, handOver, cancel)()
	defer s.settle(run)
	if err := s.state.restore(ctx, s.planner); err != nil {
		return err
	}
	passes.over("the state can be used")
	if err := sink.open(ctx, cancel); err != nil {
		return err
	}
	defer sink.close()
	p := &pass{Source: s, sink: sink, ending: ending, failures: s.newTrouble(requesting)}
	p.crew, p.out = make(crew), grouper{sink: sink, stats: &s.stats, on: s.grouped}
	return p.play(ctx, cancel)
}

// settle keeps the lease until a refresh token that is being replaced is saved: the next node could not
// sign in without it.
func (s *Source) settle(ctx context.Context) {
	if s.client != nil && s.state.member != nil {
		patient, cancel := WithGrace(ctx, lastSave)
		defer cancel()
		s.client.Settle(patient)
	}
}

// hold gets hold of the store.
func (s *Source) hold(ctx context.Context) error {
	if s.state.member != nil && !s.once {
		return s.state.await(ctx, s.newTrouble(leasing))
	}
	err := s.state.open(ctx)
	if errors.Is(err, storage.ErrInUse) && s.state.keeping == ReadOnly {
		return s.state.doWithout(ctx)
	}
	return err
}

// play runs the pass, and however it ends saves what has been delivered.
func (p *pass) play(ctx context.Context, cancel context.CancelCauseFunc) (err error) {
	p.keeper = startKeeper(ctx, cancel, p.Source, p.sink)
	defer func() {
		cancel(err)
		p.land()
		if saveErr := p.keeper.wait(); err == nil {
			err = saveErr
		}
		p.stats.update(func(status *Status) { status.InFlight, status.Undelivered, status.Reading = 0, 0, "" })
	}()
	defer contain(&err)
	if err = p.run(ctx); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, failed := errors.AsType[sinkError](err); failed {
		return err
	}
	// What was emitted before an interruption, or before a single poll failed, still counts.
	if drainErr := p.drain(ctx); drainErr != nil {
		return drainErr
	}
	return err
}

// land waits for the attempts under way, which have been cancelled.
func (p *pass) land() {
	for _, f := range p.queue {
		if f.outcome != nil {
			(<-f.outcome).reply.Page.Records.Close()
		}
	}
}

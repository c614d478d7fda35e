package poll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/paging"
)

// A pass runs from the saved position until records are lost or the source ends. Going back is only
// starting another.
type pass struct {
	*Source
	sink   Sink
	keeper *keeper
	// losses is the run of passes that have ended badly. While probing, one page at a time is offered
	// to the sink, until one gets through.
	losses  *trouble
	probing bool

	failures *trouble
	queue    []*flight // in the order of planning
	notUntil time.Time // the end of a backoff
	wake     time.Time // when the planner wants to be asked again
	writes   uint64
}

// A flight is a unit and the attempt at it that is under way, if any.
type flight struct {
	unit  paging.Unit
	reply chan *paging.Reply
}

func (s *Source) pass(ctx context.Context, sink Sink, probe bool, losses *trouble) (err error) {
	defer contain(&err)
	if err := s.state.restore(ctx, s.planner); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	p := &pass{Source: s, sink: sink, losses: losses, probing: probe, failures: newTrouble(s.log)}
	p.keeper = startKeeper(ctx, cancel, s, sink)
	defer func() {
		cancel(err)
		p.land()
		if saveErr := p.keeper.wait(); err == nil {
			err = saveErr
		}
	}()
	if err = p.run(ctx); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, failed := errors.AsType[sinkError](err); failed {
		return err
	}
	// What was emitted before a single poll failed still counts.
	return errors.Join(p.keeper.drain(ctx), err)
}

// land waits for the attempts under way, which have been cancelled.
func (p *pass) land() {
	for _, f := range p.queue {
		if f.reply != nil {
			(<-f.reply).Page.Records.Close()
		}
	}
}

func (p *pass) run(ctx context.Context) error {
	for {
		if err := p.launch(ctx); errors.Is(err, paging.ErrNotDue) {
			p.log.Info(fmt.Sprintf("%v before %s", err, p.wake.Format(time.RFC3339)))
			return nil
		} else if err != nil {
			if err := p.fail(paging.Step{Err: err}); err != nil {
				return err
			}
		}
		reply, err := p.await(ctx)
		if err != nil {
			return err
		}
		if reply != nil {
			if done, err := p.finish(ctx, reply); done || err != nil {
				return err
			}
		}
	}
}

// launch starts every attempt that may start now.
func (p *pass) launch(ctx context.Context) error {
	if p.wake = p.notUntil; time.Now().Before(p.notUntil) {
		return nil
	}
	p.wake = time.Time{}
	for i := 0; ; i++ {
		if i == len(p.queue) {
			unit, wake, err := p.planner.Next(ctx)
			if p.wake = wake; unit == nil {
				return err
			}
			p.queue = append(p.queue, &flight{unit: unit})
		}
		if f := p.queue[i]; f.reply == nil {
			request, reader, err := f.unit.Request(ctx)
			if err != nil {
				return err
			}
			reply := make(chan *paging.Reply, 1)
			f.reply = reply
			go func() { reply <- p.fetch(ctx, request, reader) }()
		}
	}
}

// await returns the reply to the oldest unit, or nil when it is time to launch again.
func (p *pass) await(ctx context.Context) (*paging.Reply, error) {
	var head <-chan *paging.Reply
	if len(p.queue) > 0 {
		head = p.queue[0].reply
	}
	var due <-chan time.Time
	if !p.wake.IsZero() {
		due = time.After(time.Until(p.wake))
	}
	select {
	case reply := <-head:
		p.queue[0].reply = nil
		return reply, nil
	case <-due:
		return nil, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// finish hands the oldest unit its reply and carries out the step that follows.
func (p *pass) finish(ctx context.Context, reply *paging.Reply) (done bool, err error) {
	defer func() { reply.Page.Records.Close() }()
	if err := errors.Join(fromSink(p.sink.Ready(ctx)), p.keeper.ready(ctx), context.Cause(ctx)); err != nil {
		return true, err
	}
	step := p.queue[0].unit.Finish(ctx, reply)
	defer step.Records.Close()
	if ctx.Err() != nil {
		return true, context.Cause(ctx) // the step may be the work of a template that was cut short
	}
	var position paging.Position
	if step.Moved {
		position = p.planner.Position()
	}
	if step.Throttled {
		p.client.Throttle(reply.Status, reply.Header)
	}
	if step.Err == nil || step.GivenUp {
		p.queue = p.queue[1:]
	}
	if step.Err == nil {
		if step.Moved {
			p.failures.over("requests succeed")
		}
		done = step.Stop || p.once && step.PollDone
		if !done && !p.probing {
			// The next page is fetched while this one is emitted. A fault is met again after that.
			_ = p.launch(ctx)
		}
	}
	if err := p.emit(ctx, step, position); err != nil {
		return true, err
	}
	if step.Stop {
		p.log.Info("the stop template is true: nothing more will be asked")
	}
	if step.Err != nil {
		return false, p.fail(step)
	}
	return done, nil
}

// fail starts the backoff, or ends a single poll.
func (p *pass) fail(step paging.Step) error {
	if p.once && !step.Retry {
		return step.Err
	}
	p.notUntil = time.Now().Add(p.failures.failed(step.Err, step.Wait))
	p.wake = p.notUntil
	return nil
}

// emit writes a step's records, and has the position that follows them saved once they are delivered.
func (p *pass) emit(ctx context.Context, step paging.Step, position paging.Position) error {
	err := step.Records.Each(func(data []byte, count int) error {
		p.writes++
		return fromSink(p.sink.Write(ctx, data, count))
	})
	if err != nil {
		return err
	}
	if position != nil || step.Records.Len() > 0 {
		p.state.unsaved.add(step.Seen)
		p.keeper.add(mark{
			writes: p.writes, position: position, urgent: step.Records.Len() > 0,
			seen: step.Seen, forgetBefore: step.ForgetBefore,
		})
	}
	if p.probing && step.Records.Len() > 0 {
		if err := p.keeper.drain(ctx); err != nil {
			return fmt.Errorf("trying one page: %w", err)
		}
		p.probing = false
		p.losses.over("records are delivered")
	}
	return nil
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/source"
)

// A flight is a task and the attempt at it that is under way, if any.
type flight struct {
	task    source.Task
	outcome chan outcome
}

// run is the loop. Tasks are fetched side by side, and finish in the order in which they were planned.
func (p *pass) run(ctx context.Context) error {
	for {
		err := p.launch(ctx)
		if errors.Is(err, source.ErrNotDue) {
			p.log.Info(fmt.Sprintf("%v before %s", err, p.wake.Format(time.RFC3339)))
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx) // a template that was cut short is no failure
		}
		if err != nil {
			if err := p.fail(source.Failure{Err: err}, nil); err != nil {
				return err
			}
		}
		o, err := p.await(ctx)
		if err != nil {
			return err
		}
		if o.reply != nil {
			if done, err := p.finish(ctx, o); done || err != nil {
				return err
			}
		}
	}
}

// launch starts every attempt that may start now.
func (p *pass) launch(ctx context.Context) error {
	paused, hurried := p.control.orders()
	if hurried {
		p.notUntil = p.askedUntil
		p.planner.Hurry()
	}
	p.wake = time.Time{}
	if paused || p.ending.Err() != nil {
		return nil
	}
	if time.Now().Before(p.notUntil) {
		p.wake = p.notUntil
		return nil
	}
	for i := 0; ; i++ {
		if i == len(p.queue) {
			task, wake, err := p.planner.Next(ctx)
			if p.wake = wake; task == nil {
				return err
			}
			p.queue = append(p.queue, &flight{task: task})
		}
		if f := p.queue[i]; f.outcome == nil {
			work, err := p.prepare(ctx, f.task)
			if err != nil {
				return err
			}
			done := make(chan outcome, 1)
			f.outcome = done
			p.crew.run(ctx, func() { done <- work() })
		}
	}
}

// await returns the outcome for the oldest task, or none when it is time to launch again.
func (p *pass) await(ctx context.Context) (outcome, error) {
	var head <-chan outcome
	if len(p.queue) > 0 {
		head = p.queue[0].outcome
	}
	if err := p.flushIfDue(ctx, head == nil); err != nil {
		return outcome{}, err
	}
	wake := p.wake
	if flushAt := p.out.due(); wake.IsZero() || !flushAt.IsZero() && flushAt.Before(wake) {
		wake = flushAt
	}
	var due <-chan time.Time
	if !wake.IsZero() {
		due = p.alarm.at(wake)
	}
	p.stats.update(func(status *Status) {
		status.Phase, status.NextPoll, status.InFlight = Fetching, time.Time{}, len(p.queue)
		if head == nil {
			status.Phase, status.NextPoll, status.Reading = Waiting, p.wake, ""
		}
	})
	select {
	case o := <-head:
		p.queue[0].outcome = nil
		return o, nil
	case <-due:
	case <-p.control.news:
	case <-p.ending.Done():
		return outcome{}, context.Cause(p.ending)
	}
	return outcome{}, nil
}

// flushIfDue writes the records that wait for more, when their time is up or no more will come by then.
func (p *pass) flushIfDue(ctx context.Context, idle bool) error {
	switch {
	case idle && (p.wake.IsZero() || time.Until(p.wake) > groupTime):
		return p.out.rest(ctx)
	case time.Now().Before(p.out.due()):
		return nil
	}
	return p.out.flush(ctx)
}

// drain waits until all that has been emitted is delivered, and its position saved.
func (p *pass) drain(ctx context.Context) error {
	if err := p.out.flush(ctx); err != nil {
		return err
	}
	return p.keeper.drain(ctx)
}

// finish hands the oldest task its reply and carries out the step that follows.
func (p *pass) finish(ctx context.Context, o outcome) (done bool, err error) {
	defer func() { o.reply.Page.Records.Close() }()
	p.stats.setPhase(Blocked)
	if err := errors.Join(fromSink(p.sink.Ready(ctx)), p.keeper.ready(ctx), context.Cause(ctx)); err != nil {
		return true, err
	}
	p.stats.setPhase(Fetching)
	step := p.queue[0].task.Finish(ctx, o.reply)
	defer step.Records.Close()
	if ctx.Err() != nil {
		return true, context.Cause(ctx) // the step may be the work of a template that was cut short
	}
	p.conclude(o.exchange, o.reply, step)
	var position source.Position
	if step.Moved {
		position = p.planner.Position()
	}
	if step.Outcome != source.Retry {
		p.queue = p.queue[1:]
	}
	if step.Outcome.Succeeded() {
		p.failures.over("requests succeed")
	}
	if step.Outcome == source.Wait {
		p.stats.update(func(status *Status) { status.Polls++ })
	}
	done = step.Outcome == source.Stop || p.once && step.Outcome == source.Wait
	if !done && !step.Outcome.Failed() {
		// The next page is fetched while this one is emitted. A fault is met again after that.
		_ = p.launch(ctx)
	}
	if err := p.emit(ctx, step, position); err != nil {
		return true, err
	}
	if step.Outcome == source.Stop {
		p.log.Info("the stop template is true: nothing more will be asked")
	}
	if step.Outcome.Failed() {
		return false, p.fail(step.Failure, o.reply)
	}
	return done, nil
}

// fail starts the backoff, or ends a single poll. The reply is nil if there was no attempt.
func (p *pass) fail(f source.Failure, reply *source.Reply) error {
	if f.Throttled {
		p.client.Throttle(reply.Header)
	}
	p.failures.fault = faultOf(f, reply)
	if p.failures.fault == Forbidden && p.config.Permission != "" {
		f.Err = fmt.Errorf("%w; the credential needs %s", f.Err, p.config.Permission)
	}
	if p.once && !f.Transient {
		return f.Err
	}
	p.stats.update(func(status *Status) { status.Retries++ })
	now := time.Now()
	p.notUntil, p.askedUntil = now.Add(p.failures.failed(f.Err, f.Delay)), now
	if f.Paced {
		p.notUntil = now.Add(f.Delay)
	}
	if reply != nil {
		p.askedUntil = now.Add(askedWait(reply))
	}
	p.wake = p.notUntil
	return nil
}

// emit writes a step's records, and has the position that follows them saved once they are delivered.
func (p *pass) emit(ctx context.Context, step source.Step, position source.Position) error {
	err := step.Records.Each(func(data []byte, count int) error { return p.out.write(ctx, data, count) })
	if err != nil {
		return err
	}
	if position != nil || step.Records.Len() > 0 {
		p.state.unsaved.add(step.Seen)
		p.keeper.add(mark{
			writes: p.out.writes, position: position, urgent: step.Records.Len() > 0 || len(step.Redelivered) > 0,
			seen: step.Seen, forgetBefore: step.ForgetBefore, redelivered: step.Redelivered,
		})
	}
	return nil
}

// An alarm is a timer that is left as it is while its time stays the same.
type alarm struct {
	time time.Time
	ring <-chan time.Time
}

func (a *alarm) at(t time.Time) <-chan time.Time {
	if left := time.Until(t); !t.Equal(a.time) || left <= 0 { // it may have rung already
		a.time, a.ring = t, time.After(left)
	}
	return a.ring
}

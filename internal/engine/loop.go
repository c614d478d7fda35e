package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/engine/checkpoint"
	"http_loader/internal/engine/delivery"
	"http_loader/internal/engine/status"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/source"
)

// A queuedTask is a task that has been planned and has not finished.
type queuedTask struct {
	task source.Task
	done <-chan *call // nil unless an attempt is under way
}

// loop fetches tasks side by side, and finishes them in the order in which they were planned.
func (e *epoch) loop(ctx context.Context) error {
	for {
		err := e.launch(ctx)
		if errors.Is(err, source.ErrNotDue) {
			e.log.Info(fmt.Sprintf("%v before %s", err, e.wake.Format(time.RFC3339)))
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx) // a template that was cut short is no failure
		}
		if err != nil {
			if err := e.fail(source.Failure{Err: err}, nil); err != nil {
				return err
			}
		}
		c, err := e.await(ctx)
		if err != nil {
			return err
		}
		if c != nil {
			if done, err := e.finish(ctx, c); done || err != nil {
				return err
			}
		}
	}
}

// launch starts every attempt that may start now.
func (e *epoch) launch(ctx context.Context) error {
	paused, hurried := e.control.commands()
	if hurried {
		e.backoffUntil = e.askedUntil
		e.planner.Hurry()
	}
	e.wake = time.Time{}
	if paused || e.ending.Err() != nil {
		return nil
	}
	if time.Now().Before(e.backoffUntil) {
		e.wake = e.backoffUntil
		return nil
	}
	for i := 0; ; i++ {
		if i == len(e.queue) {
			task, wake, err := e.planner.Next(ctx)
			e.wake = wake
			if task == nil {
				return err
			}
			e.queue = append(e.queue, queuedTask{task: task})
		}
		if e.queue[i].done == nil {
			done, err := e.start(ctx, e.queue[i].task)
			if err != nil {
				return err
			}
			e.queue[i].done = done
		}
	}
}

// await returns the call of the oldest task once it has its reply, or nil when it is time to launch again.
func (e *epoch) await(ctx context.Context) (*call, error) {
	var head <-chan *call
	if len(e.queue) > 0 {
		head = e.queue[0].done
	}
	if err := e.flushIfDue(ctx, head == nil); err != nil {
		return nil, err
	}
	wake := source.Sooner(e.wake, e.out.Due())
	var due <-chan time.Time
	if !wake.IsZero() {
		due = e.timer.at(wake)
	}
	e.tracker.Update(func(st *status.Status) {
		st.Phase, st.NextPoll, st.InFlight = status.Fetching, time.Time{}, len(e.queue)
		if head == nil {
			st.Phase, st.NextPoll, st.Reading = status.Waiting, e.wake, ""
		}
	})
	select {
	case c := <-head:
		e.queue[0].done = nil
		return c, nil
	case <-due:
	case <-e.control.wake:
	case <-e.ending.Done():
		return nil, context.Cause(e.ending)
	}
	return nil, nil
}

// flushIfDue writes the records that wait for more, when their time is up or no more will come by then.
func (e *epoch) flushIfDue(ctx context.Context, idle bool) error {
	switch {
	case idle && (e.wake.IsZero() || time.Until(e.wake) > delivery.CoalesceTime):
		return e.out.Release(ctx)
	case time.Now().Before(e.out.Due()):
		return nil
	}
	return e.out.Flush(ctx)
}

// finish hands the oldest task its reply and carries out the step that follows.
func (e *epoch) finish(ctx context.Context, c *call) (done bool, err error) {
	defer func() { c.reply.Page.Records.Close() }()
	e.tracker.SetPhase(status.Blocked)
	if err := errors.Join(e.outbox.Ready(ctx), e.checkpointer.Ready(ctx), context.Cause(ctx)); err != nil {
		return true, err
	}
	e.tracker.SetPhase(status.Fetching)
	step := e.queue[0].task.Finish(ctx, &c.reply)
	defer step.Records.Close()
	if ctx.Err() != nil {
		return true, context.Cause(ctx) // the step may be the work of a template that was cut short
	}
	e.reportResult(c, step)
	e.tracker.Finish(&c.Trace, &c.reply, step, e.planner.Watermark())
	if e.options.Watch != nil {
		e.options.Watch(c.Masked(e.secrets))
	}
	var position source.Position
	if step.Moved {
		position = e.planner.Position()
	}
	if step.Outcome != source.Retry {
		e.queue = e.queue[1:]
	}
	if step.Outcome.Succeeded() {
		e.outage.End("requests succeed")
	}
	if step.Outcome == source.Wait {
		e.tracker.Update(func(st *status.Status) { st.Polls++ })
	}
	done = step.Outcome == source.Stop || e.options.Once && step.Outcome == source.Wait
	if !done && !step.Outcome.Failed() {
		// The next page is fetched while this one is emitted. The next launch meets an error again.
		_ = e.launch(ctx)
	}
	if err := e.emit(ctx, step, position); err != nil {
		return true, err
	}
	if step.Outcome == source.Stop {
		e.log.Info("the stop template is true: nothing more will be asked")
	}
	if step.Outcome.Failed() {
		return false, e.fail(step.Failure, &c.reply)
	}
	return done, nil
}

// fail starts the backoff, or ends a single poll. The reply is nil if there was no attempt.
func (e *epoch) fail(f source.Failure, reply *source.Reply) error {
	if errors.Is(f.Err, source.ErrNotYet) {
		e.log.Debug(f.Err.Error())
		e.backoffUntil = time.Now().Add(f.Delay)
		e.askedUntil, e.wake = e.backoffUntil, e.backoffUntil
		return nil
	}
	if f.Login && e.client != nil {
		e.client.SignInAgain()
	}
	if f.Throttled {
		e.client.Throttle(reply.Header)
	}
	e.outage.Fault = status.FaultOf(f, reply)
	if e.outage.Fault == status.Forbidden && e.options.Config.Permission != "" {
		f.Err = fmt.Errorf("%w; the credential needs %s", f.Err, e.options.Config.Permission)
	}
	if e.options.Once && !f.Transient {
		return f.Err
	}
	e.tracker.Update(func(st *status.Status) { st.Retries++ })
	now := time.Now()
	e.backoffUntil, e.askedUntil = now.Add(e.outage.Failed(f.Err, f.Delay)), now
	if f.Paced {
		e.backoffUntil = now.Add(f.Delay)
	}
	if reply != nil {
		e.askedUntil = now.Add(max(httpclient.AskedWait(reply.Err), ratelimit.ServerWait(reply.Status, reply.Header, reply.ReceivedAt)))
	}
	e.wake = e.backoffUntil
	return nil
}

// emit writes a step's records, and has the position that follows them saved once they are delivered.
func (e *epoch) emit(ctx context.Context, step source.Step, position source.Position) error {
	err := step.Records.Each(func(data []byte, count int) error { return e.out.Write(ctx, data, count) })
	if err != nil {
		return err
	}
	if position != nil || step.Records.Len() > 0 {
		e.checkpointer.Add(checkpoint.Checkpoint{
			Writes: e.out.Writes(), Position: position, Urgent: step.Records.Len() > 0 || len(step.Redelivered) > 0,
			Seen: step.Seen, ForgetBefore: step.ForgetBefore, Redelivered: step.Redelivered,
		})
	}
	return nil
}

// A reusedTimer is set anew only when its time changes, as the loop asks for it at every page.
type reusedTimer struct {
	time  time.Time
	fired <-chan time.Time
}

func (r *reusedTimer) at(t time.Time) <-chan time.Time {
	if left := time.Until(t); !t.Equal(r.time) || left <= 0 { // it may have fired already
		r.time, r.fired = t, time.After(left)
	}
	return r.fired
}

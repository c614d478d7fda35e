package paging

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
)

// templates is the planner for which the user's templates decide everything. Each request follows
// from the one before, so it is its own one unit.
type templates struct {
	core
	planned bool
	attempt *attempt
	pacer   pacer
	// previous is the last request that moved the position.
	previous *httpclient.Request
	// midPoll says that the next request is for a further page of the same poll.
	midPoll bool
}

// pageGap is the longest pull_interval that is taken for a pause between pages, not between polls.
const pageGap = time.Second

func (t *templates) Restore(position []byte) error {
	var m memory
	if position != nil {
		if err := json.Unmarshal(position, &m); err != nil {
			return err
		}
	}
	t.planned, t.attempt, t.midPoll = false, nil, false
	return t.restore(m)
}

func (t *templates) Position() Position {
	m := t.memory
	return func() ([]byte, error) { return json.Marshal(m) }
}

func (t *templates) Watermark() time.Time { return time.Time{} }

func (t *templates) Next(ctx context.Context) (Unit, time.Time, error) {
	switch err := t.wait(ctx); {
	case err != nil || t.planned:
		return nil, time.Time{}, err
	case time.Now().Before(t.due) && t.midPoll:
		return nil, t.due, nil
	case time.Now().Before(t.due):
		return t.notDue()
	}
	t.planned = true
	return t, time.Time{}, nil
}

func (t *templates) Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error) {
	if t.attempt == nil {
		s := t.scope
		request, err := s.request(ctx, t.Source, mainRequest(t.Source), nil)
		if err != nil {
			return nil, nil, err
		}
		t.attempt = &attempt{request: request, scope: s}
	}
	return t.attempt.request, t.reader, nil
}

func (t *templates) Finish(ctx context.Context, reply *Reply) Step {
	a := t.attempt
	v := t.judge(ctx, a, reply, t.Source.Skip)
	if v.Why = whyAgain; v.Retry {
		return v.Step
	}
	t.attempt = nil
	// Templates see an error response, but not a body that was meant to be good and is not.
	errorResponse := reply.Status >= http.StatusBadRequest
	passes := v.Err == nil || v.action == skipAction && reply.Err == nil ||
		v.action == noAction && refused(reply) && t.Source.OnError == config.Advance
	if !passes && !errorResponse {
		v.Wait = max(v.Wait, t.fixedInterval)
		return t.hold(v, reply)
	}

	if errorResponse {
		v.skipped = v.seen.truth(ctx, "skip", t.Source.Skip)
	}
	if !v.skipped && (v.Err == nil || errorResponse) {
		v.Records = t.records(ctx, &v.seen, reply)
	}
	if v.Err == nil || t.Source.Stop != nil && t.Source.Stop.Reads().Status {
		v.Stop = v.seen.truth(ctx, "stop", t.Source.Stop)
	}
	interval := t.interval(ctx, &v.seen)
	var stored *exchange
	if passes {
		stored = t.archivist.store(ctx, &v.seen, reply)
	}
	if v.Err == nil && v.Records.Len() == 0 && !v.Stop {
		t.rehearse(ctx, &v.seen)
	}
	switch {
	case v.seen.err != nil:
		return v.abandon(templateFault(a, v.Err, v.seen.err))
	case !passes:
		t.postpone(&v, interval)
		return t.hold(v, reply)
	}
	return t.advance(ctx, a, v, stored, interval)
}

// rehearse fails a response from which no request can be rendered. As the position, one passing
// {"busy": true} would end the source for good. With records in it, it is as good as it will get.
func (t *templates) rehearse(ctx context.Context, seen *scope) {
	if reads := t.archivist.reads; seen.err == nil && (reads.Body != nil || reads.ResponseHeader) {
		next := *seen
		next.data.Index++
		if _, err := next.request(ctx, t.Source, mainRequest(t.Source), nil); err != nil {
			seen.err = fmt.Errorf("no request can follow this response: %w", err)
		}
	}
}

// templateFault is the error for a template that failed on a response, which may be an error itself.
func templateFault(a *attempt, status, fault error) error {
	if status != nil {
		return fmt.Errorf("%w; and on that response: %w", status, fault)
	}
	return a.explain(fault)
}

// advance makes an exchange the position.
func (t *templates) advance(ctx context.Context, a *attempt, v verdict, stored *exchange, interval time.Duration) Step {
	step := Step{Records: v.Records, Moved: true, Stop: v.Stop, Why: whyTemplates}
	if v.Stop {
		step.Why = whyStop
	}
	empty := v.Records.Len() == 0
	if err := t.dedupe(ctx, &step); err != nil {
		return v.abandon(err)
	}
	t.review(v.Records.Tally(), "")
	paging := !a.same(t.previous)
	switch {
	case v.action == skipAction:
		t.Lost("error_action skips a response: " + v.Err.Error())
	case v.Err != nil && !v.Stop && (!paging || t.Once): // the templates have no other idea, or get no other turn
		step.Err, step.GivenUp = v.Err, true
	case v.Err != nil:
		t.warn("advance", v.Err.Error()+"; the templates decide what to ask next")
	}
	t.remember(v.seen, stored, v.Err == nil || v.action == skipAction)
	t.midPoll = !empty && paging && v.Err == nil && t.leadsOn(ctx, a, interval)
	step.PollDone = !t.midPoll
	t.rest(interval)
	t.due = later(t.due, time.Now().Add(t.pacer.gap(t.Log, paging && empty, interval)))
	t.previous, t.planned = a.request, false
	return step
}

// leadsOn reports whether a further page follows one with records. A constant interval says nothing of
// that, unless stop is there to name the last.
func (t *templates) leadsOn(ctx context.Context, a *attempt, interval time.Duration) bool {
	if interval > pageGap || t.fixedInterval > 0 && t.Source.Stop == nil {
		return false
	}
	if !t.Once {
		return true
	}
	trial := t.scope // a single poll must not end in the same page twice
	next, err := trial.request(ctx, t.Source, mainRequest(t.Source), nil)
	return err != nil || !a.same(next)
}

// hold keeps the position after a failure, unless the config says to forget the last exchange.
func (t *templates) hold(v verdict, reply *Reply) Step {
	switch {
	case v.Stop:
		t.stopAt(&v)
	case v.resets(reply, t.Source.OnError) && t.memory.Last != nil:
		t.Lost("possible gap: the server refused the request that follows from the last response, " +
			"so that response is forgotten, and events after it may be missed")
		t.memory.Last, v.Moved, v.Why = nil, true, whyForgotten
		_ = t.scope.recall(nil) // fails only for an exchange
	case v.action != noAction || !refused(reply):
	case t.memory.Last != nil:
		v.Err = fmt.Errorf("%w; if the server no longer knows this position, set on_error to reset, "+
			"or to advance and let the templates read .Response.StatusCode", v.Err)
	default:
		v.Err = fmt.Errorf("%w; check url, method and body", v.Err)
	}
	return v.Step
}

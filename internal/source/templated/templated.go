// Package templated is the kind of source whose templates decide everything, as in Calyptia's configs.
package templated

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/source"
)

// Kind takes any source with a URL, so it comes last in the list. It has no keys of its own.
type Kind struct{}

// Keys implements source.Kind.
func (Kind) Keys(*source.Config) []config.Group { return nil }

// Rules implements source.Kind.
func (Kind) Rules(*config.Parser, *source.Config) []config.Rule { return nil }

// Claim implements source.Kind.
func (Kind) Claim(p *config.Parser, c *source.Config) (bool, error) {
	if c.OnError == "" && source.ReadsOf(c.Method, c.URL, c.Header, c.Body).Status {
		c.OnError = source.OnErrorAdvance
	}
	if slices.ContainsFunc(source.RecordKeys, p.Has) || p.Has("envelope") {
		return true, c.UseRecords(p)
	}
	return true, nil
}

// NewPlanner implements source.Kind.
func (Kind) NewPlanner(o source.Options) source.Planner {
	return &planner{Core: source.NewCore(o, decode.Reader{})}
}

// A planner is its own one task, as each request follows from the one before.
type planner struct {
	source.Core
	planned bool
	attempt source.Attempt
	trail   source.Trail
	// previous is the last request that moved the position.
	previous *httpclient.Request
	// midPoll says that the next request is for a further page of the same poll.
	midPoll bool
	// inRun says that it follows a page with events at once, and so may be of the same run of pages.
	inRun bool
}

// pageGap is the longest pull_interval that is taken for a pause between pages, not between polls.
const pageGap = time.Second

func (p *planner) Restore(position []byte) error {
	var m source.Memory
	if err := source.Unmarshal(position, &m); err != nil {
		return err
	}
	p.planned, p.attempt, p.midPoll = false, source.Attempt{}, false
	if err := p.Recall(m); err != nil {
		return err
	}
	edited := p.Edited()
	if edited && p.ForgetEdited() {
		p.LogEdit("its first request")
		p.trail.Versions, p.inRun = source.Versions{Unknown: true}, true
	}
	return nil
}

func (p *planner) Position() source.Position {
	m := p.Memory
	return func() ([]byte, error) { return json.Marshal(m) }
}

func (p *planner) Next(ctx context.Context) (source.Task, time.Time, error) {
	switch err := p.Start(ctx); {
	case err != nil || p.planned:
		return nil, time.Time{}, err
	case time.Now().Before(p.Due) && p.midPoll:
		return nil, p.Due, nil
	case time.Now().Before(p.Due):
		return p.NotDue()
	}
	p.planned = true
	return p, time.Time{}, nil
}

func (p *planner) Prepare(ctx context.Context) (_ source.Fetch, err error) {
	if p.attempt.Request == nil {
		p.attempt, err = p.Scope.NewAttempt(ctx, p.Config)
	}
	return p.attempt.Fetch(p.Reader), err
}

func (p *planner) Finish(ctx context.Context, reply *source.Reply) source.Step {
	return p.Core.Finish(ctx, &p.attempt, reply, p)
}

// Expect implements source.Pager.
func (p *planner) Expect(ctx context.Context, r *source.Response) source.Expectation {
	return source.Expectation{Handled: p.TemplatesHandle(ctx, r)}
}

// Failed lets the templates see an error response, but not a body that was meant to be good and is not. Where
// the config says so, the failure becomes the position as a good response does.
func (p *planner) Failed(ctx context.Context, r *source.Response) source.Step {
	if r.Action == source.EmptyAction {
		return p.nothing(ctx, r)
	}
	passes := r.Action == source.SkipAction && r.Reply.Err == nil || r.Refused() && p.Config.OnError == source.OnErrorAdvance
	if !passes && !r.Reply.IsError() {
		r.Delay = max(r.Delay, p.FixedInterval)
		return p.hold(r)
	}
	p.Read(ctx, r)
	switch {
	case passes:
		return p.Accept(ctx, r, p)
	case r.Scope.Err != nil:
		return r.Abandon(r.Scope.Err)
	}
	p.Postpone(r, r.Interval)
	return p.hold(r)
}

// nothing takes a failure for a page without events. The last good response stays if the next request is taken from it.
func (p *planner) nothing(ctx context.Context, r *source.Response) source.Step {
	r.AsEmpty()
	if p.Reads.Body == nil && !p.Reads.ResponseHeader {
		p.Read(ctx, r)
		return p.Accept(ctx, r, p)
	}
	p.Rest(p.Interval(ctx, &r.Scope))
	p.planned, p.midPoll = false, false
	return source.Step{Outcome: source.Wait, Why: source.WhyNothing}
}

// hold keeps the position after a failure, unless the config says to forget the last exchange.
func (p *planner) hold(r *source.Response) source.Step {
	switch {
	case r.Stop:
		return p.StopAt(r)
	case r.Resets(p.Config.OnError) && p.Memory.Last != nil:
		return p.forget(r)
	case !r.Refused():
	case p.Memory.Last != nil:
		r.Advise("if the server no longer knows this position, set on_error to reset, " +
			"or to advance and let the templates read .Response.StatusCode")
	default:
		r.Advise("check url, method and body")
	}
	r.SuggestEmpty()
	return r.Retry()
}

func (p *planner) forget(r *source.Response) source.Step {
	p.Lost("possible gap: the server refused the request that follows from the last response, " +
		"so that response is forgotten, and events after it may be missed")
	p.Memory.Last = nil
	_ = p.Scope.Recall(nil) // fails only for an exchange
	step := r.Retry()
	step.Moved, step.Why = true, source.WhyForgotten
	return step
}

// Follow fails a response from which no request can be rendered. As the position, one passing {"busy": true}
// would end the source for good. With records in it, it is as good as it will get.
func (p *planner) Follow(ctx context.Context, r *source.Response) error {
	if r.Count == 0 || source.SameRequest(r.Attempt.Request, p.previous) || !p.inRun {
		p.trail.Versions = source.Versions{}
	}
	r.Versions = &p.trail.Versions
	if r.Err != nil || r.Count > 0 || r.Stop || p.Reads.Body == nil && !p.Reads.ResponseHeader {
		return nil
	}
	next := r.Scope
	next.Data.Index++
	if _, err := next.NewAttempt(ctx, p.Config); err != nil {
		return fmt.Errorf("no request can follow this response: %w", err)
	}
	return nil
}

func (p *planner) Move(ctx context.Context, r *source.Response, step source.Step) source.Step {
	step.Why = "the templates render the next request from this response, after pull_interval"
	paging := !source.SameRequest(r.Attempt.Request, p.previous)
	p.midPoll = r.Count > 0 && paging && r.Err == nil && p.leadsOn(ctx, r)
	p.inRun = r.Count > 0 && r.Interval <= pageGap
	if !p.midPoll {
		step.EndPoll()
	}
	switch {
	case r.Action == source.SkipAction:
		p.Lost("error_action skips a response: " + r.Err.Error())
	case r.Err != nil && !r.Stop && (!paging || p.Once): // the same request would follow, or none at all
		step.Outcome, step.Err = source.Restart, r.Err
	case r.Err != nil:
		p.Warn("advance", r.Err.Error()+"; the templates decide what to ask next")
	}
	p.Rest(r.Interval)
	p.Defer(p.trail.Gap(p.Log, paging && r.Count == 0, r.Interval))
	p.previous, p.planned = r.Attempt.Request, false
	return step
}

// leadsOn reports whether a further page follows one with records. A constant interval says nothing of
// that, unless stop is there to name the last.
func (p *planner) leadsOn(ctx context.Context, r *source.Response) bool {
	if r.Interval > pageGap || p.FixedInterval > 0 && p.Config.Stop == nil {
		return false
	}
	if !p.Once {
		return true
	}
	next, err := p.Scope.NewAttempt(ctx, p.Config) // a single poll must not end in the same page twice
	return err != nil || !source.SameRequest(r.Attempt.Request, next.Request)
}

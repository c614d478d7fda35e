package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
)

// An Attempt is a rendered request, which is sent unchanged until its retries are used up. The zero Attempt
// says that there is none, and the request has to be rendered.
type Attempt struct {
	Request *httpclient.Request
	Scope   Scope // as rendering the request left it
	// Stored, unless nil, is what the position keeps in place of Request.
	Stored  *httpclient.Request
	retries int
	// asks counts the answers that were not ready or were in doubt, since askedSince.
	asks       int
	askedSince time.Time
	// location, unless nil, is where a 202 has said that the answer will be.
	location *httpclient.Request
	reader   *decode.Reader
}

// Fetch returns what to send for the attempt, and has the response read by reader.
func (a *Attempt) Fetch(reader *decode.Reader) HTTP {
	a.reader = reader
	return HTTP{Request: cmp.Or(a.location, a.Request), Reader: reader}
}

// A Response is a reply on its way to an outcome. It has an Err unless it is good.
type Response struct {
	Failure
	Reply   *Reply
	Attempt Attempt
	// Scope is what templates see, with the reply in it if there was a response.
	Scope Scope
	// Action is what error_action gives for a failure.
	Action Action
	// Discard says that its events are not delivered, as when the skip template is true.
	Discard bool
	// Moved says that a failure has changed the position.
	Moved bool
	// Provisional says that it has no events, and that this is to be believed only once its range has been read again.
	Provisional bool
	// partial says that its events are good, though it is asked for again as it may lack some.
	partial bool

	// Read sets these. Count is that of the records, with those that were delivered before.
	Records  *decode.Batch
	Count    int
	Tally    decode.Tally
	Stop     bool
	Interval time.Duration
	// Dating, unless nil, replaces the clock by which ids age.
	Dating *Dating
	// Versions, unless nil, is of the run that the page belongs to.
	Versions *Versions
}

// A Pager is a kind's share of the path from a response to an outcome.
type Pager interface {
	Witness
	// Failed returns what follows a failure that asking again at once will not cure.
	Failed(ctx context.Context, r *Response) Step
	// Follow works out what comes after a page, and changes no position. An error fails the page.
	Follow(ctx context.Context, r *Response) error
	// Move takes the position past that page, and completes the step that delivers its new events.
	Move(ctx context.Context, r *Response, step Step) Step
}

// Finish is the one path from a reply to an outcome. It classifies the reply, reads its records, has the pager
// say what follows, drops the events that were delivered before, and has the pager move.
func (c *Core) Finish(ctx context.Context, a *Attempt, reply *Reply, pager Pager) Step {
	r := c.Weigh(ctx, a, reply, pager)
	switch {
	case r.partial:
		return c.acceptPart(ctx, r, pager)
	case r.Transient:
		return r.Retry()
	case r.Err != nil && reply.Status == http.StatusAccepted: // the attempt knows where the answer will be
		return r.Retry()
	}
	*a = Attempt{}
	if r.Err != nil {
		return pager.Failed(ctx, r)
	}
	c.Read(ctx, r)
	return c.Accept(ctx, r, pager)
}

// acceptPart delivers the new events of a page that is asked for again, and leaves the position where it is.
func (c *Core) acceptPart(ctx context.Context, r *Response, pager Pager) Step {
	doubt := r.Failure
	r.Failure = Failure{}
	c.Read(ctx, r)
	step, failed := c.newEvents(ctx, r, pager)
	if !failed {
		step.Outcome, step.Failure, step.Why = Retry, doubt, WhyInDoubt
	}
	return step
}

// Read takes a response's records, and runs the templates that say what follows it. Their fault is left in
// r.Scope. A kind whose templates see an error response calls it for that too.
func (c *Core) Read(ctx context.Context, r *Response) {
	if r.Reply.IsError() {
		r.Discard = r.Scope.Truth(ctx, "skip", c.Config.Skip)
	}
	switch {
	case r.Reply.Page.Mismatch != nil, r.Err != nil && !r.Reply.IsError():
	case !r.Discard:
		r.Records = c.records(ctx, &r.Scope, r.Reply)
	case c.Config.Declared: // the events still count in the paging, as far as they can be had
		r.Records = c.records(ctx, new(r.Scope), r.Reply)
	}
	r.Count, r.Tally = r.Records.Len(), r.Records.Tally()
	if r.Err == nil || c.stopReadsStatus() {
		r.Stop = r.Scope.Truth(ctx, "stop", c.Config.Stop)
	}
	r.Interval = c.Interval(ctx, &r.Scope)
}

// records takes the records from a reply, or renders out for them.
func (c *Core) records(ctx context.Context, scope *Scope, reply *Reply) *decode.Batch {
	batch := reply.Page.Records
	reply.Page.Records = nil
	if batch == nil && scope.Err == nil {
		var err error
		batch, err = c.Reader.Rendered(ctx, scope.render(ctx, "out", c.Config.Out).Text)
		scope.fail("out", err)
	}
	return batch
}

// Accept makes a response that has been read the position.
func (c *Core) Accept(ctx context.Context, r *Response, pager Pager) Step {
	if r.Attempt.Stored != nil {
		r.Scope.see(r.Attempt.Stored, r.Reply)
	}
	stored := c.store(ctx, &r.Scope, r.Reply)
	step, failed := c.newEvents(ctx, r, pager)
	if failed {
		return step
	}
	c.Review(r.Tally, "")
	c.remember(r.Scope, stored, r.Err == nil || r.Action == SkipAction)
	if r.Stop {
		step.Outcome = Stop
	}
	step = pager.Move(ctx, r, step)
	if step.Outcome == Stop {
		step.Why = WhyStop
	}
	return step
}

// newEvents has the pager follow a page, and returns the step with those of its events that are new.
func (c *Core) newEvents(ctx context.Context, r *Response, pager Pager) (step Step, failed bool) {
	err := r.Scope.Err
	if err == nil {
		err = pager.Follow(ctx, r)
	}
	if err != nil {
		return r.Abandon(err), true
	}
	if r.Discard {
		r.Records.Close()
	}
	if r.Versions == nil || r.partial {
		r.Versions = &Versions{}
	}
	step = Step{Records: r.Records, Moved: true}
	if err := c.DropRepeatsIn(ctx, r.Versions, &step, r.Dating); err != nil {
		r.Records.Close()
		return Failure{Err: err}.Retry(), true
	}
	return step, false
}

// Retry returns the step that has the request made again.
func (r *Response) Retry() Step {
	step := r.Failure.Retry()
	step.Records, step.Moved = r.Records, r.Moved
	if errors.Is(r.Err, ErrNotYet) {
		step.Why = WhyInDoubt
	}
	return step
}

// Abandon is Retry for a fault that came up in dealing with the response, and that leaves no trace.
func (r *Response) Abandon(fault error) Step {
	r.Records.Close()
	if r.Err != nil {
		return Failure{Err: fmt.Errorf("%w; and on that response: %w", r.Err, fault), Delay: r.Delay}.Retry()
	}
	return Failure{Err: r.Attempt.Explain(fault)}.Retry()
}

// Advise adds to a failure's error.
func (r *Response) Advise(format string, args ...any) {
	r.Err = fmt.Errorf("%w; %s", r.Err, fmt.Sprintf(format, args...))
}

// AsEmpty makes a failure a good response with no body.
func (r *Response) AsEmpty() {
	r.Reply.Page.Records.Close()
	r.Failure, r.Discard = Failure{}, true
	r.Reply = &Reply{Status: http.StatusNoContent, Header: r.Reply.Header, URL: r.Reply.URL, SentAt: r.Reply.SentAt, ReceivedAt: r.Reply.ReceivedAt}
	r.Scope.see(r.Attempt.Request, r.Reply)
}

// SuggestEmpty adds to the failure of a 404 how to say that it means no events.
func (r *Response) SuggestEmpty() {
	if r.Reply.Status == http.StatusNotFound && r.Action == NoAction {
		r.Advise(`if that is how the API says that it has no events, set error_action: if .status == 404 then "empty" else null end`)
	}
}

// Refused reports whether the server objects to the request, and error_action does not say what to do.
func (r *Response) Refused() bool { return r.Action == NoAction && r.Reply.Refused() }

// Resets reports whether a failure calls for dropping the position within the API's paging.
func (r *Response) Resets(onError OnError) bool {
	return r.Action == ResetAction || r.Refused() && onError == OnErrorReset
}

func (c *Core) stopReadsStatus() bool { return c.Config.Stop != nil && c.Config.Stop.Reads().Status }

// HeedStatus lets the templates that read the status see an error response, for a kind whose other templates
// see only good ones. They may postpone the next attempt, or set r.Stop.
func (c *Core) HeedStatus(ctx context.Context, r *Response) {
	if !r.Reply.IsError() {
		return
	}
	if c.Config.PullInterval.Reads().Status {
		c.Postpone(r, c.Interval(ctx, &r.Scope))
	}
	r.Stop = c.stopReadsStatus() && r.Scope.Truth(ctx, "stop", c.Config.Stop)
}

// Postpone makes a failure wait for an interval. One that was chosen for its status outlives a restart.
func (c *Core) Postpone(r *Response, interval time.Duration) {
	r.Delay = max(r.Delay, interval)
	if c.Config.PullInterval.Reads().Status && interval > 0 {
		c.Due = time.Now().Add(interval)
		c.Memory.NotBefore, r.Moved = c.Due.Round(0), true
	}
}

// StopAt returns the step that takes an error response for the end.
func (c *Core) StopAt(r *Response) Step {
	c.Log.Info(r.Err.Error() + "; the stop template is true for it")
	return Step{Outcome: Stop, Records: r.Records, Moved: r.Moved, Why: WhyStop}
}

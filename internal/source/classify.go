package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/secret"
	"http_loader/template"
	"http_loader/template/budget"
)

// An Action is what error_action gives.
type Action string

// The actions.
const (
	NoAction       Action = ""
	RetryAction    Action = "retry"
	ThrottleAction Action = "throttle"
	ResetAction    Action = "reset"
	SkipAction     Action = "skip"
	EmptyAction    Action = "empty"
	LoginAction    Action = "login"
)

var errStillRetry = errors.New("the retry template is true for the response")

// Classify decides whether the reply to a request other than that of url is a failure, and whether the request is
// sent again as it is.
func (c *Core) Classify(ctx context.Context, a *Attempt, reply *Reply, witness Witness) *Response {
	return c.classify(ctx, trial{attempt: a, looks: &c.Memory.OtherLooks, witness: witness}, reply, nil)
}

// Weigh is Classify for a request of url.
func (c *Core) Weigh(ctx context.Context, a *Attempt, reply *Reply, witness Witness) *Response {
	return c.classify(ctx, trial{attempt: a, looks: &c.Memory.Looks, witness: witness}, reply, c.Config.Skip)
}

func (c *Core) classify(ctx context.Context, t trial, reply *Reply, skip *template.Template) *Response {
	a := t.attempt
	r := &Response{Failure: Failure{Err: reply.Err, Delay: httpclient.AskedWait(reply.Err)}, Reply: reply, Attempt: *a, Scope: a.Scope}
	t.Core, t.Response = c, r
	retry := true
	if reply.Err == nil {
		r.Scope.see(a.Request, reply)
		retry = r.Scope.Truth(ctx, "retry", c.Config.Retry)
		r.Err = c.failure(ctx, reply, retry)
	}
	if r.Err == nil {
		r.Discard = r.Scope.Truth(ctx, "skip", skip)
	}
	switch {
	case reply.Status == http.StatusAccepted && (r.Err != nil || !t.witness.Expect(ctx, r).Handled):
		r.Err, retry = t.notReady(), false
	case r.Err != nil:
	case reply.Page.Mismatch != nil && !r.Discard:
		r.Err = reply.Page.Mismatch
	default:
		r.Err = t.weigh(ctx)
	}
	if r.Err == nil {
		return r
	}
	if errors.Is(r.Err, ErrNotYet) {
		r.Err, r.Transient, r.Paced = a.Explain(r.Err), true, true
		return r
	}
	r.Err, r.Delay = a.Explain(r.Err), max(r.Delay, ratelimit.ServerWait(reply.Status, reply.Header, reply.ReceivedAt))
	if budget.Exceeded(r.Err) {
		return r // the fault is the config's, so error_action must not skip the page or drop the cursor for it
	}
	c.applyErrorAction(ctx, r)
	if c.Config.Declared {
		// A single poll of many pages should not end at a request that it was only told to repeat.
		retry = retry || r.Throttled || r.Action == RetryAction || r.Action == NoAction && ratelimit.Throttled(reply.Status, reply.Header)
	}
	r.Transient = (retry || r.Login) && r.Action != EmptyAction && !errors.Is(reply.Err, decode.ErrTooLarge) &&
		a.retries < evaluate(ctx, &r.Scope, "max_retries", c.Config.MaxRetries, config.ParseCount, 1)
	if r.Transient {
		a.retries++
	}
	if reply.Status != 0 && c.Config.Concurrency > 1 {
		r.Delay = max(0, r.Delay-time.Since(reply.ReceivedAt)) // it may have waited behind others that asked the same
	}
	return r
}

func (c *Core) applyErrorAction(ctx context.Context, r *Response) {
	var err error
	r.Action, err = c.errorAction(ctx, r.Reply)
	if err != nil {
		r.Err = fmt.Errorf("%w; and on that response: %w", r.Err, &config.Error{Key: "error_action", Err: err})
	}
	r.Throttled, r.Login = r.Action == ThrottleAction, r.Action == LoginAction
	if r.Throttled {
		r.Delay = max(r.Delay, ratelimit.ServerWait(http.StatusTooManyRequests, r.Reply.Header, r.Reply.ReceivedAt))
	}
}

// failure returns what is wrong with a response that was read whole.
func (c *Core) failure(ctx context.Context, reply *Reply, retry bool) error {
	// A redirect that could not be followed has no events, which does not mean that there are none.
	redirected := c.Config.Declared && reply.Status/100 == 3 && reply.Status != http.StatusNotModified
	if reply.IsError() || redirected {
		return reply.StatusError()
	}
	// A body of another shape than the query expects holds no error at that place.
	found, err := reply.First(ctx, c.Config.ErrorPath)
	if budget.Exceeded(err) {
		return &config.Error{Key: "error_path", Err: err}
	}
	if !decode.IsEmpty(found) {
		if found == true && reply.Page.JSON != nil {
			found = string(reply.Page.JSON)
		}
		return fmt.Errorf("status %d, but the body holds an error: %s", reply.Status, c.Excerpt(found))
	}
	if c.Config.ErrorPath == nil {
		if err := c.singledOut(ctx, reply); err != nil {
			return err
		}
	}
	if retry {
		return errStillRetry
	}
	return nil
}

// singledOut returns an error if error_action names something in a successful response. One that has an
// answer for a blank response too was written for failures only.
func (c *Core) singledOut(ctx context.Context, reply *Reply) error {
	a, err := c.errorAction(ctx, reply)
	if budget.Exceeded(err) {
		return &config.Error{Key: "error_action", Err: err}
	}
	if a == NoAction || a == EmptyAction && reply.Page.Records.Len() > 0 {
		return nil
	}
	blank := Reply{Status: reply.Status, Page: decode.Page{Body: map[string]any{}}}
	if a, _ := c.errorAction(ctx, &blank); a != NoAction { // a query that fails on it gives no action
		return nil
	}
	return fmt.Errorf("status %d, but error_action takes it for an error: %s", reply.Status,
		c.Excerpt(reply.Page.Body))
}

// errorAction evaluates error_action. It has no say on a response that did not arrive.
func (c *Core) errorAction(ctx context.Context, reply *Reply) (Action, error) {
	_, cutOff := errors.AsType[*decode.ReadError](reply.Err)
	if c.Config.ErrorAction == nil || reply.Status == 0 || cutOff {
		return NoAction, nil
	}
	result, err := First(ctx, c.Config.ErrorAction, map[string]any{"status": reply.Status, "body": reply.Page.Body, "headers": template.Headers(reply.Header)})
	if _, isObject := reply.Page.Body.(map[string]any); err != nil && !isObject && !budget.Exceeded(err) {
		return NoAction, nil // a gateway's error page is not what the query was written for
	}
	text, _ := result.(string)
	switch a := Action(text); {
	case err != nil || decode.IsEmpty(result):
		return NoAction, err
	case slices.Contains([]Action{RetryAction, ThrottleAction, ResetAction, SkipAction, EmptyAction, LoginAction}, a):
		return a, nil
	}
	return NoAction, fmt.Errorf("it gives %.40q, not retry, throttle, reset, skip, empty, login or null", template.Format(result))
}

// Explain names the request in an error.
func (a *Attempt) Explain(err error) error {
	endpoint := secret.Endpoint(a.Request.URL)
	if strings.Contains(err.Error(), endpoint) {
		return err
	}
	return fmt.Errorf("%s %s: %w", a.Request.Method, endpoint, err)
}

// Excerpt returns the start of a JSON value, for a message. It is masked before it is cut, which could halve a secret.
func (c *Core) Excerpt(value any) string {
	return decode.Excerpt(c.Config.Secrets.Mask(template.Format(value)))
}

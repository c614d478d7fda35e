package paging

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
	"http_loader/template"
	"http_loader/template/budget"
)

// An attempt is a rendered request, which is sent unchanged until its retries are used up.
type attempt struct {
	request *httpclient.Request
	scope   scope // as rendering the request left it
	retries int
}

// An action is what error_action gives.
type action string

const (
	noAction       action = ""
	retryAction    action = "retry"
	throttleAction action = "throttle"
	resetAction    action = "reset"
	skipAction     action = "skip"
)

// same reports whether a request asks for what this one did.
func (a *attempt) same(r *httpclient.Request) bool {
	return r != nil && r.URL.String() == a.request.URL.String() && bytes.Equal(r.Body, a.request.Body)
}

// A verdict is a judged reply. Its step has an error unless the reply is good.
type verdict struct {
	Step
	seen    scope // with the reply in it, if there was a response
	skipped bool  // the reply is good, and the skip template is true for it
	action  action
}

// resets reports whether a failure calls for dropping the position within the API's paging.
func (v verdict) resets(reply *Reply, onError config.OnError) bool {
	return v.action == resetAction || v.action == noAction && refused(reply) && onError == config.Reset
}

// abandon turns a verdict into a failure that leaves no trace.
func (v verdict) abandon(err error) Step {
	v.Records.Close()
	return Step{Err: err, Wait: v.Wait, Why: whyAgain}
}

var errStillRetry = errors.New("the retry template is true for the response")

// judge decides whether a reply is a failure, and whether its request is sent again as it is.
// skip may be nil.
func (c *core) judge(ctx context.Context, a *attempt, reply *Reply, skip *template.Template) verdict {
	v := verdict{Step: Step{Err: reply.Err, Wait: httpclient.AskedWait(reply.Err)}, seen: a.scope}
	retry := true
	if reply.Err == nil {
		v.seen.see(a.request, reply)
		retry = v.seen.truth(ctx, "retry", c.Source.Retry)
		if v.Err = c.failure(ctx, reply, retry); v.Err == nil {
			if v.skipped = v.seen.truth(ctx, "skip", skip); !v.skipped {
				v.Err = reply.Page.Misfit
			}
		}
	}
	if v.Err == nil {
		return v
	}
	v.Err, v.Wait = a.explain(v.Err), max(v.Wait, httpclient.ServerWait(reply.Status, reply.Header, reply.ReceivedAt))
	if budget.Exceeded(v.Err) {
		return v // the fault is the config's, so error_action must not skip the page or drop the cursor for it
	}
	var err error
	if v.action, err = c.errorAction(ctx, reply); err != nil {
		v.Err = fmt.Errorf("%w; and on that response: %w", v.Err, &config.Error{Key: "error_action", Err: err})
	}
	if v.Throttled = v.action == throttleAction; v.Throttled {
		v.Wait = max(v.Wait, httpclient.ServerWait(http.StatusTooManyRequests, reply.Header, reply.ReceivedAt))
	}
	if c.Source.Declared {
		// A single poll of many pages should not end at a request that it was only told to repeat.
		retry = retry || v.Throttled || v.action == retryAction || v.action == noAction && httpclient.Throttled(reply.Status, reply.Header)
	}
	if !errors.Is(reply.Err, decode.ErrTooLarge) && retry &&
		a.retries < evaluate(ctx, &v.seen, "max_retries", c.Source.MaxRetries, config.ParseCount, 1) {
		a.retries++
		v.Retry = true
	}
	if reply.Status != 0 && c.Source.Paging.Concurrency > 1 {
		v.Wait = max(0, v.Wait-time.Since(reply.ReceivedAt)) // it may have waited behind others that asked the same
	}
	return v
}

// failure returns what is wrong with a response that was read whole.
func (c *core) failure(ctx context.Context, reply *Reply, retry bool) error {
	// A redirect that could not be followed has no events, which does not mean that there are none.
	redirected := c.Source.Declared && reply.Status/100 == 3 && reply.Status != http.StatusNotModified
	if reply.Status >= http.StatusBadRequest || redirected {
		return statusError(reply)
	}
	// A body of another shape than the query expects holds no error at that place.
	found, err := first(ctx, c.Source.ErrorPath, reply.Page.Body)
	if budget.Exceeded(err) {
		return &config.Error{Key: "error_path", Err: err}
	}
	if !isEmpty(found) {
		text := template.Format(found)
		if found == true && reply.Page.JSON != nil {
			text = string(reply.Page.JSON)
		}
		return fmt.Errorf("status %d, but the body holds an error: %s", reply.Status, decode.Excerpt(c.Source.Secrets.Mask(text)))
	}
	if c.Source.ErrorPath == nil && reply.Page.Misfit == nil && !isEmpty(reply.Page.Excuse) {
		return fmt.Errorf("status %d, but the body has an error in place of events (set error_path if it is none): %s", reply.Status,
			decode.Excerpt(c.Source.Secrets.Mask(template.Format(reply.Page.Excuse))))
	}
	if c.Source.ErrorPath == nil {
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
func (c *core) singledOut(ctx context.Context, reply *Reply) error {
	a, err := c.errorAction(ctx, reply)
	if budget.Exceeded(err) {
		return &config.Error{Key: "error_action", Err: err}
	}
	if a == noAction {
		return nil
	}
	blank := Reply{Status: reply.Status, Page: decode.Page{Body: map[string]any{}}}
	if a, _ := c.errorAction(ctx, &blank); a != noAction { // a query that fails on it gives no action
		return nil
	}
	return fmt.Errorf("status %d, but error_action takes it for an error: %s", reply.Status,
		decode.Excerpt(c.Source.Secrets.Mask(template.Format(reply.Page.Body))))
}

// errorAction evaluates error_action. It has no say on a response that did not arrive.
func (c *core) errorAction(ctx context.Context, reply *Reply) (action, error) {
	_, cutOff := errors.AsType[*decode.ReadError](reply.Err)
	if c.Source.ErrorAction == nil || reply.Status == 0 || cutOff {
		return noAction, nil
	}
	headers := map[string]any{}
	for name := range reply.Header {
		headers[strings.ToLower(name)] = reply.Header.Get(name)
	}
	result, err := first(ctx, c.Source.ErrorAction, map[string]any{"status": reply.Status, "body": reply.Page.Body, "headers": headers})
	if _, isObject := reply.Page.Body.(map[string]any); err != nil && !isObject && !budget.Exceeded(err) {
		return noAction, nil // a gateway's error page is not what the query was written for
	}
	text, _ := result.(string)
	switch a := action(text); {
	case err != nil || isEmpty(result):
		return noAction, err
	case a == retryAction || a == throttleAction || a == resetAction || a == skipAction:
		return a, nil
	}
	return noAction, fmt.Errorf("it gives %.40q, not retry, throttle, reset, skip or null", template.Format(result))
}

// first returns the first result of a key's query, or nil if the key is not set.
func first(ctx context.Context, query *template.Query, input any) (any, error) {
	if query == nil {
		return nil, nil
	}
	return query.First(ctx, input)
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == false || value == "" || value == 0
}

// explain names the request in an error.
func (a *attempt) explain(err error) error {
	endpoint := secret.Endpoint(a.request.URL)
	if strings.Contains(err.Error(), endpoint) {
		return err
	}
	return fmt.Errorf("%s %s: %w", a.request.Method, endpoint, err)
}

func statusError(reply *Reply) error {
	text := strings.TrimSpace(fmt.Sprintf("status %d %s", reply.Status, http.StatusText(reply.Status)))
	if reply.Excerpt != "" {
		text += ": " + reply.Excerpt
	}
	return errors.New(text)
}

// refused reports whether the server objects to the request itself, so that asking again is no cure.
func refused(reply *Reply) bool {
	switch reply.Status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusRequestTimeout:
		return false
	}
	return reply.Err == nil && reply.Status/100 == 4 && !httpclient.Throttled(reply.Status, reply.Header)
}

// records takes the records from a reply, or renders out for them.
func (c *core) records(ctx context.Context, seen *scope, reply *Reply) *decode.Batch {
	batch := reply.Page.Records
	reply.Page.Records = nil
	if batch == nil && seen.err == nil {
		var err error
		batch, err = c.reader.Rendered(ctx, seen.render(ctx, "out", c.Source.Out).Text)
		seen.fail("out", err)
	}
	return batch
}

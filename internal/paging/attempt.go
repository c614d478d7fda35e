package paging

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"http_loader/internal/client"
	"http_loader/internal/config"
	"http_loader/internal/record"
	"http_loader/internal/secret"
)

// An attempt is a rendered request, which is sent unchanged until its retries are used up.
type attempt struct {
	request *client.Request
	scope   scope // as rendering the request left it
	retries int
}

var errStillRetry = errors.New("the retry template is true for the response")

// judge applies the keys retry and max_retries. It returns what templates see of the reply, and a
// step with an error unless the reply is good.
func (a *attempt) judge(ctx context.Context, source *config.Source, reply *Reply) (scope, Step) {
	seen := a.scope
	step, retry := Step{Err: reply.Err, Wait: client.AskedWait(reply.Err)}, true
	if reply.Err == nil {
		seen.see(a.request, reply)
		retry = seen.truth(ctx, "retry", source.Retry)
		if reply.Status >= http.StatusBadRequest {
			step.Err = statusError(reply)
		} else if retry {
			step.Err = errStillRetry
		}
	}
	if step.Err != nil {
		step.Wait = max(step.Wait, client.ServerWait(reply.Status, reply.Header, reply.ReceivedAt))
		step.Err = a.explain(step.Err)
	}
	if retry && a.retries < evaluate(ctx, &seen, "max_retries", source.MaxRetries, config.ParseCount, 1) {
		a.retries++
		step.Retry = true
	}
	return seen, step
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
	return reply.Err == nil && reply.Status/100 == 4 && !client.Throttled(reply.Status, reply.Header)
}

// records applies the keys skip and out, and takes the records from the reply.
func (s *scope) records(ctx context.Context, source *config.Source, reader *record.Reader, reply *Reply) *record.Batch {
	if s.truth(ctx, "skip", source.Skip) || s.err != nil {
		return nil
	}
	if reply.Page.Misfit != nil {
		s.err = reply.Page.Misfit
		return nil
	}
	batch := reply.Page.Records
	reply.Page.Records = nil
	if batch == nil {
		var err error
		batch, err = reader.Rendered(ctx, s.render(ctx, "out", source.Out).Text)
		s.fail("out", err)
	}
	return batch
}

package engine

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/engine/async"
	"http_loader/internal/engine/status"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/internal/threads"
)

// errorBodyLimit is how much of an error response is read.
const errorBodyLimit = 1 << 20

// A call is one attempt at a task.
type call struct {
	status.Trace
	reply     source.Reply
	observers []func(Result) error
}

// start begins an attempt at a task on another goroutine, which sends it to the channel once it has its reply.
func (e *epoch) start(ctx context.Context, task source.Task) (<-chan *call, error) {
	fetch, err := task.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	c, done := &call{Trace: e.tracker.NewTrace(e.watch != nil)}, make(chan *call, 1)
	if local, isLocal := fetch.(source.Local); isLocal {
		c.URL = local.Name
		e.tracker.Update(func(st *status.Status) { st.Reading = local.Name })
	}
	e.workers.run(ctx, func() {
		if panicked := e.fetch(ctx, c, fetch); panicked != nil {
			c.reply = source.Reply{Err: panicked}
		}
		done <- c
	})
	return done, nil
}

// askedWait returns how long the server asked us to wait.
func askedWait(reply *source.Reply) time.Duration {
	return max(httpclient.AskedWait(reply.Err), ratelimit.ServerWait(reply.Status, reply.Header, reply.ReceivedAt))
}

// fetch fills in a call's reply.
func (s *Source) fetch(ctx context.Context, c *call, fetch source.Fetch) (panicked error) {
	defer async.Recover(&panicked)
	reply := &c.reply
	s.threads.Begin()
	defer func() { s.threads.End(c.Request != nil && c.Bytes <= threads.SmallPage) }()
	reply.SentAt = time.Now()
	switch fetch := fetch.(type) {
	case source.Local:
		reply.Err = fetch.Run(ctx)
	case source.HTTP:
		c.Request = fetch.Request
		reply.Err = s.receive(ctx, c, fetch.Reader)
	}
	reply.ReceivedAt = time.Now()
	if c.Request != nil && ctx.Err() == nil {
		s.tracker.Attempted(reply, c.Bytes)
	}
	if reply.Status != 0 && s.log.Enabled(ctx, slog.LevelDebug) {
		s.log.Debug(fmt.Sprintf("%s %s: status %d in %s", c.Request.Method, secret.Endpoint(c.Request.URL), reply.Status,
			reply.ReceivedAt.Sub(reply.SentAt).Round(time.Microsecond)))
	}
	return nil
}

// receive sends a call's request, and reads the response to its end.
func (s *Source) receive(ctx context.Context, c *call, reader *decode.Reader) error {
	reply := &c.reply
	response, err := s.send(context.WithValue(ctx, callKey{}, c), c.Request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply.Status, reply.Header, reply.URL = response.StatusCode, response.Header, response.Request.URL
	body := io.TeeReader(response.Body, &c.Trace)

	if reply.Status >= http.StatusBadRequest {
		// Servers quote the request in an error, so it is masked before any template sees it.
		text, _ := io.ReadAll(io.LimitReader(body, errorBodyLimit)) // the status says enough if it is cut off
		clean := status.RequestSecrets(c.Request).Mask(s.config.Secrets.Mask(string(text)))
		reply.Page.Body, reply.Excerpt = decode.Parse([]byte(clean)), decode.Excerpt(clean)
		return nil
	}
	origin := decode.Origin{Status: reply.Status, Header: reply.Header, Endpoint: secret.Endpoint(reply.URL)}
	if reader.Envelope != "" {
		origin.Endpoint = s.config.Secrets.Mask(origin.Endpoint)
	}
	page, err := reader.Read(ctx, body, origin)
	if err == nil {
		reply.Page = *page
	}
	return err
}

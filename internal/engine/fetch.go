package engine

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/internal/threads"
)

// errorBodyLimit is how much of an error response is read.
const errorBodyLimit = 1 << 20

// An outcome is what one attempt brought.
type outcome struct {
	reply    *source.Reply
	exchange *exchange
}

// prepare returns the work of one attempt at a task, which is for another goroutine to do.
func (s *Source) prepare(ctx context.Context, task source.Task) (work func() outcome, err error) {
	fetch, err := task.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	e := &exchange{shown: keptBody, head: s.spareHead}
	s.spareHead = nil
	if s.watch != nil {
		e.shown = watchedBody
	}
	var get func() *source.Reply
	switch fetch := fetch.(type) {
	case source.Local:
		e.URL = fetch.Name
		s.stats.update(func(status *Status) { status.Reading = fetch.Name })
		get = func() *source.Reply {
			reply := &source.Reply{SentAt: time.Now()}
			reply.Err = fetch.Run(ctx)
			reply.ReceivedAt = time.Now()
			return reply
		}
	case source.HTTP:
		e.request = fetch.Request
		get = func() *source.Reply { return s.fetch(ctx, e, fetch.Reader) }
	}
	return func() (o outcome) {
		o = outcome{&source.Reply{}, e}
		defer contain(&o.reply.Err)
		s.threads.Begin()
		defer func() { s.threads.End(e.request != nil && e.Bytes <= threads.SmallPage) }()
		o.reply = get()
		return o
	}, nil
}

// askedWait returns how long the server asked us to wait.
func askedWait(reply *source.Reply) time.Duration {
	return max(httpclient.AskedWait(reply.Err), ratelimit.ServerWait(reply.Status, reply.Header, reply.ReceivedAt))
}

// fetch makes one attempt at a request, and reads the reply to its end.
func (s *Source) fetch(ctx context.Context, e *exchange, reader *decode.Reader) *source.Reply {
	reply := &source.Reply{SentAt: time.Now()}
	reply.Err = s.receive(ctx, e, reader, reply)
	reply.ReceivedAt = time.Now()
	if ctx.Err() == nil {
		s.stats.attempted(reply, e.Bytes)
	}
	if reply.Status != 0 && s.log.Enabled(ctx, slog.LevelDebug) {
		s.log.Debug(fmt.Sprintf("%s %s: status %d in %s", e.request.Method, secret.Endpoint(e.request.URL), reply.Status,
			reply.ReceivedAt.Sub(reply.SentAt).Round(time.Microsecond)))
	}
	return reply
}

func (s *Source) receive(ctx context.Context, e *exchange, reader *decode.Reader, reply *source.Reply) error {
	response, err := s.send(context.WithValue(ctx, exchangeKey{}, e), e.request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply.Status, reply.Header, reply.URL = response.StatusCode, response.Header, response.Request.URL
	body := tap{response.Body, e}

	if reply.Status >= http.StatusBadRequest {
		// Servers quote the request in an error, so it is masked before any template sees it.
		text, _ := io.ReadAll(io.LimitReader(body, errorBodyLimit)) // the status says enough if it is cut off
		clean := ownSecrets(e.request).Mask(s.config.Secrets.Mask(string(text)))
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

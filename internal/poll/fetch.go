package poll

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"http_loader/internal/client"
	"http_loader/internal/paging"
	"http_loader/internal/record"
	"http_loader/internal/secret"
)

// errorBodyLimit is how much of an error response is read.
const errorBodyLimit = 1 << 20

// fetch makes one attempt at a request, and reads the reply to its end.
func (s *Source) fetch(ctx context.Context, request *client.Request, reader *record.Reader) (reply *paging.Reply) {
	reply = &paging.Reply{SentAt: time.Now()}
	defer contain(&reply.Err)
	response, err := s.client.Do(ctx, request)
	if err != nil {
		reply.Err = err
		return reply
	}
	defer response.Body.Close()
	reply.Status, reply.Header, reply.URL = response.StatusCode, response.Header, response.Request.URL
	origin := record.Origin{Status: reply.Status, Header: reply.Header, Endpoint: secret.Endpoint(reply.URL)}
	if reader.Envelope != "" {
		origin.Endpoint = s.config.Secrets.Mask(origin.Endpoint)
	}

	if reply.Status >= http.StatusBadRequest {
		s.readError(request, response.Body, reply)
	} else if page, err := reader.Read(ctx, response.Body, origin); err != nil {
		reply.Err = err
	} else {
		reply.Page = *page
	}
	reply.ReceivedAt = time.Now()
	if s.log.Enabled(ctx, slog.LevelDebug) {
		s.log.Debug(fmt.Sprintf("%s %s: status %d in %s", request.Method, secret.Endpoint(request.URL), reply.Status,
			reply.ReceivedAt.Sub(reply.SentAt).Round(time.Microsecond)))
	}
	return reply
}

// readError reads an error response. Servers quote the request in those, so it is masked before any
// template sees it, also of credentials that templates took from earlier responses.
func (s *Source) readError(request *client.Request, body io.Reader, reply *paging.Reply) {
	text, _ := io.ReadAll(io.LimitReader(body, errorBodyLimit)) // the status says enough if it is cut off
	own := secret.NewSet("")
	own.AddRequest("request", request.URL, request.Header, request.Body)
	clean := own.Mask(s.config.Secrets.Mask(string(text)))
	reply.Page.Body, reply.Excerpt = record.Parse([]byte(clean)), record.Excerpt(clean)
}

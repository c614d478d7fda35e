package paging

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
	"http_loader/template"
)

// An exchange is a request and its response, as they are stored. It is never changed.
type exchange struct {
	Method        string          `json:"method"`
	URL           string          `json:"url"`
	RequestHeader http.Header     `json:"request_header,omitempty"`
	RequestBody   json.RawMessage `json:"request_body,omitempty"`
	SentAt        time.Time       `json:"sent_at"`

	Status     int             `json:"status"`
	Header     http.Header     `json:"header,omitempty"`
	Body       json.RawMessage `json:"body,omitempty"`
	ReceivedAt time.Time       `json:"received_at"`
}

// see makes a request and its reply what templates see.
func (s *scope) see(r *httpclient.Request, reply *Reply) {
	s.data.Request = &template.Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: decode.Parse(r.Body)}
	s.data.Response = &template.Response{StatusCode: reply.Status, Header: reply.Header, Body: reply.Page.Body}
	sentAt, receivedAt := reply.SentAt, reply.ReceivedAt
	s.data.LastRequestTime, s.data.LastResponseTime = &sentAt, &receivedAt
}

// recall makes a stored exchange, or with nil none, what templates see.
func (s *scope) recall(e *exchange) error {
	s.data = template.Data{Index: s.data.Index}
	if e == nil {
		return nil
	}
	u, err := url.Parse(e.URL)
	if err != nil {
		return fmt.Errorf("the last request's URL is malformed: %w", err)
	}
	s.see(&httpclient.Request{Method: e.Method, URL: u, Header: e.RequestHeader}, &Reply{
		Status: e.Status, Header: e.Header, Page: decode.Page{Body: decode.Parse(e.Body)},
		SentAt: e.SentAt, ReceivedAt: e.ReceivedAt,
	})
	s.data.Request.Body = decode.Parse(e.RequestBody)
	return nil
}

const headerNamesKept = 100

// An archivist decides what is stored of an exchange.
type archivist struct {
	source *config.Source
	reads  template.Reads // by the next request
	// sensitive remembers secret.Sensitive for header names, whose patterns are slow.
	sensitive map[string]bool
}

func newArchivist(source *config.Source) archivist {
	return archivist{source: source, reads: source.RequestReads(), sensitive: map[string]bool{}}
}

// store returns the exchange that s sees.
func (a archivist) store(ctx context.Context, s *scope, reply *Reply) *exchange {
	request := s.data.Request
	e := &exchange{
		Method: request.Method, URL: request.URL.String(), SentAt: reply.SentAt,
		Status: reply.Status, Header: a.header(reply.Header), ReceivedAt: reply.ReceivedAt,
	}
	if a.reads.RequestHeader {
		e.RequestHeader = request.Header
	}
	var err error
	if request.Body != nil {
		e.RequestBody, err = json.Marshal(request.Body)
		s.fail("body", err)
	}
	switch {
	case a.source.StoreResponseBody != nil:
		e.Body, err = json.Marshal(decode.Parse([]byte(s.render(ctx, "store_response_body", a.source.StoreResponseBody).Text)))
	case reply.Page.JSON != nil && !a.source.Secrets.ContainsBytes(reply.Page.JSON):
		e.Body = reply.Page.JSON
	default:
		e.Body, err = decode.Prune(reply.Page.Body, a.reads.Body)
	}
	s.fail("store_response_body", err)
	return e
}

// header leaves out what a server sends as a credential, unless the next request may need it.
func (a archivist) header(all http.Header) http.Header {
	kept := make(http.Header, len(all))
	for name, values := range all {
		if name != "Set-Cookie" && (a.reads.ResponseHeader || !a.isSecret(name, values)) {
			kept[name] = values
		}
	}
	return kept
}

func (a archivist) isSecret(name string, values []string) bool {
	for _, value := range values {
		if a.source.Secrets.Contains(value) {
			return true
		}
	}
	is, known := a.sensitive[name]
	if !known {
		if is = secret.Sensitive(name); len(a.sensitive) < headerNamesKept {
			a.sensitive[name] = is
		}
	}
	return is
}

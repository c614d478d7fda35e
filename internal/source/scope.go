package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"http_loader/internal/config"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/httpx"
	"http_loader/template"
)

// A Scope is what templates see and change. Dropping a copy undoes what they did to it. The first
// fault sticks in Err, and later templates then do not run.
type Scope struct {
	Data template.Data
	Vars template.Variables
	Err  error
}

func (s *Scope) fail(key string, err error) {
	if err != nil && s.Err == nil {
		s.Err = &config.Error{Key: key, Err: err}
	}
}

// render gives nothing for a template that is not set.
func (s *Scope) render(ctx context.Context, key string, t *template.Template) template.Result {
	if t == nil || s.Err != nil {
		return template.Result{}
	}
	result, err := t.Render(ctx, &s.Data, &s.Vars)
	s.fail(key, err)
	return result
}

// evaluate renders a template and parses its text. Empty text gives unset.
func evaluate[T any](ctx context.Context, s *Scope, key string, t *template.Template, parse func(string) (T, error), unset T) T {
	text := s.render(ctx, key, t).Text
	if text == "" {
		return unset
	}
	value, err := parse(text)
	if !errors.Is(err, config.ErrNegative) { // a time that has passed is no fault in a computed wait
		s.fail(key, err)
	}
	return value
}

// Truth renders a template that gives true or false. One that is not set gives false.
func (s *Scope) Truth(ctx context.Context, key string, t *template.Template) bool {
	return evaluate(ctx, s, key, t, config.ParseBool, false)
}

// RequestKeys are the templates of one kind of request. The names of its keys start with Prefix.
type RequestKeys struct {
	Prefix            string
	Method, URL, Body *template.Template
}

// NewAttempt renders the request of the keys url, method and body. A fault leaves no Attempt.
func (s Scope) NewAttempt(ctx context.Context, c *Config) (Attempt, error) {
	return s.NewAttemptOf(ctx, c, RequestKeys{Method: c.Method, URL: c.URL, Body: c.Body}, nil)
}

// NewAttemptOf is NewAttempt for other keys. Their URL may be relative to base, or without one to the last request's.
func (s Scope) NewAttemptOf(ctx context.Context, c *Config, keys RequestKeys, base *url.URL) (Attempt, error) {
	request := s.request(ctx, c, keys, base)
	if s.Err != nil {
		return Attempt{}, s.Err
	}
	return Attempt{Request: request, Scope: s}, nil
}

func (s *Scope) request(ctx context.Context, c *Config, keys RequestKeys, base *url.URL) *httpclient.Request {
	r := &httpclient.Request{Method: strings.ToUpper(s.render(ctx, keys.Prefix+"method", keys.Method).Text)}
	address := s.render(ctx, keys.Prefix+"url", keys.URL)
	header := s.render(ctx, "header", c.Header).Text
	body := s.render(ctx, keys.Prefix+"body", keys.Body)
	if body.Text != "" {
		r.Body = []byte(body.Text)
	}
	r.Spellings = slices.Concat(address.Spellings, body.Spellings)
	if s.Err != nil {
		return nil
	}
	switch {
	case r.Method == "" && r.Body != nil:
		r.Method = http.MethodPost
	case r.Method == "":
		r.Method = http.MethodGet
	case !httpguts.ValidHeaderFieldName(r.Method):
		s.fail(keys.Prefix+"method", fmt.Errorf("%.30q is not an HTTP method", r.Method))
	}
	if base == nil && s.Data.Request != nil {
		base = s.Data.Request.URL
	}
	var err error
	r.URL, err = ParseURL(address.Text, base)
	s.fail(keys.Prefix+"url", err)
	r.Trusted = originEnd(address.Text) <= address.Fixed
	r.Header, err = httpx.ParseHeader(header)
	s.fail("header", err)
	return r
}

// ParseURL reads a URL, which may be relative to base if there is one. Its errors do not quote the
// URL, as it may hold a secret.
func ParseURL(text string, base *url.URL) (*url.URL, error) {
	if text == "" {
		return nil, errors.New("it gives no URL")
	}
	u, err := url.Parse(text)
	if err != nil && (base != nil || strings.Contains(text, "://")) {
		if _, badEscape := errors.AsType[url.EscapeError](err); badEscape {
			return nil, errors.New("the URL has a % that starts no escape; write it as %25")
		}
		return nil, errors.New("the URL is malformed: check its host and port, and escape / ? # in a password")
	}
	if base != nil && !u.IsAbs() {
		u = base.ResolveReference(u)
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the URL does not start with http:// or https:// and a host")
	}
	return u, nil
}

// originEnd returns how much of a URL's text decides its origin.
func originEnd(text string) int {
	scheme, rest, absolute := strings.Cut(text, "://")
	if !absolute {
		return len(text) + 1 // the base decides it
	}
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		return len(scheme) + len("://") + i + 1
	}
	return len(text)
}

// Home returns the request that a source's config yields with no response data, and hides the
// credentials in it from then on.
func Home(ctx context.Context, c *Config) (*httpclient.Request, error) {
	var s Scope
	if c.Windowed {
		now := time.Now().UTC()
		s.Data.Window = &template.Window{Start: now, End: now}
	}
	a, err := s.NewAttempt(ctx, c)
	if err != nil {
		return nil, err
	}
	c.Secrets.AddRequest("request", a.Request.URL, a.Request.Header, a.Request.Body)
	return a.Request, nil
}

package paging

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"http_loader/internal/config"
	"http_loader/internal/httpclient"
	"http_loader/template"
)

// A scope is what templates see and change. Dropping a copy undoes what they did to it. The first
// fault sticks in err, and later templates then do not run.
type scope struct {
	data template.Data
	vars template.Variables
	err  error
}

func (s *scope) fail(key string, err error) {
	if err != nil && s.err == nil {
		s.err = &config.Error{Key: key, Err: err}
	}
}

// render gives nothing for a template that is not set.
func (s *scope) render(ctx context.Context, key string, t *template.Template) template.Result {
	if t == nil || s.err != nil {
		return template.Result{}
	}
	result, err := t.Render(ctx, &s.data, &s.vars)
	s.fail(key, err)
	return result
}

// evaluate renders a template and parses its text. Empty text gives unset.
func evaluate[T any](ctx context.Context, s *scope, key string, t *template.Template, parse func(string) (T, error), unset T) T {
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

func (s *scope) truth(ctx context.Context, key string, t *template.Template) bool {
	return evaluate(ctx, s, key, t, config.ParseBool, false)
}

// requestKeys are the templates of one kind of request. The names of its keys start with prefix.
type requestKeys struct {
	prefix            string
	method, url, body *template.Template
}

func mainRequest(s *config.Source) requestKeys { return requestKeys{"", s.Method, s.URL, s.Body} }

// request renders a request. Its URL may be relative to base, or without one to the last request's.
func (s *scope) request(ctx context.Context, source *config.Source, keys requestKeys, base *url.URL) (*httpclient.Request, error) {
	r := &httpclient.Request{Method: strings.ToUpper(s.render(ctx, keys.prefix+"method", keys.method).Text)}
	address := s.render(ctx, keys.prefix+"url", keys.url)
	header := s.render(ctx, "header", source.Header).Text
	if body := s.render(ctx, keys.prefix+"body", keys.body).Text; body != "" {
		r.Body = []byte(body)
	}
	if s.err != nil {
		return nil, s.err
	}
	switch {
	case r.Method == "" && r.Body != nil:
		r.Method = http.MethodPost
	case r.Method == "":
		r.Method = http.MethodGet
	case !httpguts.ValidHeaderFieldName(r.Method):
		s.fail(keys.prefix+"method", fmt.Errorf("%.30q is not an HTTP method", r.Method))
	}
	if base == nil && s.data.Request != nil {
		base = s.data.Request.URL
	}
	var err error
	r.URL, err = parseURL(address.Text, base)
	s.fail(keys.prefix+"url", err)
	r.Trusted = originEnd(address.Text) <= address.Fixed
	r.Header, err = httpclient.ParseHeader(header)
	s.fail("header", err)
	return r, s.err
}

// parseURL reads a URL, which may be relative to base if there is one. Its errors do not quote the
// URL, as it may hold a secret.
func parseURL(text string, base *url.URL) (*url.URL, error) {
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
func Home(ctx context.Context, source *config.Source) (*httpclient.Request, error) {
	var s scope
	if now := time.Now().UTC(); source.Windows.On {
		s.data.Window = &template.Window{Start: now, End: now}
	}
	r, err := s.request(ctx, source, mainRequest(source), nil)
	if err != nil {
		return nil, err
	}
	source.Secrets.AddRequest("request", r.URL, r.Header, r.Body)
	return r, nil
}

package httpclient

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/ratelimit"
)

// followEitherSpelling sends a request and, if the server rejects it, its other spelling. Only the server can tell
// whether a%3Ab is a name, or the name a:b ready for a URL.
func (f *follower) followEitherSpelling(ctx context.Context, r *Request) (*http.Response, error) {
	first, err := f.follow(ctx, r)
	if err != nil || len(r.Spellings) == 0 || !ratelimit.Rejected(first.StatusCode, first.Header) {
		return first, err
	}
	other, differs := r.respelt()
	if !differs {
		return first, nil
	}
	second, err := f.follow(ctx, other)
	if err == nil && second.StatusCode == http.StatusNotFound { // a passing 403 must not look as if the resource were gone
		httpx.Discard(second)
		return first, nil
	}
	httpx.Discard(first)
	return second, err
}

// respelt returns r with the other spelling of each value, and whether that changes it.
func (r *Request) respelt() (*Request, bool) {
	var pairs []string
	for _, s := range r.Spellings {
		pairs = append(pairs, s.Used, s.Other)
	}
	respell := strings.NewReplacer(pairs...).Replace
	u, other := *r.URL, *r
	other.URL, other.Body = &u, []byte(respell(string(r.Body)))

	path, ownQuery, _ := strings.Cut(respell(u.EscapedPath()), "?")
	u.RawQuery = strings.Trim(ownQuery+"&"+respell(u.RawQuery), "&")
	u.RawPath = path
	var err error
	u.Path, err = url.PathUnescape(path)
	return &other, err == nil && (u.String() != r.URL.String() || string(other.Body) != string(r.Body))
}

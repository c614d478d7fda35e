package paging

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/source/scripted/script"
)

// A nextPage is what getNextPage has said of the next request, as it is stored. It is never changed.
type nextPage struct {
	URL string `json:"url,omitempty"`
	// A body is in one of these. JSON within a string would hide its secrets from sealing.
	JSON json.RawMessage `json:"body,omitempty"`
	Text string          `json:"text,omitempty"`
}

// then returns the page that follows n, which keeps what getNextPage leaves out. n may be nil.
func (n *nextPage) then(given *script.Request, base *url.URL) (*nextPage, error) {
	next := *cmp.Or(n, &nextPage{})
	if given.URL != "" {
		u, err := parseURL(given.URL, base)
		if err != nil {
			return nil, fmt.Errorf("the url that getNextPage returns: %w", err)
		}
		next.URL = u.String()
	}
	if json.Valid(given.Body) {
		next.JSON, next.Text = given.Body, ""
	} else if given.Body != nil {
		next.JSON, next.Text = nil, string(given.Body)
	}
	return &next, nil
}

// String is alike for pages that are.
func (n *nextPage) String() string {
	if n == nil {
		return ""
	}
	return fmt.Sprintf("%q %q %q", n.URL, n.JSON, n.Text)
}

func (s *scripted) Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error) {
	if s.attempt != nil {
		return s.attempt.request, s.reader, nil
	}
	seen := s.scope
	var err error
	if s.configured, err = seen.request(ctx, s.Source, mainRequest(s.Source), nil); err != nil {
		return nil, nil, err
	}
	s.hooked = s.context(s.configured.Header)
	var built *script.Request
	if s.hooks.program.Has(script.BuildRequest) {
		if built, err = s.hooks.program.BuildRequest(ctx, s.hooked); err != nil {
			return nil, nil, err
		}
	}
	request, err := s.compose(*s.configured, cmp.Or(built, &script.Request{}), cmp.Or(s.at.Next, &nextPage{}))
	if err != nil {
		return nil, nil, err
	}
	s.attempt = &attempt{request: request, scope: seen}
	return request, s.reader, nil
}

func (s *scripted) context(header http.Header) script.Context {
	hooked := s.hooks.context(header)
	if hooked.State = s.at.State; s.Source.Script.Since {
		hooked.Since = s.Source.Windows.Format.Write(s.at.Since)
	}
	return hooked
}

// compose lays what buildRequest returns over the config's request, and the next page over both.
func (s *scripted) compose(r httpclient.Request, built *script.Request, next *nextPage) (*httpclient.Request, error) {
	if address := cmp.Or(next.URL, built.URL, s.at.State.Text("next_url")); address != "" {
		var err error
		if r.URL, err = parseURL(address, r.URL); err != nil {
			return nil, fmt.Errorf("the url from buildRequest, or next_url in the state: %w", err)
		}
		r.Trusted = false
	}
	query := built.Query
	if next.URL != "" {
		inLink := r.URL.Query()
		query = slices.DeleteFunc(query, func(p script.Param) bool { return inLink.Has(p.Name) })
	}
	addParams(&r, query)
	r.Header = r.Header.Clone()
	maps.Copy(r.Header, built.Header)
	for _, body := range [][]byte{built.Body, next.JSON, []byte(next.Text)} {
		if len(body) > 0 {
			r.Body = body
		}
	}
	if s.Source.Method == nil && r.Body != nil {
		r.Method = http.MethodPost
	}
	r.Method = cmp.Or(built.Method, r.Method)
	return &r, nil
}

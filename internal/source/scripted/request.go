package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"http_loader/internal/httpclient"
	"http_loader/internal/source"
	"http_loader/internal/source/scripted/script"
)

// A nextPage is what getNextPage has said of the next request, as it is stored. It is never changed.
type nextPage struct {
	URL string `json:"url,omitempty"`
	// A body is in one of these. JSON within a string would hide its secrets from sealing.
	JSON json.RawMessage `json:"body,omitempty"`
	Text string          `json:"text,omitempty"`
	// Scrolls says that this very request has brought another page before, so that it cannot be repeated.
	Scrolls bool `json:"scrolls,omitempty"`
}

// then returns the page that follows n, which keeps what getNextPage leaves out. n may be nil.
func (n *nextPage) then(given *script.Request, base *url.URL) (*nextPage, error) {
	next := *cmp.Or(n, &nextPage{})
	if given.URL != "" {
		u, err := source.ParseURL(given.URL, base)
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

// String is equal for equal pages.
func (n *nextPage) String() string {
	if n == nil {
		return ""
	}
	return fmt.Sprintf("%q %q %q", n.URL, n.JSON, n.Text)
}

func (p *planner) Prepare(ctx context.Context) (_ source.Fetch, err error) {
	if p.attempt.Request == nil {
		p.attempt, err = p.newAttempt(ctx)
	}
	return p.attempt.Fetch(p.Reader), err
}

func (p *planner) newAttempt(ctx context.Context) (source.Attempt, error) {
	a, err := p.Scope.NewAttempt(ctx, p.Config)
	if err != nil {
		return a, err
	}
	p.hooked = p.hooks.context(a.Request.Header)
	p.hooked.State = p.at.State
	if p.Config.Anchored {
		p.hooked.Since = p.Config.ParamFormat.WriteStart(p.at.Since)
	}
	var built *script.Request
	if p.hooks.program.Has(script.BuildRequest) {
		if built, err = p.hooks.program.BuildRequest(ctx, p.hooked); err != nil {
			return source.Attempt{}, err
		}
	}
	a.Stored = a.Request // what hooks put into a request may be a secret that cannot be sealed
	a.Request, err = p.compose(*a.Stored, cmp.Or(built, &script.Request{}), cmp.Or(p.at.Next, &nextPage{}))
	return a, err
}

// compose lays what buildRequest returns over the config's request, and the next page over both.
func (p *planner) compose(r httpclient.Request, built *script.Request, next *nextPage) (*httpclient.Request, error) {
	if address := cmp.Or(next.URL, built.URL, p.at.State.Text("next_url")); address != "" {
		var err error
		if r.URL, err = source.ParseURL(address, r.URL); err != nil {
			return nil, fmt.Errorf("the url from buildRequest, or next_url in the state: %w", err)
		}
		r.Trusted = false
	}
	query := built.Query
	if next.URL != "" {
		inLink := r.URL.Query()
		query = slices.DeleteFunc(query, func(param script.Param) bool { return inLink.Has(param.Name) })
	}
	addParams(&r, query)
	r.Header = r.Header.Clone()
	maps.Copy(r.Header, built.Header)
	for _, body := range [][]byte{built.Body, next.JSON, []byte(next.Text)} {
		if len(body) > 0 {
			r.Body = body
		}
	}
	if p.Config.Method == nil && r.Body != nil {
		r.Method = http.MethodPost
	}
	r.Method = cmp.Or(built.Method, r.Method)
	return &r, nil
}

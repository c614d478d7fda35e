package auth

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// queryWay sends API keys as query parameters. It replaces a key that a next link repeats, which may be an old
// one, and leaves the rest of the query as it was written.
type queryWay struct {
	query secret.Text
}

func (*queryWay) traits() traits {
	return traits{name: "API key in the query", key: "auth_query"}
}

func (w *queryWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_query", Value: config.Credential(&w.query), Help: "Query parameters that hold API keys, as `name=value&name=value`."},
	}}
}

func (*queryWay) check(input) error { return nil }

func (w *queryWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *queryWay) sign(r *live.Reader, req *http.Request) error {
	keys := r.Form("auth_query", w.query)
	for name := range keys {
		if keys.Get(name) == "" {
			r.Fail("auth_query", errors.New("not of the form name=value"))
			break
		}
		r.Secrets.Add("auth_query "+name, keys.Get(name))
	}
	others := slices.DeleteFunc(strings.Split(req.URL.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // empty if malformed
		return pair == "" || keys.Has(name)
	})
	req.URL.RawQuery = strings.Join(append(others, keys.Encode()), "&")
	return r.Err
}

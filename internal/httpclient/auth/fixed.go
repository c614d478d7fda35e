package auth

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// fixedTitle heads the keys of the ways that send a value of the config as it is.
const fixedTitle = "Tokens and passwords"

// bearerWay sends a fixed token in the Authorization header.
type bearerWay struct {
	token  secret.Text
	prefix string
}

func (*bearerWay) traits() traits {
	return traits{name: "bearer token", key: "auth_bearer_token", authorization: true}
}

func (w *bearerWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_bearer_token", Value: config.Credential(&w.token), Help: "Token for the `Authorization` header."},
		{Name: "auth_bearer_prefix", Value: config.Text(&w.prefix), Help: "The word before it, such as `SSWS`, or `none`. Unset, it is `Bearer`."},
	}}
}

func (*bearerWay) check(p input) error {
	if p.hasAuthorization {
		return nil
	}
	return p.NeededBy("auth_bearer_token", "auth_bearer_prefix")
}

func (w *bearerWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *bearerWay) sign(r *live.Reader, req *http.Request) error {
	value := r.Secret("auth_bearer_token", w.token)
	if !httpguts.ValidHeaderFieldValue(value) {
		r.Fail("auth_bearer_token", errors.New("has a line break or another control character"))
	}
	if prefix := cmp.Or(w.prefix, bearer); !strings.EqualFold(prefix, "none") {
		value = prefix + " " + value
	}
	req.Header.Set("Authorization", value)
	return r.Err
}

// basicWay is HTTP Basic authentication.
type basicWay struct {
	username, password secret.Text
}

func (*basicWay) traits() traits {
	return traits{name: "Basic", key: "auth_basic_username", authorization: true}
}

func (w *basicWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_basic_username", Value: config.Live(&w.username), Help: "User name for HTTP Basic authentication, or an API key that stands for one."},
		{Name: "auth_basic_password", Value: config.Credential(&w.password), Help: "Its password, if it has one."},
	}}
}

func (*basicWay) check(p input) error {
	return p.NeededBy("auth_basic_username", "auth_basic_password")
}

func (w *basicWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *basicWay) sign(r *live.Reader, req *http.Request) error {
	user := r.Plain("auth_basic_username", w.username)
	if strings.Contains(user, ":") {
		r.Fail("auth_basic_username", errors.New("cannot hold a colon: the password goes in auth_basic_password"))
	}
	req.SetBasicAuth(user, r.Secret("auth_basic_password", w.password))
	r.Secrets.AddHeader("auth_basic", req.Header.Get("Authorization"))
	return r.Err
}

// headerWay sends API keys in headers of the API's own naming.
type headerWay struct {
	header secret.Text
}

func (*headerWay) traits() traits {
	return traits{name: "API key in a header", key: "auth_header"}
}

func (w *headerWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_header", Value: config.Sent(config.Repeatable(config.Credential(&w.header))), Help: "Headers that hold API keys, one `Name: value` a line."},
	}}
}

func (*headerWay) check(input) error { return nil }

func (w *headerWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *headerWay) sign(r *live.Reader, req *http.Request) error {
	header := r.Header("auth_header", w.header)
	for name, values := range header {
		r.Secrets.AddHeader("auth_header "+name, strings.Join(values, "; "))
	}
	maps.Copy(req.Header, header)
	return r.Err
}

// queryWay sends API keys as query parameters. It replaces a key that a next link repeats, which may be an old one.
type queryWay struct {
	query secret.Text
}

func (*queryWay) traits() traits {
	return traits{name: "API key in the query", key: "auth_query"}
}

func (w *queryWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_query", Value: config.Sent(config.Credential(&w.query)), Help: "Query parameters that hold API keys, as `name=value&name=value`."},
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
	setParameters(req.URL, keys)
	return r.Err
}

// setParameters adds parameters to a URL in place of any of the same name, and leaves the rest as it was written.
func setParameters(u *url.URL, parameters url.Values) {
	others := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // empty if malformed
		return pair == "" || parameters.Has(name)
	})
	u.RawQuery = strings.Join(append(others, parameters.Encode()), "&")
}

package httpclient

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"http_loader/internal/httpclient/live"

	"golang.org/x/net/http/httpguts"
)

// The ways to sign in here send a value of the config as it stands at the time of the request.

func (a *auth) setBearer(req *http.Request) error {
	r := live.Reader{Secrets: a.Secrets}
	value := r.Secret("auth_bearer_token", a.Config.Bearer.Token)
	if !httpguts.ValidHeaderFieldValue(value) {
		r.Fail("auth_bearer_token", errors.New("has a line break or another control character"))
	}
	if prefix := cmp.Or(a.Config.Bearer.Prefix, "Bearer"); !strings.EqualFold(prefix, "none") {
		value = prefix + " " + value
	}
	req.Header.Set("Authorization", value)
	return r.Err
}

func (a *auth) setBasic(req *http.Request) error {
	r := live.Reader{Secrets: a.Secrets}
	user := r.Plain("auth_basic_username", a.Config.Basic.Username)
	if strings.Contains(user, ":") {
		r.Fail("auth_basic_username", errors.New("cannot hold a colon: the password goes in auth_basic_password"))
	}
	req.SetBasicAuth(user, r.Secret("auth_basic_password", a.Config.Basic.Password))
	a.Secrets.AddHeader("auth_basic", req.Header.Get("Authorization"))
	return r.Err
}

func (a *auth) setKeyHeader(req *http.Request) error {
	r := live.Reader{Secrets: a.Secrets}
	header := r.Header("auth_header", a.Config.APIKey.Header)
	for name, values := range header {
		a.Secrets.AddHeader("auth_header "+name, strings.Join(values, "; "))
	}
	maps.Copy(req.Header, header)
	return r.Err
}

// setKeyQuery replaces a key that a next link repeats, which may be an old one, and leaves the rest of
// the query as it was written.
func (a *auth) setKeyQuery(req *http.Request) error {
	r := live.Reader{Secrets: a.Secrets}
	keys := r.Form("auth_query", a.Config.APIKey.Query)
	for name := range keys {
		if keys.Get(name) == "" {
			r.Fail("auth_query", errors.New("not of the form name=value"))
			break
		}
		a.Secrets.Add("auth_query "+name, keys.Get(name))
	}
	others := slices.DeleteFunc(strings.Split(req.URL.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // empty if malformed
		return pair == "" || keys.Has(name)
	})
	req.URL.RawQuery = strings.Join(append(others, keys.Encode()), "&")
	return r.Err
}

package httpclient

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// The ways to sign in here send a value of the config as it stands at the time of the request.

func (a *auth) setBearer(req *http.Request) error {
	r := keyReader{secrets: a.Secrets}
	value := r.hidden("auth_bearer_token", a.Config.Bearer.Token)
	if !httpguts.ValidHeaderFieldValue(value) {
		r.fail("auth_bearer_token", errors.New("has a line break or another control character"))
	}
	if prefix := cmp.Or(a.Config.Bearer.Prefix, "Bearer"); !strings.EqualFold(prefix, "none") {
		value = prefix + " " + value
	}
	req.Header.Set("Authorization", value)
	return r.err
}

func (a *auth) setBasic(req *http.Request) error {
	r := keyReader{secrets: a.Secrets}
	user := r.plain("auth_basic_username", a.Config.Basic.Username)
	if strings.Contains(user, ":") {
		r.fail("auth_basic_username", errors.New("cannot hold a colon: the password goes in auth_basic_password"))
	}
	req.SetBasicAuth(user, r.hidden("auth_basic_password", a.Config.Basic.Password))
	a.Secrets.AddHeader("auth_basic", req.Header.Get("Authorization"))
	return r.err
}

func (a *auth) setKeyHeader(req *http.Request) error {
	r := keyReader{secrets: a.Secrets}
	header, err := readHeader(a.Config.APIKey.Header)
	r.fail("auth_header", err)
	for name, values := range header {
		a.Secrets.AddHeader("auth_header "+name, strings.Join(values, "; "))
	}
	maps.Copy(req.Header, header)
	return r.err
}

// setKeyQuery replaces a key that a next link repeats, which may be an old one, and leaves the rest of
// the query as it was written.
func (a *auth) setKeyQuery(req *http.Request) error {
	r := keyReader{secrets: a.Secrets}
	keys, err := readForm(a.Config.APIKey.Query)
	r.fail("auth_query", err)
	for name := range keys {
		if keys.Get(name) == "" {
			r.fail("auth_query", errors.New("not of the form name=value"))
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
	return r.err
}

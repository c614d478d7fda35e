package httpclient

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"http_loader/internal/httpclient/httpx"
)

// auth is the ways to sign in that a config asks for, each wrapped around the next.
type auth struct {
	Options
	guard   *guard
	wire    http.RoundTripper // for logins
	direct  http.RoundTripper // the same, past any proxy
	refresh *refresher        // nil without a refresh token

	top     http.RoundTripper
	methods []string
	used    sync.Once
}

func newAuth(o Options, g *guard, wire, direct http.RoundTripper) (*auth, error) {
	a, c := &auth{Options: o, guard: g, wire: wire, direct: direct, top: wire}, o.Config
	// From the wire upwards: a signature comes last, so that it covers what the others have added.
	for _, way := range []struct {
		method string
		given  bool
		wrap   func(next http.RoundTripper) (http.RoundTripper, error)
	}{
		{"AWS Signature Version 4", c.AWS.Service != "", a.aws},
		{"HMAC", c.HMAC.Secret.IsSet(), a.signing(newHMAC(c.HMAC, o.Secrets).sign)},
		{"digest", c.Digest.Username.IsSet(), a.digest},
		{"OAuth2", c.OAuth2.TokenURL.IsSet(), a.oauth2},
		{"Google service account", c.Google.IsSet(), a.google},
		{"bearer token", c.Bearer.Token.IsSet(), a.signing(a.setBearer)},
		{"Basic", c.Basic.Username.IsSet(), a.signing(a.setBasic)},
		{"API key in a header", c.APIKey.Header.IsSet(), a.signing(a.setKeyHeader)},
		{"API key in the query", c.APIKey.Query.IsSet(), a.signing(a.setKeyQuery)},
		{"cookie login", c.Cookie.URL.IsSet(), a.cookies},
	} {
		if !way.given {
			continue
		}
		var err error
		if a.top, err = way.wrap(a.top); err != nil {
			return nil, err
		}
		a.methods = append(a.methods, way.method)
	}
	return a, nil
}

// SignsIn names the ways in which the Client adds credentials to a request.
func (c *Client) SignsIn() []string { return slices.Clone(c.auth.methods) }

func (a *auth) RoundTrip(req *http.Request) (*http.Response, error) {
	a.used.Do(func() {
		if len(a.methods) > 0 {
			a.guard.audit("credentials are in use for " + httpx.Origin(req.URL) + ", by " + strings.Join(a.methods, " and "))
		}
	})
	return a.top.RoundTrip(req)
}

func (a *auth) close() {
	if a.refresh != nil {
		a.refresh.close()
	}
}

func (a *auth) digest(next http.RoundTripper) (http.RoundTripper, error) {
	return newDigestAuth(a.Config.Digest, a.Secrets, next), nil
}

func (a *auth) cookies(next http.RoundTripper) (http.RoundTripper, error) {
	login, err := newCookieLogin(a.Config.Cookie, a.guard, a.wire)
	return &session{obtain: login.obtain, next: next}, err
}

// signing makes a way to sign in of a function that changes each request. It tries the function at
// once, which finds faults in the config and makes its secrets known.
func (a *auth) signing(sign func(*http.Request) error) func(http.RoundTripper) (http.RoundTripper, error) {
	return func(next http.RoundTripper) (http.RoundTripper, error) {
		trial, _ := http.NewRequest(http.MethodGet, "https://trial.invalid/", strings.NewReader("")) // the URL is valid
		return httpx.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
			req = httpx.Rewind(req)
			if err := sign(req); err != nil {
				return nil, err
			}
			return next.RoundTrip(req)
		}), sign(trial)
	}
}

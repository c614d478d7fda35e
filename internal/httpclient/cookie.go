package httpclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// shortestSession is the length from which a cookie counts as a secret. Shorter ones are settings,
// such as "true" or "en-US", and hiding those would garble logs and refuse harmless links.
const shortestSession = 8

// cookieLogin obtains cookies by a login request.
type cookieLogin struct {
	config config.Cookie
	guard  *guard
	wire   http.RoundTripper
}

func newCookieLogin(c config.Cookie, g *guard, wire http.RoundTripper) (*cookieLogin, error) {
	login := &cookieLogin{config: c, guard: g, wire: wire}
	_, err := login.read()
	return login, err
}

// read returns the login request, with the present values of its secrets.
func (c *cookieLogin) read() (*Request, error) {
	r := live.Reader{Secrets: c.guard.secrets}
	u := r.URL("auth_cookie_url", c.config.URL)
	header := r.Header("auth_cookie_header", c.config.Header)
	body := r.Escaped("auth_cookie_body", c.config.Body, live.EscapeInBody)
	if r.Err != nil {
		return nil, r.Err
	}
	if live.IsForm(body) {
		body = strings.TrimSpace(body) // the line break that ends a YAML block is no part of the last value
		httpx.SetDefault(header, "Content-Type", "application/x-www-form-urlencoded")
	}
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	method = cmp.Or(strings.ToUpper(c.config.Method), method)
	if !httpguts.ValidHeaderFieldName(method) { // methods have the same syntax
		return nil, &config.Error{Key: "auth_cookie_method", Err: fmt.Errorf("%q is not an HTTP method", method)}
	}
	c.guard.secrets.AddRequest("login", u, header, []byte(body))
	return &Request{Method: method, URL: u, Header: header, Body: []byte(body)}, nil
}

func (c *cookieLogin) obtain(ctx context.Context) (credential, time.Duration, error) {
	r, err := c.read()
	if err != nil {
		return nil, 0, err
	}
	jar := newJar(r.URL, c.guard)
	lifetime, err := c.fill(ctx, jar, r)
	if err != nil {
		return nil, 0, fmt.Errorf("auth_cookie_url %s: %w", secret.Endpoint(r.URL), err)
	}
	c.guard.audit("cookies were obtained from " + secret.Endpoint(r.URL) + ", by a login")
	return jar, lifetime, nil
}

// fill logs in, and returns the time until auth_cookie_exp or the end of the first cookie to run out.
func (c *cookieLogin) fill(ctx context.Context, jar *jar, r *Request) (time.Duration, error) {
	var set []*http.Cookie
	bare := httpx.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := c.wire.RoundTrip(req)
		if err == nil {
			set = append(set, jar.keep(req.URL, resp)...)
		}
		return resp, err
	})
	signed := httpx.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
		req = httpx.Rewind(req)
		jar.sign(req)
		return bare(req)
	})
	f := newFollower(c.guard, r.URL, signed, bare)
	f.becomesGet = leadsToLandingPage
	reply, err := f.fetch(ctx, r)
	switch {
	case err != nil:
		return 0, err
	case reply.status >= http.StatusBadRequest:
		return 0, reply.refusal("the login was refused", c.guard.secrets)
	case len(set) == 0:
		return 0, reply.refusal("the login set no cookie", c.guard.secrets)
	}
	lifetime := c.config.Expiry
	for _, cookie := range set {
		if left := early(timeLeft(cookie)); left > 0 && (lifetime == 0 || left < lifetime) {
			lifetime = left
		}
	}
	return lifetime, nil
}

// leadsToLandingPage is the redirect rule for a login, which must not post its password to the page
// that it is sent on to.
func leadsToLandingPage(status int, _ hop, _ *url.URL) bool {
	return status == http.StatusFound || status == http.StatusSeeOther
}

// timeLeft is 0 for a cookie with no end, and negative for one that is being removed.
func timeLeft(c *http.Cookie) time.Duration {
	if c.MaxAge != 0 || c.Expires.IsZero() {
		return time.Duration(min(c.MaxAge, 1<<30)) * time.Second
	}
	return time.Until(c.Expires)
}

// A jar holds the cookies of one login, and those that later responses renew.
type jar struct {
	cookies *cookiejar.Jar
	login   *url.URL
	guard   *guard
	warn    sync.Once
}

func newJar(login *url.URL, g *guard) *jar {
	cookies, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	return &jar{cookies: cookies, login: login, guard: g}
}

// sign adds the cookies that apply to req, and reports whether there were any.
func (j *jar) sign(req *http.Request) bool {
	cookies := j.cookies.Cookies(req.URL)
	for _, cookie := range cookies {
		req.AddCookie(cookie)
	}
	return len(cookies) > 0
}

// keep stores a response's cookies, and returns those that were set rather than removed.
func (j *jar) keep(u *url.URL, resp *http.Response) (set []*http.Cookie) {
	cookies := resp.Cookies()
	j.cookies.SetCookies(u, cookies)
	for _, cookie := range cookies {
		if cookie.Value == "" || timeLeft(cookie) < 0 {
			continue
		}
		if len(cookie.Value) >= shortestSession {
			j.guard.secrets.Add("cookie "+cookie.Name, cookie.Value)
		}
		set = append(set, cookie)
	}
	return set
}

func (j *jar) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	if !j.sign(req) {
		j.warn.Do(func() {
			j.guard.log.Warn("no cookie from auth_cookie_url applies to " + secret.Endpoint(req.URL) +
				": see the Domain, Path and Secure that the login gives them")
		})
	}
	resp, err := next.RoundTrip(req)
	if err == nil {
		j.keep(req.URL, resp)
	}
	return resp, err
}

// refusedBy also knows the way of web applications, which send a lapsed session back to the login.
func (j *jar) refusedBy(resp *http.Response) bool {
	if to, err := resp.Location(); err == nil && httpx.IsRedirect(resp.StatusCode) {
		return httpx.Origin(to) == httpx.Origin(j.login) && to.Path == j.login.Path
	}
	return resp.StatusCode == http.StatusUnauthorized
}

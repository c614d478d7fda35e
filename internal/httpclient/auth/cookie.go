package auth

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/secret"
)

// shortestSession is the length from which a cookie counts as a secret. Shorter ones are settings,
// such as "true" or "en-US", and hiding those would garble logs and refuse harmless links.
const shortestSession = 8

const cookiePrefix = "auth_cookie_"

// cookieWay sends the cookies that a login request sets.
type cookieWay struct {
	loginKeys
	expiry time.Duration
}

func (*cookieWay) traits() traits {
	return traits{name: "cookie login", key: "auth_cookie_url"}
}

func (w *cookieWay) keys() config.Group {
	return config.Group{Title: "Cookie login", Keys: append(
		w.requestKeys(cookiePrefix, "Login URL. The cookies it sets go with every request."),
		config.Key{Name: "auth_cookie_exp", Value: config.Duration(&w.expiry), Default: "0s", Help: "Log in again after this long. At `0s`, only when a cookie runs out or is refused."},
	)}
}

func (w *cookieWay) check(p input) error {
	return p.NeededBy("auth_cookie_url", config.Names(w.keys().Keys)...)
}

func (w *cookieWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	obtain := func(ctx context.Context) (credential, time.Duration, error) { return w.login(ctx, o) }
	_, err := w.request(o.reader(), cookiePrefix)
	return &session{obtain: obtain, next: next}, err
}

func (w *cookieWay) login(ctx context.Context, o Options) (credential, time.Duration, error) {
	r, err := w.request(o.reader(), cookiePrefix)
	if err != nil {
		return nil, 0, err
	}
	jar := newJar(r.URL, o)
	lifetime, err := w.fill(ctx, o, jar, *r)
	if err != nil {
		return nil, 0, fmt.Errorf("auth_cookie_url %s: %w", secret.Endpoint(r.URL), err)
	}
	o.Audit("cookies were obtained from " + secret.Endpoint(r.URL) + ", by a login")
	return jar, lifetime, nil
}

// fill logs in, and returns the time until auth_cookie_exp or the end of the first cookie to run out.
func (w *cookieWay) fill(ctx context.Context, o Options, jar *jar, r Request) (time.Duration, error) {
	var set []*http.Cookie
	r.Bare = httpx.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := o.Transport.RoundTrip(req)
		if err == nil {
			set = append(set, jar.keep(req.URL, resp)...)
		}
		return resp, err
	})
	r.Signed = httpx.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
		req = httpx.Rewind(req)
		jar.sign(req)
		return r.Bare.RoundTrip(req)
	})
	reply, err := o.fetch(ctx, r)
	switch {
	case err != nil:
		return 0, err
	case reply.status >= http.StatusBadRequest:
		return 0, reply.refusal("the login was refused", o.Secrets)
	case len(set) == 0:
		return 0, reply.refusal("the login set no cookie", o.Secrets)
	}
	lifetime := w.expiry
	for _, cookie := range set {
		jar.paths = append(jar.paths, cmp.Or(cookie.Path, r.URL.Path))
		if isSession(cookie, set) {
			o.Secrets.AddSession(cookieName(cookie), cookie.Value)
		}
		if left := early(timeLeft(cookie)); left > 0 && (lifetime == 0 || left < lifetime) {
			lifetime = left
		}
	}
	return lifetime, nil
}

// isSession reports whether one of a login's cookies is what signs in. Another may hold an id that a link needs as it is.
func isSession(c *http.Cookie, all []*http.Cookie) bool {
	alone := !slices.ContainsFunc(all, func(other *http.Cookie) bool { return other.Name != c.Name })
	return len(c.Value) >= shortestSession && (alone || c.HttpOnly || secret.Sensitive(c.Name))
}

func cookieName(c *http.Cookie) string { return "cookie " + c.Name }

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
	paths   []string // of the login's cookies
	secrets *secret.Set
	log     *slog.Logger
	warn    sync.Once
}

func newJar(login *url.URL, o Options) *jar {
	cookies, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	return &jar{cookies: cookies, login: login, secrets: o.Secrets, log: o.Log}
}

// sign adds the cookies that apply to req, and reports whether there were any. If none is for its path, it gets
// those of the login's: without its session, an API may answer with only what is public.
func (j *jar) sign(req *http.Request) bool {
	cookies := j.cookies.Cookies(req.URL)
	for _, path := range j.paths {
		if len(cookies) == 0 {
			cookies = j.cookies.Cookies(&url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: path})
		}
	}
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
			j.secrets.Add(cookieName(cookie), cookie.Value)
		}
		set = append(set, cookie)
	}
	return set
}

func (j *jar) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	req.URL = j.secrets.RenewLink(req.URL)
	signed := j.sign(req)
	if !signed {
		j.warn.Do(func() {
			j.log.Warn("no cookie from auth_cookie_url applies to " + secret.Endpoint(req.URL) +
				": see the Domain and Secure that the login gives them")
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

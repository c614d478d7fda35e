package httpclient

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A webApp sets a numbered cookie on the redirect from its login, and takes the newest only.
type webApp struct {
	maxAge  int
	session atomic.Int32
}

func (a *webApp) serve(w http.ResponseWriter, r *http.Request) {
	renew := func() {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: fmt.Sprint("session-", a.session.Add(1)), Path: "/", MaxAge: a.maxAge})
	}
	switch valid := r.Header.Get("Cookie") == fmt.Sprint("sid=session-", a.session.Load()); {
	case r.URL.Path == "/login" && r.Method == http.MethodPost:
		renew()
		http.Redirect(w, r, "/welcome", http.StatusFound)
	case !valid && r.URL.Path == "/page":
		http.Redirect(w, r, "/login?from=page", http.StatusFound)
	case !valid || r.Method != http.MethodGet:
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/renew":
		renew()
	default:
		say(w, r.Header.Get("Cookie"))
	}
}

func withWebApp(t *testing.T, expiry time.Duration, test func(*testing.T, *fixture, *webApp)) {
	synctest.Test(t, func(t *testing.T) {
		f, app := newFixture(t, "http://app.test"), &webApp{}
		f.serveInMemory(app.serve)
		f.signIn("auth_cookie_url", "http://app.test/login", "auth_cookie_body", "user=ann", "auth_cookie_exp", expiry.String())
		test(t, f.start(), app)
	})
}

func TestCookiesFollowTheSession(t *testing.T) {
	withWebApp(t, 0, func(t *testing.T, f *fixture, app *webApp) {
		f.get("/", "sid=session-1")
		f.get("/renew", "")
		time.Sleep(1000 * time.Hour)
		f.get("/", "sid=session-2")
		app.session.Store(10)
		f.get("/", "sid=session-11")
		app.session.Store(20)
		f.get("/page", "sid=session-21")
		equal(t, "masked cookie", f.Secrets.Mask("session-21"), "***")
	})
}

func TestCookiesAreRenewedInTime(t *testing.T) {
	withWebApp(t, time.Hour, func(_ *testing.T, f *fixture, app *webApp) {
		f.get("/", "sid=session-1")
		time.Sleep(time.Hour - time.Second)
		f.get("/", "sid=session-1")
		time.Sleep(time.Second)
		app.maxAge = 600
		f.get("/", "sid=session-2")
		time.Sleep(590 * time.Second)
		f.get("/", "sid=session-3")
	})
}

func TestFailedLogins(t *testing.T) {
	for _, tc := range []struct {
		status             int
		cookie, body, want string
	}{
		{403, "sid=anonymous", "<html><style>p{}</style><h1>Wrong\npassword</h1>" + canary, "the login was refused: status 403 Forbidden: Wrong password ***"},
		{500, "", strings.Repeat("x", 195) + canary + "yyyy", "the login was refused: status 500 Internal Server Error: " + strings.Repeat("x", 195) + "***yy…"},
		{200, "", `{"errors":[{"code":4010}]}`, `the login set no cookie: status 200 OK: [{"code":4010}]`},
		{200, "", `{"jwt":"unknown-to-us"}`, "the login set no cookie: status 200 OK"},
		{200, "sid=gone; Max-Age=0", "", "the login set no cookie: status 200 OK"},
	} {
		f := newFixture(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Set-Cookie", tc.cookie)
			w.WriteHeader(tc.status)
			say(w, tc.body)
		}))
		f.signIn("auth_cookie_url", f.Home.String()+"/login?v=2", "auth_cookie_body", `{"password":"`+canary+`"}`)
		err := f.start().fails(f.request("/logs", ""), tc.want)
		equal(t, "error", err.Error(), fmt.Sprintf("GET %s/logs: auth_cookie_url %[1]s/login: %s", f.Home, tc.want))
	}
}

func TestACookieForAnotherPathIsSentAndOneForAnotherDomainPointedOut(t *testing.T) {
	for cookie, want := range map[string]string{"sid=1; Path=/admin": "sid=1", "sid=1": "sid=1", "sid=1; Domain=other.test": ""} {
		f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/logs" {
				w.Header().Set("Set-Cookie", cookie)
			}
			say(w, r.Header.Get("Cookie"))
		}))
		f.signIn("auth_cookie_url", f.Home.String()+"/users/login")
		f.start().get("/logs", want)
		f.get("/logs", want)
		warnings := strings.Count(f.logged.String(), "no cookie from auth_cookie_url applies to "+f.Home.String()+"/logs")
		equal(t, "one warning for "+cookie, warnings == 1, want == "")
	}
}

func TestSecretsAreEscapedInALogin(t *testing.T) {
	for _, tc := range []struct{ query, body, want string }{
		{"?key={{secrets.odd}}&v=2", "", `GET /?key=a%22b%26c%2B+%3Cd&v=2  `},
		{"", `{"a":"\"", "key": "x{{secrets.odd}}", "n": {{secrets.number}}}`, `POST / application/json {"a":"\"", "key": "xa\"b\u0026c+ \u003cd", "n": 123}`},
		{"", "user=ann&key={{secrets.odd}}\n", `POST / application/x-www-form-urlencoded user=ann&key=a%22b%26c%2B+%3Cd`},
		{"", `<key v="1">{{secrets.odd}}</key>`, `POST /  <key v="1">a&#34;b&amp;c+ &lt;d</key>`},
		{"", "{{secrets.odd}}", `POST /  a"b&c+ <d`},
	} {
		requests := make(chan string, 2)
		f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests <- strings.Join([]string{r.Method, r.RequestURI, r.Header.Get("Content-Type"), bodyOf(r)}, " ")
			w.Header().Set("Set-Cookie", "sid=1")
		}))
		f.setSecret("odd", `a"b&c+ <d`)
		f.setSecret("number", "123")
		f.signIn("auth_cookie_url", f.Home.String()+tc.query, "auth_cookie_body", tc.body)
		f.start().get("/", "")
		equal(t, "login", <-requests, tc.want)
	}
}

func TestTheLoginsHeadersGoToTheLoginOnly(t *testing.T) {
	login := make(chan string, 1)
	f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			login <- r.Header.Get("X-Tenant") + " " + r.Header.Get("Content-Type")
			w.Header().Set("Set-Cookie", "sid=1")
		}
		echo("X-Tenant", "Cookie")(w, r)
	}))
	f.setSecret("tenant", "acme")
	f.configure("auth_cookie_url", f.Home.String()+"/login", "auth_cookie_body", "user=ann",
		"auth_cookie_header", "X-Tenant: {{secrets.tenant}}\nContent-Type: text/plain").start().get("/", "-|sid=1")
	equal(t, "the login's headers", <-login, "acme text/plain")
}

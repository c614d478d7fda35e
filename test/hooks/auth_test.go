package hooks_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/rig"
)

const login = `async function getAuth() {
	const {token} = await (await fetch("/login", {method: "POST"})).json();
	return {headers: {Authorization: "Bearer " + token}};
}
`

// A gate gives out tokens, and lets only the latest through.
type gate struct {
	logins  atomic.Int64
	revoked atomic.Int64 // the number of a token that is no longer good
	refusal int          // unset: 401
	next    http.Handler
}

func (g *gate) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	switch n := g.logins.Load(); {
	case req.URL.Path == "/login":
		rig.JSON(fmt.Sprintf(`{"token": "canary-token-%d"}`, g.logins.Add(1)))(w, req)
	case req.Header.Get("Authorization") != fmt.Sprintf("Bearer canary-token-%d", n) || g.revoked.Load() == n:
		rig.Reply(cmp.Or(g.refusal, http.StatusUnauthorized), "refused: "+req.Header.Get("Authorization"))(w, req)
	default:
		g.next.ServeHTTP(w, req)
	}
}

func wantNoCanary(r *rig.Rig, s *rig.Source) {
	r.Helper()
	s.Stop()
	r.Equal(r.Logs("canary"), []string{})
	content, err := os.ReadFile(s.StateFile())
	r.Must(err)
	if strings.Contains(string(content), "canary") {
		r.Errorf("the state file holds a secret: %s", s.Saved())
	}
}

// A way is one of the planners, reading a feed.
type way struct {
	source string
	keys   rig.Keys
}

var ways = map[string]way{
	"hooks":     {all, nil},
	"templates": {"", rig.Keys{"url": api + "/?after={{.Response.Body.next | default 0}}", "records": ".events"}},
	"declared": {"", rig.Keys{
		"records": ".events", "pagination": "cursor", "cursor_path": ".next", "cursor_param": "after", "has_more_path": ".more",
	}},
}

func TestALoginIsKeptUntilItIsRefusedOrOld(t *testing.T) {
	each(t, ways, func(r *rig.Rig, w way) {
		f := newFeed(5)
		g := &gate{next: f}
		r.Serve(host, g)
		s := r.Start(scripted(r, login+w.source, rig.Keys{"script_fetch": "on"}.With(w.keys)))
		r.Sleep(10 * time.Minute)
		r.Equal(g.logins.Load(), int64(1))
		g.revoked.Store(1)
		f.total.Store(7)
		r.Sleep(10 * time.Minute)
		r.Equal(g.logins.Load(), int64(2))
		r.Sleep(25 * time.Minute)
		r.Equal(g.logins.Load(), int64(3))
		r.Equal(s.Sink.Field("id"), upTo(7))
		wantNoCanary(r, s)
	})
}

func TestATTLOfZeroIsOnePoll(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, &gate{next: newFeed(3)})
		r.Start(scripted(r, login+all, rig.Keys{"script_fetch": "on", "script_auth_ttl": "0s"}))
		r.Equal(rig.URIs(r.Await(5)), []string{"/login", "/?after=0", "/?after=2", "/login", "/?after=3"})
	})
}

func TestLoginsThatDoNotHelpArePaced(t *testing.T) {
	each(t, ways, func(r *rig.Rig, w way) {
		g := &gate{next: rig.Reply(http.StatusUnauthorized, "no")}
		r.Serve(host, g)
		s := r.Source(scripted(r, login+w.source, rig.Keys{"script_fetch": "on"}.With(w.keys)))
		r.WantError(s.RunOnce(), "status 401")
		r.Equal(g.logins.Load(), int64(2))
		s.Start()
		r.Sleep(time.Hour)
		if n := g.logins.Load(); n < 10 || n > 30 {
			r.Errorf("%d logins in an hour", n)
		}
	})
}

func TestA403GetsANewLoginButNoStreamOfThem(t *testing.T) {
	each(t, ways, func(r *rig.Rig, w way) {
		f := newFeed(3)
		g := &gate{next: f, refusal: http.StatusForbidden}
		r.Serve(host, g)
		s := r.Start(scripted(r, login+w.source, rig.Keys{"script_fetch": "on", "script_auth_ttl": "24h"}.With(w.keys)))
		for n := range int64(3) {
			r.Sleep(2 * time.Minute)
			r.Equal(g.logins.Load(), n+1)
			g.revoked.Store(n + 1)
		}
		f.total.Store(5)
		r.Sleep(2 * time.Minute)
		r.Equal(s.Sink.Field("id"), upTo(5))

		g = &gate{next: rig.Reply(http.StatusForbidden, "no"), refusal: http.StatusForbidden}
		r.Serve(host, g)
		r.Sleep(time.Hour)
		if n := g.logins.Load(); n < 2 || n > 10 {
			r.Errorf("%d logins in an hour", n)
		}
	})
}

func TestErrorActionHasGetAuthCalledAgain(t *testing.T) {
	each(t, ways, func(r *rig.Rig, w way) {
		f := newFeed(3)
		g := &gate{next: f, refusal: http.StatusBadRequest}
		r.Serve(host, g)
		keys := rig.Keys{"script_fetch": "on", "error_action": `if .status == 400 then "login" else null end`}
		s := r.Start(scripted(r, login+w.source, keys.With(w.keys)))
		for n := range int64(3) {
			r.Sleep(2 * time.Minute)
			r.Equal(g.logins.Load(), n+1)
			g.revoked.Store(n + 1)
		}
		f.total.Store(5)
		r.Sleep(2 * time.Minute)
		r.Equal(s.Sink.Field("id"), upTo(5))
	})
}

func TestTheBodyFromGetAuthIsMergedIntoAForm(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`[]`))
		r.Start(scripted(r, `function getAuth() { return {body: {token: "a&b"}} }`, rig.Keys{"body": "q=1"}))
		r.Equal(r.Await(1)[0].Body, "q=1&token=a%26b")
	})
}

func TestAllThatGetAuthReturnsIsSent(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`[]`))
		r.Start(scripted(r, `function getAuth() {
			return {headers: {"X-Key": "k" + btoa("a:b")}, cookie: "sid=one", query: {sig: "a+b"}, body: {user: "me"}};
		}`, rig.Keys{"url": api + "/?q=1", "header": "Cookie: lang=en", "body": `{"id": 18446744073709551557}`}))
		q := r.Await(1)[0]
		r.Equal([]string{q.URI, q.Header.Get("X-Key"), q.Header.Get("Cookie"), q.Body},
			[]string{"/?q=1&sig=a%2Bb", "kYTpi", "lang=en; sid=one", `{"id":18446744073709551557,"user":"me"}`})
	})
}

func TestACredentialInALinkIsNotStoredAndWorksAfterARestart(t *testing.T) {
	const inQuery = `function getAuth() { return {query: {t: "canary-" + Date.now()}} }`
	const fromEnv = `function buildRequest(ctx) { return {query: {t: ctx.env.PAT}} }`
	const follow = `; function getNextPage(ctx, q, r) { return {url: r.body.link} }`
	each(t, map[string]way{
		"getAuth":              {inQuery + follow, nil},
		"getAuth and declared": {inQuery, rig.Keys{"pagination": "next_url", "next_url_path": ".link"}},
		"script_env":           {fromEnv + follow, rig.Keys{"script_env": "PAT={{secrets.KEY}}"}},
		"the environment":      {fromEnv + follow, nil},
	}, func(r *rig.Rig, w way) {
		r.Setenv("PAT", "canary-of-the-process")
		r.Secret("KEY", "canary-in-a-file")
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			rig.JSON(fmt.Sprintf(`{"link": "/?after=%d&t=%s&z=1"}`, afterOf(req)+1, req.FormValue("t")))(w, req)
		})
		s := r.Source(scripted(r, w.source, rig.Keys{"max_pages": "1"}.With(w.keys)))
		r.Must(s.RunOnce())
		wantNoCanary(r, s)
		r.Must(s.RunOnce())
		uri := r.Requests()[1].URI
		r.Equal([]bool{strings.Contains(uri, "after=1"), strings.Contains(uri, "t=canary-"), strings.Contains(uri, "z=1")}, []bool{true, true, true})
	})
}

func TestTheConsoleAndExceptionsAreMasked(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Secret("KEY", "canary-in-a-file")
		r.Setenv("ODD_NAME", "canary-of-the-process")
		r.Serve(host, rig.Reply(200, `{"access_token": "canary-fetched", "x": "canary-returned"}`, "Set-Cookie", "s=canary-cookie; HttpOnly"))
		s := r.Start(scripted(r, `
			async function getAuth(ctx) {
				const answer = await fetch("/login");
				const body = await answer.json();
				console.log("got", body, answer.headers.get("Set-Cookie"), ctx.env["ODD_" + "NAME"]);
				return {headers: {"X-Odd": body.x}};
			}
			function parseResponse(ctx, r) { console.warn(1, [r.body.x]); throw new Error("with " + ctx.env.K) }`,
			rig.Keys{"script_fetch": "on", "script_env": "K={{secrets.KEY}}"}))
		r.WantLog("INFO", `script: got {"access_token": "***", "x": "***"} s=***; HttpOnly ***`)
		r.WantLog("WARN", `script: 1 ["***"]`)
		r.WantLog("ERROR", "hooks.js:8: parseResponse: Error: with ***")
		wantNoCanary(r, s)
	})
}

func TestCredentialsStayWithTheHostsThatMayHaveThem(t *testing.T) {
	each(t, map[string]string{"a stranger": "", "an allowed host": "Bearer canary"}, func(r *rig.Rig, want string) {
		r.Serve(host, rig.JSON(`[]`))
		r.Serve("other.test", rig.JSON(`[]`))
		keys := rig.Keys{"script_fetch": "on"}
		if want != "" {
			keys["allowed_hosts"] = "other.test"
		}
		r.Must(r.Source(scripted(r, `
			const headers = {Authorization: "Bearer canary"};
			async function getAuth() { await fetch("http://other.test/login", {headers}); return {headers} }
			function getNextPage(ctx, q) { return q.url.includes("api") && {url: "http://other.test/"} }`, keys)).RunOnce())
		var got []string
		for _, q := range r.Requests() {
			got = append(got, q.Header.Get("Authorization"))
		}
		r.Equal(got, []string{want, "Bearer canary", want})
	})
}

func TestFetchFails(t *testing.T) {
	type failure struct{ allowed, call, says string }
	each(t, map[string]failure{
		"unless allowed":      {"off", `"/login"`, "set script_fetch to on"},
		"for a file":          {"on", `"file:///absent"`, "does not start with http://"},
		"at the time limit":   {"on", `"/login"`, "no response headers within 2m"},
		"with a secret in it": {"on", `"http://other.test/", {method: "POST", body: ctx.env.K}`, "add it to allowed_hosts"},
	}, func(r *rig.Rig, c failure) {
		r.Serve(host, rig.Hang())
		r.Serve("other.test", rig.JSON(`{}`))
		r.Secret("KEY", "canary-in-a-file")
		s := r.Source(scripted(r, "async function getAuth(ctx) {\n await fetch("+c.call+") }",
			rig.Keys{"script_fetch": c.allowed, "script_env": "K={{secrets.KEY}}"}))
		r.WantError(s.RunOnce(), "hooks.js:2: getAuth", c.says)
		r.Equal(slices.ContainsFunc(r.Requests(), func(q rig.Request) bool { return q.Host != host }), false)
	})
}

func TestAStopDoesNotWaitForAFetch(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Hang())
		s := r.Start(scripted(r, login+all, rig.Keys{"script_fetch": "on", "script_timeout": "1h"}))
		s.Stop()
		r.Equal(time.Since(rig.Epoch), time.Duration(0))
	})
}

package hooks_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/internal/cli/flbconf"
	"http_loader/test/harness"
	"http_loader/test/rig"
)

// example returns the keys of an example's input, pointed at another origin.
func example(t *testing.T, name, origin string) rig.Keys {
	t.Helper()
	config, err := flbconf.Read(filepath.Join(harness.Root(), "examples", "hooks", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	keys := rig.Keys{}
	for _, p := range config.Inputs[0].Properties {
		keys[p.Key] = p.Value
	}
	u, err := url.Parse(keys["url"])
	if err != nil {
		t.Fatal(err)
	}
	return keys.With(rig.Keys{"url": origin + u.Path, "script": filepath.Join(harness.Root(), keys["script"])})
}

// A graph is a GraphQL API with an event for each second from start on. It gives at most 40 at a time.
type graph struct {
	start  time.Time
	total  atomic.Int64
	errors atomic.Int64 // how many of the next answers hold one
}

func (g *graph) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var query struct {
		Variables struct {
			Since      time.Time
			Skip, Take int
		}
	}
	if json.NewDecoder(req.Body).Decode(&query) != nil || req.Header.Get("Authorization") != "Bearer graph-token" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if g.errors.Add(-1) >= 0 {
		rig.JSON(`{"data": {"auditEvents": {"nodes": []}}, "errors": [{"message": "the query took too long"}]}`)(w, req)
		return
	}
	v := query.Variables
	first := max(1, int(v.Since.Sub(g.start)/time.Second)) + v.Skip
	var nodes []string
	for id := first; id < first+min(v.Take, 40) && id <= int(g.total.Load()); id++ {
		nodes = append(nodes, fmt.Sprintf(`{"id": %d, "createdAt": %q}`, id, g.start.Add(time.Duration(id)*time.Second).Format(time.RFC3339)))
	}
	rig.JSON(`{"data": {"auditEvents": {"nodes": [`+strings.Join(nodes, ",")+`]}}}`)(w, req)
}

func newGraph(total int64) *graph {
	g := &graph{start: time.Now().Add(-time.Hour).Truncate(time.Second)}
	g.total.Store(total)
	return g
}

// A portal has a feed behind a login that needs a nonce.
type portal struct {
	*feed
	nonces, session atomic.Int64
}

func (p *portal) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var login struct {
		User, Password string
		Nonce          int64
	}
	_ = json.NewDecoder(req.Body).Decode(&login) // only a login has a body
	cookie := func(n int64) string { return "sid=session-number-" + strconv.FormatInt(n, 10) }
	switch {
	case req.URL.Path == "/session/nonce":
		rig.JSON(fmt.Sprintf(`{"nonce": %d}`, p.nonces.Add(1)))(w, req)
	case req.URL.Path == "/session" && login.User == "auditor" && login.Password == "portal-password" && login.Nonce == p.nonces.Load():
		rig.Reply(200, "", "Set-Cookie", cookie(p.session.Add(1))+"; HttpOnly", "Set-Cookie", "zone=eu; Path=/")(w, req)
	case req.URL.Path == "/api/audit" && req.Header.Get("Cookie") == cookie(p.session.Load())+"; zone=eu":
		p.feed.ServeHTTP(w, req)
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func TestTheGraphQLExample(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		g := newGraph(250)
		r.Serve(host, g)
		r.Secret("GRAPHQL_TOKEN", "graph-token")
		s := r.Start(example(r.T, "graphql", api))
		r.Equal(s.Sink.Field("id"), upTo(250))
		g.total.Store(300)
		g.errors.Store(2)
		s.Restart()
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Field("id"), upTo(300))
		r.WantLog("graphql.js:20: parseResponse: Error: the query took too long")
		wantSaved(r, s, `"newest":"1999-12-31T23:05:00Z"`)
	})
}

func TestTheCookieLoginExample(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := &portal{feed: newFeed(5)}
		r.Serve(host, p)
		r.Secret("PORTAL_PASSWORD", "portal-password")
		s := r.Start(example(r.T, "cookie-login", api))
		p.session.Add(1) // which ends the one that the source has
		p.total.Store(8)
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Field("id"), upTo(8))
		r.Equal(p.nonces.Load(), int64(2))
	})
}

// The examples run in the plugin beside hooks that never end, and that is stopped in the middle of one.
func TestInThePlugin(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		g, p, receiver := newGraph(250), &portal{feed: newFeed(5)}, harness.NewReceiver(t)
		pipeline := harness.Pipeline{
			Outputs: []harness.Keys{receiver.Output("*")},
			Env:     []string{"GRAPHQL_TOKEN=graph-token", "PORTAL_PASSWORD=portal-password"},
		}
		origin := harness.Serve(t, p.ServeHTTP)
		broken := func(alias, source, timeout string) rig.Keys {
			return rig.Keys{"name": "http_loader", "alias": alias, "url": origin, "script": writeScript(t, source), "script_timeout": timeout}
		}
		for _, keys := range []rig.Keys{
			example(t, "graphql", harness.Serve(t, g.ServeHTTP)), example(t, "cookie-login", origin),
			broken("recursive", "function buildRequest() { return [1].map(buildRequest) }", "1m"),
			broken("slow", "function buildRequest() { for (;;); }", "100ms"),
			broken("endless", "function buildRequest() { for (;;); }", "1h"),
		} {
			input := harness.Keys{"data_dir": t.TempDir(), "pull_interval": "200ms"}
			for name, value := range keys {
				input[name] = value
			}
			pipeline.Inputs = append(pipeline.Inputs, input)
		}
		process := h.Start(t, pipeline)
		process.Await("the events", func() bool { return len(receiver.Records()) >= 255 })
		process.AwaitLog("hooks.js:1: buildRequest: its calls nest more than")
		process.AwaitLog("hooks.js:1: buildRequest: it was stopped after 100ms")
		process.Reload()
		g.total.Store(260)
		process.Await("more events", func() bool { return len(receiver.Records()) >= 265 })
		process.Stop()
		ids := map[string]bool{}
		for _, record := range receiver.Records() {
			ids[fmt.Sprint(record["id"], record["createdAt"])] = true
		}
		if len(ids) != 265 {
			t.Errorf("%d different events arrived, want 265", len(ids))
		}
	})
}

// Package hooks_test checks, from the outside, sources that have a script.
package hooks_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/rig"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	host = "api.test"
	api  = "http://" + host
)

// Hooks that read a feed. Each is on one line.
const (
	build  = "function buildRequest(ctx) { return {query: {after: ctx.state.after ?? 0}} }\n"
	parse  = "function parseResponse(ctx, r) { return r.body.events.map(e => ({ts: e.at, event: e})) }\n"
	next   = "function getNextPage(ctx, q, r) { return r.body.more && {url: '/?after=' + r.body.events.at(-1).id} }\n"
	commit = "function commitState(ctx, events) { return {after: events.at(-1)?.event.id} }\n"
	all    = build + parse + next + commit
)

// punctual makes polls exactly pull_interval apart.
var punctual = rig.Keys{"jitter": "0s"}

// writeScript returns the path of a new file named hooks.js.
func writeScript(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hooks.js")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// scripted returns the keys of an input that has this script.
func scripted(r *rig.Rig, source string, more rig.Keys) rig.Keys {
	r.Helper()
	return rig.Keys{"url": api + "/", "script": writeScript(r.T, source)}.With(more)
}

// A feed is a log of events numbered from 1, a second apart, with two on a page.
type feed struct{ total atomic.Int64 }

func newFeed(total int64) *feed {
	f := &feed{}
	f.total.Store(total)
	return f
}

func (f *feed) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	after, total := afterOf(req), int(f.total.Load())
	var events []string
	for id := after + 1; id <= min(after+2, total); id++ {
		events = append(events, fmt.Sprintf(`{"id": %d, "at": %q}`, id, timeOf(id)))
	}
	rig.JSON(fmt.Sprintf(`{"events": [%s], "more": %t, "next": %d}`, strings.Join(events, ","), after+2 < total, after+len(events)))(w, req)
}

func afterOf(req *http.Request) int {
	after, _ := strconv.Atoi(req.FormValue("after"))
	return after
}

func timeOf(id int) string {
	return rig.Epoch.Add(time.Duration(id) * time.Second).Format(time.RFC3339)
}

// failingAt answers the page after an event in another way.
func failingAt(after int, failure, usual http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if afterOf(req) == after {
			failure.ServeHTTP(w, req)
		} else {
			usual.ServeHTTP(w, req)
		}
	}
}

// upTo returns the ids from 1 on.
func upTo(last int) (ids []string) {
	for id := 1; id <= last; id++ {
		ids = append(ids, strconv.Itoa(id))
	}
	return ids
}

func afters(values ...int) (uris []string) {
	for _, after := range values {
		uris = append(uris, "/?after="+strconv.Itoa(after))
	}
	return uris
}

func wantSaved(r *rig.Rig, s *rig.Source, part string) {
	r.Helper()
	if saved := s.Saved(); !strings.Contains(saved, part) {
		r.Errorf("the saved position lacks %s: %s", part, saved)
	}
}

// each runs a test for every case, each on a rig of its own.
func each[C any](t *testing.T, cases map[string]C, test func(r *rig.Rig, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { rig.Run(t, func(r *rig.Rig) { test(r, c) }) })
	}
}

// Package declared_test proves, from the outside, what a source does that declares its paging, time and ids.
package declared_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/rig"
)

const day = 24 * time.Hour

func TestMain(m *testing.M) { harness.Main(m) }

type (
	keys   = rig.Keys
	object = map[string]any
)

var (
	// listed reads the api with no paging and no time.
	listed = keys{"url": "http://api.test/events", "records": ".items", "id_path": ".id", "time_path": ".at", "pagination": "none", "jitter": "0s"}

	byCursor = keys{"pagination": "cursor", "cursor_path": ".cursor", "cursor_param": "cursor"}
	styles   = map[string]keys{
		"link":            {"pagination": "link"},
		"next_url":        {"pagination": "next_url", "next_url_path": ".next"},
		"next_url_header": {"pagination": "next_url", "next_url_header": "X-Absent, X-Next"},
		"cursor":          byCursor,
		"page":            {"pagination": "page"},
		"offset":          {"pagination": "offset"},
	}

	open   = keys{"since_param": "since"}
	closed = keys{"since_param": "since", "until_param": "until"}
)

// input returns listed with more keys. An empty value removes its key.
func input(more ...keys) keys {
	all := listed
	for _, k := range more {
		all = all.With(k)
	}
	return all
}

type event struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	visible time.Time
}

// An api lists events in every style at once. Both bounds of a range are inclusive. /events/ID is one
// event, as a child, and /events/ID,ID a batch.
type api struct {
	mu          sync.Mutex
	events      []event
	newestFirst bool
	latency     time.Duration
	behind      time.Duration // its clock
	noDate      bool
	// before sees a request first, and reports whether it has answered it.
	before func(w http.ResponseWriter, q url.Values, path string) bool
	// after may change a page.
	after func(page object)

	underWay, peak int
}

func newAPI(r *rig.Rig) *api {
	a := &api{}
	r.Serve("api.test", a)
	return a
}

// add makes an event visible now, dated at a time since the epoch.
func (a *api) add(id string, at time.Duration) { a.addLate(id, at, time.Since(rig.Epoch)) }

func (a *api) addLate(id string, at, visible time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, event{id, rig.Epoch.Add(at), rig.Epoch.Add(visible)})
}

// fill adds n events that are spread over the time before the epoch.
func (a *api) fill(n int, span time.Duration) {
	for i := range n {
		a.add(fmt.Sprintf("e%04d", i), (span/time.Duration(n+1)*time.Duration(i+1) - span).Truncate(time.Second))
	}
}

func (a *api) ids() (ids []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.events {
		ids = append(ids, e.ID)
	}
	return sorted(ids)
}

// fail answers the requests for which a condition holds.
func (a *api) fail(when func(q url.Values, path string) bool, with http.HandlerFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.before = func(w http.ResponseWriter, q url.Values, path string) bool {
		answers := when != nil && when(q, path)
		if answers {
			with(w, nil)
		}
		return answers
	}
}

func (a *api) heal() { a.fail(nil, nil) }

func has(name string) func(url.Values, string) bool {
	return func(q url.Values, _ string) bool { return q.Has(name) }
}

func is(name, value string) func(url.Values, string) bool {
	return func(q url.Values, _ string) bool { return q.Get(name) == value }
}

func at(want string) func(url.Values, string) bool {
	return func(_ url.Values, path string) bool { return path == want }
}

func always(url.Values, string) bool { return true }

func bound(q url.Values, name string) time.Time {
	t, _ := time.Parse(time.RFC3339, q.Get(name))
	return t
}

func number(q url.Values, name string, unset int) int {
	if n, err := strconv.Atoi(q.Get(name)); err == nil {
		return n
	}
	return unset
}

func (a *api) linger(req *http.Request) {
	a.mu.Lock()
	a.underWay++
	a.peak = max(a.peak, a.underWay)
	a.mu.Unlock()
	select {
	case <-time.After(a.latency):
	case <-req.Context().Done():
	}
	a.mu.Lock()
	a.underWay--
	a.mu.Unlock()
}

func (a *api) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	a.linger(req)
	a.mu.Lock()
	defer a.mu.Unlock()
	q := req.URL.Query()
	w.Header().Set("Date", time.Now().Add(-a.behind).UTC().Format(http.TimeFormat))
	if a.noDate {
		w.Header()["Date"] = nil
	}
	if a.before != nil && a.before(w, q, req.URL.Path) {
		return
	}
	if req.URL.Path != "/events" {
		fmt.Fprintf(w, `[{"id":"%s"}]`, strings.Join(itemsIn(req.URL.Path), `"},{"id":"`))
		return
	}
	found := a.find(q)
	limit := number(q, "limit", 1<<20)
	from := min(len(found), cmp.Or(number(q, "cursor", 0), number(q, "offset", 0), (number(q, "page", 1)-1)*limit))
	to := min(len(found), from+limit)
	page := object{"items": found[from:to], "more": to < len(found)}
	if to < len(found) {
		next := maps.Clone(q)
		next.Set("cursor", strconv.Itoa(to))
		page["cursor"], page["next"] = strconv.Itoa(to), "events?"+next.Encode()
		w.Header().Set("Link", "</events?"+next.Encode()+`>; rel="next"`)
		w.Header().Set("X-Next", "http://api.test/events?"+next.Encode())
	}
	if a.after != nil {
		a.after(page)
	}
	_ = json.NewEncoder(w).Encode(page) // the source may have stopped
}

func (a *api) find(q url.Values) []event {
	found, since, until := []event{}, bound(q, "since"), bound(q, "until")
	for _, e := range a.events {
		if !e.visible.After(time.Now()) && !e.At.Before(since) && (until.IsZero() || !e.At.After(until)) {
			found = append(found, e)
		}
	}
	slices.SortStableFunc(found, func(x, y event) int { return x.At.Compare(y.At) })
	if a.newestFirst {
		slices.Reverse(found)
	}
	return found
}

func sorted(ids []string) []string { return slices.Sorted(slices.Values(ids)) }

// wantAll fails the test unless every event of the api has arrived, once.
func wantAll(r *rig.Rig, s *rig.Source, a *api) {
	r.Helper()
	counts := map[string]int{}
	for _, id := range s.Sink.Field("id") {
		counts[id]++
	}
	for _, id := range a.ids() {
		if counts[id] != 1 {
			r.Fatalf("event %s has arrived %d times; %d records for %d events", id, counts[id], len(s.Sink.Lines()), len(a.ids()))
		}
	}
	r.Equal(len(s.Sink.Lines()), len(a.ids()))
}

func wantIDs(r *rig.Rig, s *rig.Source, ids ...string) {
	r.Helper()
	r.Equal(s.Sink.Field("id"), ids)
}

// wantBudget fails the test if more requests were made than it allows.
func wantBudget(r *rig.Rig, most int) {
	r.Helper()
	if n := len(r.Requests()); n > most {
		r.Errorf("%d requests, over the budget of %d", n, most)
	}
}

// wantQuiet fails the test on any warning or error.
func wantQuiet(r *rig.Rig) {
	r.Helper()
	r.Equal(append(r.Logs("WARN "), r.Logs("ERROR ")...), []string{})
}

func query(request rig.Request) url.Values {
	u, _ := url.Parse(request.URI) // a server has parsed it
	return u.Query()
}

// sent returns what each request gave for a parameter.
func sent(r *rig.Rig, name string) (values []string) {
	for _, request := range r.Requests() {
		values = append(values, query(request).Get(name))
	}
	return values
}

// ranges returns each request's bounds, as times since the epoch.
func ranges(r *rig.Rig) (all []string) {
	for _, request := range r.Requests() {
		q := query(request)
		all = append(all, fmt.Sprint(bound(q, "since").Sub(rig.Epoch), " ", bound(q, "until").Sub(rig.Epoch)))
	}
	return all
}

// byToken serves a body for each value of the parameter cursor, and 400 for any other.
func byToken(r *rig.Rig, bodies map[string]string) {
	r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
		body, known := bodies[req.URL.Query().Get("cursor")]
		if !known {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, body)
	})
}

// each runs a test on a rig of its own for each case.
func each[T any](t *testing.T, cases map[string]T, test func(r *rig.Rig, c T)) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { rig.Run(t, func(r *rig.Rig) { test(r, c) }) })
	}
}

var orders = map[string]bool{"oldest first": false, "newest first": true}

// Package proof tests verify, backfills and id_field.
package proof

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"http_loader/internal/cli/verify"
	"http_loader/internal/engine"
	"http_loader/storage"
	"http_loader/test/rig"
)

type event struct {
	id   string
	at   time.Time
	more string // further members
}

// An api serves events between two times, in the order in which they were added.
type api struct {
	mu     sync.Mutex
	events []event
	// skew is how much later than its time an event is filed.
	skew time.Duration
	// refuse, unless nil, returns the status of an error for a request, or 0.
	refuse func(since time.Time) int
}

// newAPI has an event each 20 minutes of so many hours before the epoch.
func newAPI(r *rig.Rig, hours int) *api {
	a := &api{}
	for n := range 3 * hours {
		a.add(fmt.Sprintf("e%03d", n), time.Duration(n-3*hours)*20*time.Minute)
	}
	r.Serve("api.test", a)
	return a
}

func (a *api) with(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (a *api) add(id string, at time.Duration, more ...string) {
	a.with(func() { a.events = append(a.events, event{id, rig.Epoch.Add(at), strings.Join(more, "")}) })
}

func (a *api) remove(id string) {
	a.with(func() { a.events = slices.DeleteFunc(a.events, func(e event) bool { return e.id == id }) })
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	since, _ := time.Parse(time.RFC3339, r.FormValue("since"))
	until, unbounded := time.Parse(time.RFC3339, r.FormValue("until"))
	if a.refuse != nil {
		if status := a.refuse(since); status != 0 {
			http.Error(w, "no", status)
			return
		}
	}
	var items []string
	for _, e := range a.events {
		if filed := e.at.Add(a.skew); !filed.Before(since) && (unbounded != nil || !filed.After(until)) {
			items = append(items, fmt.Sprintf(`{"id":%q,"t":%q%s}`, e.id, e.at.Format(time.RFC3339), e.more))
		}
	}
	first, _ := strconv.Atoi(r.FormValue("cursor")) // none is 0
	first = min(first, len(items))
	last, next := min(first+5, len(items)), "null"
	if last < len(items) {
		next = fmt.Sprintf(`"%d"`, last)
	}
	rig.JSON(fmt.Sprintf(`{"items":[%s],"next":%s}`, strings.Join(items[first:last], ","), next))(w, r)
}

var audit = rig.Keys{
	"alias": "audit", "url": "http://api.test/events", "records": ".items", "id_path": ".id", "time_path": ".t",
	"pagination": "cursor", "cursor_path": ".next", "cursor_param": "cursor", "since_param": "since", "until_param": "until",
	"start_from": "6h", "pull_interval": "1m", "jitter": "0s",
}

func run(t *testing.T, name string, test func(r *rig.Rig)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		rig.Run(t, test)
	})
}

func at(d time.Duration) time.Time { return rig.Epoch.Add(d) }

// caughtUp starts a source, and lets it read its backlog.
func caughtUp(r *rig.Rig, keys rig.Keys) *rig.Source {
	s := r.Start(keys)
	r.Sleep(10 * time.Second)
	return s
}

func verified(r *rig.Rig, s *rig.Source, from, to time.Duration) engine.Verification {
	r.Helper()
	result, err := s.Poller.Verify(r.Context(), engine.VerifyOptions{From: at(from), To: at(to)})
	r.Must(err)
	return result
}

func verdicts(v engine.Verification) string {
	var all []string
	for _, hour := range v.Hours {
		all = append(all, string(hour.Verdict))
	}
	return strings.Join(all, " ")
}

// lacking returns what an export lacks of a range.
func lacking(r *rig.Rig, s *rig.Source, from, to time.Duration, export []string) (missing []string, ids []storage.ID) {
	r.Helper()
	var file verify.Export
	r.Must(file.Open(strings.NewReader(strings.Join(export, "\n"))))
	events, err := verify.NewEvents()
	r.Must(err)
	defer events.Close()
	result, err := s.Poller.Verify(r.Context(), engine.VerifyOptions{From: at(from), To: at(to), Events: events.Add})
	r.Must(err)
	_, err = events.Compare(r.Context(), &file, result.Naming, func(id string, event storage.ID) error {
		missing, ids = append(missing, id), append(ids, event)
		return nil
	})
	r.Must(err)
	return missing, ids
}

// backfilled adds a backfill, and returns it once it has ended.
func backfilled(r *rig.Rig, s *rig.Source, from, to time.Time, repairs []storage.ID) (b engine.Backfill) {
	r.Helper()
	_, err := s.Poller.AddBackfill(r.Context(), from, to, repairs)
	r.Must(err)
	r.Until("the backfill's end", func() bool {
		all, err := s.Poller.Backfills(r.Context())
		r.Must(err)
		b = all[len(all)-1]
		return b.State == engine.BackfillDone
	})
	return b
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

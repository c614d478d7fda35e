package declared_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

// sideBySide are the kinds of work that can be, as about 400 requests each.
var sideBySide = map[string]keys{
	"windows":  closed.With(keys{"window": "1h", "start_from": "400h"}),
	"pages":    {"pagination": "page", "limit": "1"},
	"offsets":  closed.With(keys{"pagination": "offset", "limit": "1"}),
	"children": children,
}

func TestEightLanesAreNearlyEightTimesAsFast(t *testing.T) {
	each(t, sideBySide, func(r *rig.Rig, work keys) {
		took := func(lanes int) time.Duration {
			a := newAPI(r)
			a.latency = 150 * time.Millisecond
			a.fill(400, 20*time.Hour)
			s, start := r.Source(input(work, keys{"concurrency": fmt.Sprint(lanes), "alias": fmt.Sprint("lanes", lanes)})), time.Now()
			r.Must(s.RunOnce())
			wantAll(r, s, a)
			r.Equal(a.peak, lanes)
			return time.Since(start)
		}
		one, eight := took(1), took(8)
		if r.Logf("%s and %s on the fake clock: %.2f times", one, eight, float64(one)/float64(eight)); 10*one < 75*eight {
			r.Fail()
		}
		wantBudget(r, 2*(401+3)+7) // with three checks of a last page
	})
}

func TestLanesShareTheRateLimit(t *testing.T) {
	each(t, sideBySide, func(r *rig.Rig, work keys) {
		a := newAPI(r)
		a.fill(400, 20*time.Hour)
		s := r.Source(input(work, keys{"concurrency": "8", "rate_limit": "4"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		if requests := r.Requests(); requests[len(requests)-1].At < 99*time.Second {
			r.Errorf("%d requests took %s", len(requests), requests[len(requests)-1].At)
		}
	})
}

func TestLanesThatAreAllThrottledWaitOnlyOnce(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.latency = time.Second
		a.fill(40, 16*time.Hour)
		a.fail(func(url.Values, string) bool { return time.Since(rig.Epoch) < time.Minute }, rig.Reply(429, "", "Retry-After", "60"))
		s := r.Start(input(closed, keys{"window": "1h", "start_from": "16h", "concurrency": "8"}))
		r.Sleep(100 * time.Second)
		wantAll(r, s, a)
	})
}

func TestAPagePastTheEndThatFailsIsNoFailure(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(30, time.Hour)
		a.fail(func(q url.Values, _ string) bool { return number(q, "page", 1) > 6 }, rig.Reply(404, ""))
		s := r.Source(input(styles["page"], keys{"limit": "5", "has_more_path": ".more", "concurrency": "8"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		wantQuiet(r)
	})
}

func TestAnIdlePollAsksNothingAhead(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r).fill(3, time.Minute)
		r.Start(input(styles["page"], keys{"concurrency": "8", "limit": "5"}))
		r.Equal(sent(r, "page"), []string{"1", "2"})
	})
}

func TestPagesAskedAheadAreDroppedWhenTheListMoves(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.newestFirst = true
		a.fill(40, 20*time.Hour)
		a.addLate("new", 0, 500*time.Millisecond)
		// The second page is answered after the third, and after the new event has moved them both.
		r.Serve("api.test", slowWhen(is("page", "2"), a))
		s := r.Start(input(styles["page"], open, keys{"limit": "5", "concurrency": "4"}))
		r.Sleep(90 * time.Second)
		wantAll(r, s, a)
		r.Equal(slices.Contains(sent(r, "page")[5:], "3"), true)
	})
}

func slowWhen(when func(url.Values, string) bool, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if when(req.URL.Query(), req.URL.Path) {
			time.Sleep(time.Second)
		}
		next.ServeHTTP(w, req)
	}
}

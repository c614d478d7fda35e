package declared_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

// refusesAge makes the api refuse a range that starts over a week back, or is over a day long.
func (a *api) refusesAge() {
	a.fail(func(q url.Values, _ string) bool {
		since := bound(q, "since")
		return time.Since(since) > 7*day || q.Has("until") && bound(q, "until").Sub(since) > day
	}, rig.Reply(http.StatusBadRequest, "bad range"))
}

func TestARangeLostToRetentionIsReportedAndTheRestIsRead(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.refusesAge()
		s := r.Start(input(closed, keys{"window": "1d", "retention": "7d", "start_from": "1h"}))
		s.Stop()
		r.Sleep(10 * day)
		a.add("day1", day)
		a.add("day4", 4*day)
		a.add("day9", 9*day)
		s.Start()
		wantIDs(r, s, "day4", "day9")
		r.WantLog("ERROR", "2000-01-01T00:00:00Z to 2000-01-04T00:05:00Z is lost", "retention")
		r.WantLog("ERROR", "late events in the range 1999-12-31T23:00:00Z to 2000-01-01T00:00:00Z may be lost")
		r.Equal(len(r.Logs("ERROR")), 2)
		wantBudget(r, 1+7)
	})
}

func TestARefusedRangeNamesTheRemedy(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r).refusesAge()
		r.WantError(r.Source(input(closed, keys{"start_from": "10d"})).RunOnce(), "status 400", "set retention or window")
	})
}

func TestAWindowThatAgesOutDuringAnOutageIsReported(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		s := r.Start(input(closed, keys{"window": "1d", "retention": "7d", "start_from": "6d23h"})) // the API is down
		r.Sleep(3 * time.Hour)
		a := newAPI(r)
		a.refusesAge()
		a.fill(10, 6*day)
		r.Sleep(10 * time.Minute)
		wantAll(r, s, a)
		r.WantLog("ERROR", "1999-12-25T01:00:00Z to", "is lost")
	})
}

func TestRetentionThatIsALittleShorterThanSaidCostsOnlyALittle(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.refusesAge()
		a.fill(20, 7*day)
		s := r.Source(input(closed, keys{"window": "1d", "retention": "7d15m", "start_from": "8d"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		r.WantLog("ERROR", "to 1999-12-25T00:05:0", "is lost")
	})
}

func TestALongRunAtTheEdgeOfRetentionEnds(t *testing.T) {
	for name, window := range windows {
		t.Run(name, func(t *testing.T) {
			each(t, map[string]keys{"cursor": byCursor, "page": styles["page"]}, func(r *rig.Rig, style keys) {
				a := newAPI(r)
				a.newestFirst = true
				a.fill(60, 6*day)
				a.fail(func(q url.Values, _ string) bool { return time.Since(bound(q, "since")) > 7*day }, rig.Reply(http.StatusBadRequest, ""))
				s := r.Start(input(style, window, keys{"retention": "7d", "start_from": "7d", "limit": "5", "max_pages": "1", "pull_interval": "10m"}))
				r.Sleep(day)
				wantAll(r, s, a)
			})
		})
	}
}

func TestARefusedCursorFallsBackToTheWatermark(t *testing.T) {
	each(t, map[string]int{"400": 400, "404": 404, "410": 410}, func(r *rig.Rig, status int) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		s := r.Source(input(byCursor, closed, keys{"limit": "5", "max_pages": "1"}))
		r.Must(s.RunOnce())
		expired := true
		a.fail(func(q url.Values, _ string) (refuses bool) {
			refuses, expired = expired && q.Has("cursor"), false
			return refuses
		}, rig.Reply(status, "no such cursor"))
		s.Keys["max_pages"] = ""
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		r.Equal(sent(r, "cursor")[:5], []string{"", "5", "", "5", "10"})
		r.WantLog("the cursor is dropped", "its watermark, 1999-12-31T00:00:00Z")
	})
}

func TestOtherFailuresKeepTheCursor(t *testing.T) {
	each(t, map[string]int{"500": 500, "401": 401, "403": 403, "429": 429}, func(r *rig.Rig, status int) {
		a := newAPI(r)
		a.fill(8, time.Hour)
		a.fail(has("cursor"), rig.Reply(status, ""))
		s := r.Start(input(byCursor, closed, keys{"limit": "5", "pull_interval": "1h"}))
		r.Sleep(10 * time.Minute)
		a.heal()
		r.Sleep(10 * time.Minute)
		wantAll(r, s, a)
		r.Equal(slices.Compact(sent(r, "cursor")), []string{"", "5"})
	})
}

func TestCursorsThatNeverWorkAreDoneWithout(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(20, 20*time.Hour)
		a.fail(has("cursor"), rig.Reply(http.StatusGone, ""))
		s := r.Source(input(byCursor, closed, keys{"limit": "5"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		wantBudget(r, 7*4+8) // two tries of two pages before each halving, and the windows that fit a page
	})
}

func TestMaxPagesYieldsToCursorsThatDoNotLastAPoll(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(50, time.Hour)
		a.fail(func(q url.Values, _ string) bool {
			gaps := rig.Gaps(r.Requests())
			return q.Has("cursor") && gaps[len(gaps)-1] > 30*time.Second
		}, rig.Reply(http.StatusGone, ""))
		s := r.Start(input(byCursor, open, keys{"limit": "5", "max_pages": "3"}))
		r.Sleep(150 * time.Second)
		wantAll(r, s, a)
		wantBudget(r, 2*4+10)
	})
}

func TestWithoutAWindowARefusedCursorIsKeptUnlessResetIsAskedFor(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		byToken(r, map[string]string{"": `{"items":[{"id":"a"}],"cursor":"gone"}`})
		s := r.Source(input(byCursor))
		r.WantError(s.RunOnce(), "status 400", "set on_error to reset")
		s.Keys["on_error"] = "reset"
		byToken(r, map[string]string{"": `{"items":[{"id":"a"},{"id":"b"}]}`})
		r.Must(s.RunOnce())
		wantIDs(r, s, "a", "b")
		r.WantLog("ERROR", "possible gap")
	})
}

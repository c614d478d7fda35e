package declared_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestAFailedPageHoldsThePositionAndArrivesLater(t *testing.T) {
	type fault struct {
		with http.HandlerFunc
		says string
	}
	each(t, map[string]fault{
		"500":               {rig.Reply(500, "broken"), "status 500"},
		"cut off":           {rig.CutOff(`{"items":[{"id":"ghost"},`), "EOF"},
		"ended early":       {rig.JSON(`{"items":[{"id":"ghost"},`), "GET http://api.test/events"},
		"an error in a 200": {rig.JSON(`{"error":"bad query","items":[]}`), "holds an error: bad query"},
		"not ok":            {rig.JSON(`{"ok":false}`), "does not fit records .items"},
		"a login page":      {rig.Reply(200, "<!DOCTYPE html><html>Sign in</html>", "Content-Type", "text/html"), "HTML"},
		"no body":           {rig.JSON(""), "it is empty"},
		"a bare redirect":   {rig.Reply(http.StatusMultipleChoices, ""), "status 300"},
	}, func(r *rig.Rig, c fault) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		a.fail(is("cursor", "5"), c.with)
		s := r.Start(input(byCursor, closed, keys{"limit": "5", "error_path": ".error", "pull_interval": "1h"}))
		r.Sleep(10 * time.Minute)
		r.Equal(s.Sink.Field("id"), a.ids()[:5])
		r.WantLog("ERROR", c.says, "the position holds")
		wantBudget(r, 14)
		s.Crash()
		a.heal()
		s.Start()
		wantAll(r, s, a)
		r.Equal(slices.Compact(sent(r, "cursor"))[:3], []string{"", "5", "10"})
	})
}

func TestErrorActions(t *testing.T) {
	type acting struct {
		style   keys
		action  string
		arrive  int
		tokens  []string
		gap     time.Duration // at least, after the failure
		reports string
	}
	each(t, map[string]acting{
		"retry":                {byCursor, "retry", 12, []string{"", "5", "5", "10"}, 750 * time.Millisecond, ""},
		"throttle":             {byCursor, "throttle", 12, []string{"", "5", "5", "10"}, 40 * time.Second, ""},
		"reset":                {byCursor, "reset", 12, []string{"", "5", "", "5", "10"}, 750 * time.Millisecond, ""},
		"skip the rest":        {byCursor, "skip", 5, []string{"", "5"}, 0, "the range 1999-12-31T00:00:00Z to 2000-01-01T00:00:00Z"},
		"skip a numbered page": {styles["offset"], "skip", 7, []string{"0", "5", "10", "12"}, 0, "the page at 5"},
	}, func(r *rig.Rig, c acting) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		header := map[string][]string{"throttle": {"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "40"}}[c.action]
		a.fail(func(url.Values, string) bool { return len(r.Requests()) == 2 }, rig.Reply(400, `{"code":"`+c.action+`"}`, header...))
		s := r.Source(input(c.style, closed, keys{"limit": "5", "error_action": "if .status == 400 then .body.code else null end"}))
		r.Must(s.RunOnce())
		r.Equal(len(s.Sink.Lines()), c.arrive)
		r.Equal(sent(r, c.style["pagination"]), c.tokens)
		if gaps := rig.Gaps(r.Requests()); c.gap > 0 && gaps[1] < c.gap {
			r.Errorf("the gaps are %v", gaps)
		}
		if c.reports != "" {
			r.WantLog("ERROR", c.reports, "lost")
		}
	})
}

func TestAnErrorActionThatIsNoneIsNamed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Reply(400, "{}"))
		r.WantError(r.Source(input(keys{"error_action": `"ignore"`})).RunOnce(), "status 400", "error_action", `"ignore"`)
	})
}

func TestResetHalvesAWindowThatKeepsFailing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(20, day)
		a.fail(func(q url.Values, _ string) bool { return bound(q, "until").Sub(bound(q, "since")) > 7*time.Hour },
			rig.JSON(`{"error":"too slow","items":[]}`))
		s := r.Start(input(closed, keys{"error_path": ".error", "error_action": `"reset"`, "pull_interval": "1h"}))
		r.Sleep(5 * time.Minute)
		wantAll(r, s, a)
		wantBudget(r, 3*2+4)
	})
}

func TestASinglePollBearsThrottlingAndEndsAtAFailure(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		a.fail(func(url.Values, string) bool { return len(r.Requests())%2 == 0 }, rig.Reply(429, "", "Retry-After", "30"))
		s := r.Source(input(byCursor, closed, keys{"limit": "5"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		r.Equal(rig.Gaps(r.Requests()), []time.Duration{0, 30 * time.Second, 0, 30 * time.Second})
		a.fail(always, rig.Reply(500, ""))
		r.WantError(s.RunOnce(), "status 500")
	})
}

func TestFetchingPausesWhileTheOutputIsStalled(t *testing.T) {
	each(t, map[string]keys{"pages": nil, "pages side by side": {"concurrency": "4"}, "children": children.With(keys{"concurrency": "4"})},
		func(r *rig.Rig, more keys) {
			a := newAPI(r)
			a.latency = time.Second
			a.fill(400, time.Hour)
			s := r.Start(input(styles["page"], more, keys{"limit": "10", "pull_interval": "2h"}))
			r.Sleep(3500 * time.Millisecond)
			s.Sink.Stall()
			before := len(r.Requests())
			r.Sleep(time.Hour)
			wantBudget(r, before)
			s.Sink.Heal()
			r.Sleep(10 * time.Minute)
			wantAll(r, s, a)
		})
}

func TestAnOversizeBodyIsRefusedAndThePositionHolds(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(100, time.Hour)
		s := r.Source(input(open, keys{"max_response_size": "1K"}))
		r.WantError(s.RunOnce(), "max_response_size")
		r.Equal(len(s.Sink.Lines()), 0)
		s.Keys["max_response_size"] = "1M"
		r.Must(s.RunOnce())
		wantAll(r, s, a)
	})
}

func TestRecordsThatAnOutputDropsAreFetchedAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.latency = time.Second
		a.fill(100, day)
		s := r.Start(input(styles["offset"], closed, children, keys{"limit": "5", "window": "6h", "concurrency": "3"}))
		r.Sleep(5500 * time.Millisecond)
		s.Sink.Lose()
		r.Sleep(10 * time.Minute)
		s.Sink.Heal()
		r.Sleep(15 * time.Minute)
		wantAll(r, s, a)
	})
}

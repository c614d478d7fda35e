package declared_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

// downloads counts how often each event has been on a page.
func (a *api) downloads() map[string]int {
	counts := map[string]int{}
	a.after = func(page object) {
		for _, e := range page["items"].([]event) {
			counts[e.ID]++
		}
	}
	return counts
}

// feed has events appear on time, so many a minute, off the whole seconds at which windows end.
func (a *api) feed(perMinute int, length time.Duration) {
	gap := time.Minute / time.Duration(perMinute)
	for at := gap/2 + time.Millisecond; at < length; at += gap {
		a.addLate(fmt.Sprint("f", at), at, at)
	}
}

func arrives(s *rig.Source, id string) bool { return slices.Contains(s.Sink.Field("id"), id) }

func TestALateEventComesOnceAndInTime(t *testing.T) {
	type feed struct {
		config      keys
		perMinute   int
		newestFirst bool
	}
	each(t, map[string]feed{
		"quiet":                {config: closed},
		"busy":                 {config: closed, perMinute: 3},
		"with no end":          {config: open, perMinute: 1},
		"in windows":           {config: closed.With(keys{"window": "20m"})},
		"with children":        {config: closed.With(children)},
		"no end, newest first": {config: open, newestFirst: true},
	}, func(r *rig.Rig, c feed) {
		a := newAPI(r)
		a.newestFirst = c.newestFirst
		if c.perMinute > 0 {
			a.feed(c.perMinute, 20*time.Minute)
		}
		const dated = 10*time.Minute + 20*time.Second
		promises := []struct{ late, within time.Duration }{
			{45 * time.Second, 3 * time.Minute}, {119 * time.Second, 3 * time.Minute}, {4 * time.Minute, 2 * time.Hour},
			{59 * time.Minute, 2 * time.Hour}, {130 * time.Minute, 24 * time.Hour}, {24*time.Hour - time.Second, 24 * time.Hour},
		}
		for _, p := range promises {
			a.addLate(p.late.String(), dated, dated+p.late)
		}
		s := r.Start(input(byCursor, c.config, keys{"limit": "2"}))
		for _, p := range promises {
			r.Sleep(time.Until(rig.Epoch.Add(dated + p.late + p.within)))
			if !arrives(s, p.late.String()) {
				r.Errorf("the event that was %s late has not come within %s", p.late, p.within)
			}
			s.Restart()
		}
		wantAll(r, s, a)
	})
}

func TestABusyFeedIsDownloadedFourTimes(t *testing.T) {
	each(t, map[string]keys{"with an end": closed, "with none": open}, func(r *rig.Rig, bounds keys) {
		a := newAPI(r)
		a.feed(30, 3*time.Hour)
		counts := a.downloads()
		s := r.Start(input(byCursor, bounds, keys{"limit": "10"}))
		r.Sleep(29 * time.Hour)
		wantAll(r, s, a)
		total := 0
		for count := range maps.Values(counts) {
			total += count
		}
		mean := float64(total) / float64(len(counts))
		r.Logf("%.3f downloads of an event", mean)
		if most := map[bool]float64{true: 4.1, false: 5.5}[bounds["until_param"] != ""]; mean > most {
			r.Fail()
		}
	})
}

func TestAQuietHourCostsFewRequests(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.feed(1, 8*time.Hour)
		r.Start(input(byCursor, closed, keys{"limit": "100"}))
		for range 8 {
			before := len(r.Requests())
			r.Sleep(time.Hour)
			if n := len(r.Requests()) - before; n > 65 {
				r.Errorf("%d requests in an hour", n)
			}
		}
	})
}

func isReread(q url.Values, _ string) bool { return time.Since(bound(q, "until")) > 30*time.Minute }

func TestAReReadHoldsUpNoPoll(t *testing.T) {
	each(t, map[string]http.HandlerFunc{"it fails": rig.Reply(500, "down"), "it hangs": nil}, func(r *rig.Rig, fault http.HandlerFunc) {
		a := newAPI(r)
		a.addLate("late", time.Minute, 30*time.Minute)
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			switch {
			case !isReread(req.URL.Query(), "") || time.Since(rig.Epoch) > 3*time.Hour:
				a.ServeHTTP(w, req)
			case fault == nil:
				rig.Hang()(w, req)
			default:
				fault(w, req)
			}
		})
		s := r.Start(input(closed))
		for i := range 170 {
			a.add(fmt.Sprint(i), time.Since(rig.Epoch))
			r.Sleep(time.Minute)
			if !arrives(s, fmt.Sprint(i)) {
				r.Fatalf("event %d is held up", i)
			}
		}
		r.WantLog("ERROR", "reading a past range")
		r.Sleep(time.Hour)
		wantAll(r, s, a)
		r.Equal(string(s.Poller.Status().Fault), "")
	})
}

func TestReReadsYieldUnderARateLimit(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(300, time.Hour)
		s := r.Start(input(byCursor, closed, keys{"limit": "10", "rate_limit": "3/m"}))
		r.Sleep(20 * time.Minute)
		for i := range 120 {
			a.add(fmt.Sprint("new", i), time.Since(rig.Epoch))
			r.Sleep(time.Minute)
			if !arrives(s, fmt.Sprint("new", i)) {
				r.Fatalf("event %d is held up", i)
			}
		}
		if s.Poller.Status().Duplicates < 300 {
			r.Errorf("the backlog has not been read again")
		}
	})
}

func TestReReadsLeaveHalfOfAQuota(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.before = func(w http.ResponseWriter, _ url.Values, _ string) bool {
			remaining := map[bool]string{true: "40", false: "90"}[time.Since(rig.Epoch) < 3*time.Hour]
			w.Header().Set("X-RateLimit-Limit", "100")
			w.Header().Set("X-RateLimit-Remaining", remaining)
			w.Header().Set("X-RateLimit-Reset", "600")
			return false
		}
		a.addLate("late", time.Minute, 30*time.Minute)
		s := r.Start(input(closed))
		r.Sleep(3*time.Hour - time.Second)
		wantBudget(r, 180)
		r.Sleep(5 * time.Minute)
		wantIDs(r, s, "late")
	})
}

func TestTheSourceLooksFurtherBackWhenItsLastReReadFindsEvents(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.add("on time", -20*time.Hour)
		a.addLate("20h", time.Hour, 21*time.Hour)
		a.addLate("30h", -10*time.Hour, 20*time.Hour)
		a.addLate("40h", 2*time.Hour, 42*time.Hour)
		s := r.Start(input(closed, keys{"pull_interval": "10m"}))
		r.Sleep(52 * time.Hour)
		wantAll(r, s, a)
		r.WantLog("WARN", "now also looks back 48h")
		status := s.Poller.Status()
		r.Equal(status.Lateness[3]+status.Lateness[4], uint64(3))
	})
}

func TestARangeThatIsTooOldForTheAPIShortensTheReach(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fail(func(q url.Values, _ string) bool { return time.Since(bound(q, "since")) > 12*time.Hour }, rig.Reply(400, "too old"))
		a.addLate("late", 30*time.Hour, 35*time.Hour)
		s := r.Start(input(closed, keys{"start_from": "1h", "pull_interval": "5m"}))
		r.Sleep(60 * time.Hour)
		wantAll(r, s, a)
		r.WantLog("WARN", "refuses to read", "set retention")
		r.Equal(string(s.Poller.Status().Fault), "")
	})
}

func TestRetentionBringsTheLastReReadForward(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fail(func(q url.Values, _ string) bool { return time.Since(bound(q, "since")) > 12*time.Hour }, rig.Reply(400, "too old"))
		a.addLate("late", time.Hour, 10*time.Hour)
		s := r.Start(input(closed, keys{"start_from": "1h", "pull_interval": "5m", "retention": "12h"}))
		r.Sleep(30 * time.Hour)
		wantAll(r, s, a)
		wantQuiet(r)
	})
}

func TestSinglePollsReadAgainToo(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.addLate("late", time.Minute, 20*time.Hour)
		s := r.Source(input(closed))
		for range 10 {
			r.Must(s.RunOnce())
			r.Sleep(3 * time.Hour)
		}
		wantAll(r, s, a)
	})
}

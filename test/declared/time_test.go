package declared_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

var windows = map[string]keys{"open": open, "closed": closed}

func TestALateEventArrivesOnceAcrossARestart(t *testing.T) {
	each(t, windows, func(r *rig.Rig, window keys) {
		a := newAPI(r)
		a.add("A", -30*time.Second)
		a.add("C", -10*time.Second)
		s := r.Start(input(window))
		s.Stop()
		r.Sleep(time.Minute)
		a.add("B", -20*time.Second)
		s.Start()
		r.Sleep(3 * time.Minute)
		wantIDs(r, s, "A", "C", "B")
		wantBudget(r, 5)
	})
}

func TestPromptEventsComeAtOnceAndVeryLateOnesWithTheSweep(t *testing.T) {
	each(t, windows, func(r *rig.Rig, window keys) {
		a := newAPI(r)
		s := r.Start(input(byCursor, window, keys{"limit": "100"}))
		for minute := range 6 * 60 {
			now := time.Since(rig.Epoch)
			for i := range 19 {
				a.add(fmt.Sprint(minute, "-", i), now)
			}
			a.addLate(fmt.Sprint(minute, "-late"), now, now+30*time.Minute)
			r.Sleep(time.Minute)
			if minute%50 == 0 && !slices.Contains(s.Sink.Field("id"), fmt.Sprint(minute, "-18")) {
				r.Fatalf("a prompt event of minute %d took over one interval", minute)
			}
		}
		r.Sleep(90 * time.Minute)
		wantAll(r, s, a)
		wantBudget(r, 450+7*25) // a request a poll, and two hours of events an hour
		wantQuiet(r)
	})
}

func TestEachPollReadsTheOverlapAndOlderTimeIsReadAgainAsItAges(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r)
		r.Start(input(closed, keys{"pull_interval": "30m", "delay": "5m"}))
		r.Sleep(2 * time.Hour)
		r.Equal(ranges(r), []string{"-24h0m0s -5m0s", "-7m0s 25m0s", "23m0s 55m0s", "-1h5m1s -5m0s",
			"53m0s 1h25m0s", "-24h0m0s -22h35m0s", "1h23m0s 1h55m0s", "-5m1s 55m0s"})
	})
}

func TestTheWatermarkMovesOnlyAfterTheLastPage(t *testing.T) {
	each(t, map[string]bool{"newest first": false, "shuffled": true}, func(r *rig.Rig, shuffled bool) {
		a := newAPI(r)
		a.newestFirst, a.latency = true, time.Second
		a.fill(9, 10*time.Hour)
		if shuffled {
			a.after = func(page object) {
				items := page["items"].([]event)
				rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
			}
		}
		s := r.Start(input(byCursor, open, keys{"limit": "3"}))
		r.Sleep(1500 * time.Millisecond)
		r.Equal(len(s.Sink.Lines()), 3)
		s.Crash()
		a.add("new", time.Second)
		s.Start()
		r.Sleep(30 * time.Second)
		wantAll(r, s, a)
		wantBudget(r, 6)
	})
}

func TestEventsTiedAtTheBoundArriveOnce(t *testing.T) {
	each(t, map[string]keys{"by id": nil, "by content": {"id_path": ""}}, func(r *rig.Rig, identity keys) {
		a := newAPI(r)
		a.add("A", 0)
		s := r.Start(input(open, identity, keys{"pull_interval": "200ms", "overlap": "0s", "sweep": "0s"}))
		r.Sleep(700 * time.Millisecond)
		s.Restart()
		a.add("B", 0)
		r.Sleep(5 * time.Second)
		wantIDs(r, s, "A", "B")
	})
}

func TestNoGapWhilePagesAreSlowAndTheServerIsBehind(t *testing.T) {
	each(t, map[string]time.Duration{"within the overlap": 30 * time.Second, "beyond it": 5 * time.Hour}, func(r *rig.Rig, behind time.Duration) {
		a := newAPI(r)
		a.newestFirst, a.latency, a.behind = true, 2*time.Second, behind
		for i := range 400 {
			visible := time.Duration(i) * 20 * time.Second
			a.addLate(fmt.Sprint(i), visible-behind, visible)
		}
		s := r.Start(input(byCursor, closed, keys{"limit": "3"}))
		r.Sleep(3 * time.Hour)
		wantAll(r, s, a)
	})
}

func TestStartFromIsSavedBeforeTheFirstRequest(t *testing.T) {
	each(t, map[string][2]string{
		"default": {"", "-24h0m0s"}, "a duration": {"7d", "-168h0m0s"}, "a time": {"1999-12-31T20:00:00Z", "-4h0m0s"},
	}, func(r *rig.Rig, c [2]string) {
		s := r.Start(input(closed, keys{"start_from": c[0]})) // the API is down
		s.Crash()
		r.Sleep(3 * time.Hour)
		newAPI(r)
		s.Start()
		r.Equal(ranges(r), []string{c[1] + " 3h0m0s"})
	})
}

func TestParamTimeFormats(t *testing.T) {
	each(t, map[string][2]string{
		"default":  {"", "1999-12-31T00:00:00Z"},
		"ms":       {"rfc3339_ms", "1999-12-31T00:00:00.000Z"},
		"epoch":    {"unix", "946598400"},
		"epoch µs": {"unix_us", "946598400000000"},
		"layout":   {"2006-01-02 15:04", "1999-12-31 00:00"},
		"pattern":  {"%Y/%m/%d", "1999/12/31"},
	}, func(r *rig.Rig, c [2]string) {
		newAPI(r)
		r.Start(input(closed, keys{"param_time_format": c[0]}))
		r.Equal(sent(r, "since"), []string{c[1]})
	})
}

func TestABacklogResumesWhereItStopped(t *testing.T) {
	for name, window := range map[string]keys{"open": open, "closed": closed, "by days": closed.With(keys{"window": "1d"})} {
		t.Run(name, func(t *testing.T) {
			each(t, orders, func(r *rig.Rig, newestFirst bool) {
				a := newAPI(r)
				a.newestFirst, a.latency = newestFirst, time.Second
				a.fill(1000, 30*day)
				s := r.Start(input(byCursor, window, keys{"limit": "5", "start_from": "30d", "pull_interval": "1h"}))
				for round := range 12 {
					r.Sleep(20500 * time.Millisecond)
					[]func(){s.Stop, s.Crash}[round%2]()
					s.Start()
				}
				wantAll(r, s, a)
				wantBudget(r, 200+30+2*12) // a short page a window; a cut-off request and the present a restart
			})
		})
	}
}

func TestNewEventsFlowBesideALongBacklog(t *testing.T) {
	each(t, map[string]keys{"one lane": nil, "four lanes": {"concurrency": "4"}, "few pages": {"max_pages": "2"}}, func(r *rig.Rig, more keys) {
		a := newAPI(r)
		a.latency = 5 * time.Second
		a.fill(1440, 60*day)
		s := r.Start(input(byCursor, closed, more, keys{"limit": "5", "start_from": "60d", "window": "1h"}))
		for i := range 5 {
			r.Sleep(time.Minute)
			id := fmt.Sprint("new", i)
			a.add(id, time.Since(rig.Epoch))
			r.Sleep(150 * time.Second)
			if !slices.Contains(s.Sink.Field("id"), id) || len(s.Sink.Lines()) > 1000 {
				r.Fatalf("%s is not among the first %d events", id, len(s.Sink.Lines()))
			}
		}
		if more["max_pages"] == "" {
			r.Sleep(3 * time.Hour)
			wantAll(r, s, a)
		}
	})
}

func TestSingleShortPollsGetThroughABacklog(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(40, 10*time.Hour)
		s := r.Source(input(byCursor, closed, keys{"limit": "5", "start_from": "10h", "window": "1h", "max_pages": "1"}))
		for i := range 40 {
			if i < 30 {
				a.add(fmt.Sprint("new", i), time.Since(rig.Epoch))
			}
			r.Sleep(5 * time.Minute)
			r.Must(s.RunOnce())
		}
		wantAll(r, s, a)
		wantBudget(r, 40+3+5) // with the checks of three last pages, and the re-reads
	})
}

func TestAWindowThatHoldsTooMuchIsHalved(t *testing.T) {
	each(t, map[string]keys{
		"max_results":       byCursor.With(keys{"limit": "5", "max_results": "20"}),
		"between two pages": byCursor.With(keys{"limit": "5", "max_results": "23"}),
		"a full only page":  {"limit": "20"},
		"max_response_size": {"max_response_size": "1K"},
	}, func(r *rig.Rig, limit keys) {
		a := newAPI(r)
		a.newestFirst = true
		a.fill(100, 20*time.Hour)
		a.fail(is("cursor", "20"), rig.Reply(http.StatusInternalServerError, "too deep"))
		wantAll(r, r.Start(input(closed, limit)), a)
		wantBudget(r, 50)
		wantQuiet(r)
	})
}

func TestAWindowTooShortToHalveIsReported(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		for i := range 5 {
			a.add(fmt.Sprint(i), -time.Hour)
		}
		a.add("later", -time.Minute)
		s := r.Start(input(closed, keys{"limit": "3"}))
		r.Sleep(30 * time.Second)
		wantIDs(r, s, "0", "1", "2", "later")
		r.WantLog("ERROR", "1999-12-31T23:00:0", "may be lost", "too short to halve")
	})
}

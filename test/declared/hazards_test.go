package declared_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/engine/status"
	"http_loader/test/rig"
)

// rowAt returns what is on record for the hour of a time since the epoch.
func rowAt(r *rig.Rig, s *rig.Source, at time.Duration) coverage.Row {
	r.Helper()
	rows, err := s.Poller.Coverage(r.Context(), rig.Epoch.Add(at), rig.Epoch.Add(at+time.Second))
	r.Must(err)
	return rows[0]
}

func writeJSON(w http.ResponseWriter, page object) {
	_ = json.NewEncoder(w).Encode(page) // the source may have stopped
}

func backfill(r *rig.Rig, s *rig.Source, from, to time.Duration) {
	r.Helper()
	_, err := s.Poller.AddBackfill(r.Context(), rig.Epoch.Add(from), rig.Epoch.Add(to), nil)
	r.Must(err)
	r.Sleep(10 * time.Minute)
}

// scroll has the api give one cursor for all pages of a query, and keep the place itself.
func (a *api) scroll(size int) {
	var scrolls [][]event
	a.before = func(w http.ResponseWriter, q url.Values, _ string) bool {
		id := number(q, "cursor", len(scrolls))
		if id == len(scrolls) {
			scrolls = append(scrolls, a.find(q))
		}
		page := scrolls[id][:min(size, len(scrolls[id]))]
		scrolls[id] = scrolls[id][len(page):]
		writeJSON(w, object{"items": page, "cursor": strconv.Itoa(id)})
		return true
	}
}

func TestAnEventIsAsOldAsTheServersClockSays(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.behind = 15 * time.Minute
		for at := -30 * time.Minute; at < 0; at += 3 * time.Minute {
			a.addLate(fmt.Sprint("e", at), at, at+a.behind+19*time.Minute)
		}
		s := r.Start(input(closed, keys{"sweep": "20m"}))
		r.Sleep(2 * time.Hour)
		wantAll(r, s, a)
	})
}

func TestStartFromIsCountedByTheServersClockWhereOursIsAhead(t *testing.T) {
	each(t, map[string]keys{"alone": {}, "with retention": {"retention": "4h"}}, func(r *rig.Rig, more keys) {
		a := newAPI(r)
		a.behind = 5 * time.Hour
		a.add("early", -7*time.Hour)
		s := r.Start(input(closed, keys{"start_from": "3h"}, more))
		r.Sleep(5 * time.Minute)
		wantAll(r, s, a)
	})
}

func TestALateEventIsFoundAtTheEndOfAListThatGoesByArrival(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.feed(1, 3*time.Hour)
		a.addLate("late", 10*time.Minute, 100*time.Minute)
		a.before = func(w http.ResponseWriter, q url.Values, _ string) bool {
			found := a.find(q)
			slices.SortStableFunc(found, func(x, y event) int { return x.visible.Compare(y.visible) })
			from := min(len(found), number(q, "offset", 0))
			writeJSON(w, object{"items": found[from:min(len(found), from+5)]})
			return true
		}
		s := r.Start(input(open, styles["offset"], keys{"sweep": "2h", "pull_interval": "10m"}))
		r.Sleep(8 * time.Hour)
		wantAll(r, s, a)
	})
}

func TestTheOnlyCursorOfAShortListMayBeThatOfAScroll(t *testing.T) {
	each(t, map[string]int{"empty": 0, "one page": 3, "a full page": 5, "two pages": 8}, func(r *rig.Rig, n int) {
		a := newAPI(r)
		a.fill(n, time.Hour)
		a.scroll(5)
		a.addLate("new", time.Hour, time.Hour)
		s := r.Start(input(byCursor, keys{"pull_interval": "10m"}))
		r.Sleep(8 * time.Hour)
		wantAll(r, s, a)
	})
}

func TestAScrollWhoseLastPageIsLostIsReadAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(8, time.Hour)
		a.scroll(5)
		scroll, lost := a.before, false
		a.before = func(w http.ResponseWriter, q url.Values, path string) bool {
			if q.Has("cursor") && !lost {
				lost = true
				w.WriteHeader(http.StatusBadGateway)
			}
			return scroll(w, q, path)
		}
		s := r.Start(input(closed, byCursor, keys{"sweep": "0s"}))
		r.Sleep(5 * time.Minute)
		wantAll(r, s, a)
	})
}

func TestACycleIsStuckThoughItsCursorsAreAlwaysNew(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			n := number(req.URL.Query(), "cursor", 0)
			fmt.Fprintf(w, `{"items":[{"id":%d}],"cursor":%d}`, n%3, n+1)
		})
		s := r.Start(input(byCursor, keys{"time_path": "", "max_pages": "100"}))
		r.Equal(s.Poller.Status().Fault, status.Stuck)
		wantBudget(r, 9)
	})
}

func TestAnEmptyPageWhereMoreWasPromisedIsNotTheEnd(t *testing.T) {
	each(t, map[string]time.Duration{"once": time.Millisecond, "for a while": 30 * time.Minute}, func(r *rig.Rig, length time.Duration) {
		a := newAPI(r)
		a.fill(12, 10*time.Hour)
		a.fail(is("cursor", "5"), rig.JSON(`{"items":[]}`))
		s := r.Start(input(closed, byCursor, keys{"limit": "5", "has_more_path": ".more", "sweep": "0s"}))
		r.Sleep(length)
		a.heal()
		r.Sleep(3 * time.Hour)
		wantAll(r, s, a)
	})
}

func TestASmallCapEndsNoPoll(t *testing.T) {
	each(t, map[string]keys{"by number": styles["offset"].With(closed), "at a resume cursor": byCursor.With(open)}, func(r *rig.Rig, config keys) {
		a := newAPI(r)
		a.fill(30, time.Hour)
		a.before = func(_ http.ResponseWriter, q url.Values, _ string) bool {
			q.Set("limit", "3")
			return false
		}
		s := r.Start(input(config, keys{"limit": "100", "has_more_path": ".items | length >= 100"}))
		r.Sleep(time.Second)
		wantAll(r, s, a)
	})
}

func TestHalvingEndsWhereABoundIsIgnored(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r).fill(30, time.Hour)
		s := r.Start(input(byCursor, keys{"since_param": "since", "until_param": "before", "limit": "10", "max_results": "20"}))
		r.Equal(s.Poller.Status().Fault, status.Stuck)
		r.WantLog("ERROR", "ignores a bound", "until_param")
		wantBudget(r, 60)
	})
}

func TestEventsThatComeDuringACheckAreNoSignOfACap(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.latency = time.Second
		a.fill(20, time.Hour)
		a.feed(120, 20*time.Second)
		s := r.Start(input(open))
		r.Sleep(5 * time.Minute)
		wantAll(r, s, a)
		wantQuiet(r)
	})
}

func TestAListThatLosesJustOnePageIsReadAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(20, time.Hour)
		a.after = func(page object) {
			page["total"] = len(a.events)
			if len(a.events) == 20 {
				a.events = a.events[5:]
			}
		}
		s := r.Start(input(closed, styles["page"], keys{"limit": "5", "has_more_path": ".more", "sweep": "0s"}))
		r.Sleep(time.Second)
		r.Equal(len(s.Sink.Lines()), 20)
	})
}

func TestTheFirstChildOfAllMayBeAnError(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(1, time.Hour)
		a.fail(at("/events/e0000"), rig.JSON(`{"error":"busy"}`))
		s := r.Start(input(closed, children, keys{"each_id_path": ""}))
		a.heal()
		r.Sleep(time.Minute)
		wantAll(r, s, a)
	})
}

func TestAnHourIsNotClosedWhileAChildWaitsInTheQueue(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.add("bad", -5*time.Hour)
		a.add("good", -3*time.Hour)
		a.fail(at("/events/bad"), rig.Reply(http.StatusInternalServerError, ""))
		s := r.Start(input(closed, children, keys{"sweep": "0s"}))
		r.Sleep(5 * time.Minute)
		r.Equal(rowAt(r, s, -5*time.Hour).State, coverage.Open)
		r.Equal(rowAt(r, s, -3*time.Hour).State, coverage.Closed)
		a.heal()
		r.Sleep(time.Hour)
		r.Equal(rowAt(r, s, -5*time.Hour).State, coverage.Closed)
	})
}

func TestAnEditCountsNoEventTwiceWhereThereAreNoIDs(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		byToken(r, map[string]string{
			"":  `{"items":[{"at":"1999-12-31T23:10:00Z"},{"at":"1999-12-31T23:20:00Z"}],"cursor":"X"}`,
			"X": `{"items":[],"cursor":"X"}`,
		})
		s := r.Start(input(byCursor, keys{"id_path": "", "alias": "a"}))
		r.Sleep(5 * time.Second)
		s.Keys["url"] += "?type=all"
		s.Restart()
		r.Sleep(5 * time.Second)
		r.Equal(len(s.Sink.Lines()), 4)
		r.Equal(rowAt(r, s, -time.Hour).Events, uint64(2))
	})
}

func TestABackfillAddsToTheHourInWhichTheSourceStarted(t *testing.T) {
	each(t, map[string]keys{
		"with an end":      closed,
		"with none":        open,
		"with pages ahead": closed.With(styles["page"]).With(keys{"limit": "2", "concurrency": "8", "has_more_path": ".more"}),
	}, func(r *rig.Rig, config keys) {
		a := newAPI(r)
		a.fill(59, time.Hour)
		s := r.Start(input(config, keys{"start_from": "40m"}))
		r.Sleep(time.Minute)
		backfill(r, s, -time.Hour, -35*time.Minute)
		wantAll(r, s, a)
		r.Equal(rowAt(r, s, -time.Hour).Events, uint64(59))
		wantQuiet(r)
	})
}

func TestAReReadThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		s := r.Start(input(closed, keys{"start_from": "30m", "sweep": "20m"}))
		a.fail(func(q url.Values, _ string) bool { return bound(q, "since").Before(rig.Epoch.Add(-15 * time.Minute)) },
			rig.Reply(http.StatusInternalServerError, ""))
		a.addLate("late", time.Hour, 75*time.Minute)
		r.Sleep(3 * time.Hour)
		wantAll(r, s, a)
	})
}

func TestAChildThatAReReadSetsAsideIsTriedAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.addLate("bad", -5*time.Minute, 10*time.Minute)
		a.addLate("good", -4*time.Minute, 10*time.Minute)
		a.fail(at("/events/bad"), rig.Reply(http.StatusInternalServerError, ""))
		s := r.Start(input(closed, children, keys{"sweep": "20m"}))
		r.Until("a dead letter", func() bool { return s.Poller.Status().DeadLetters == 1 })
		a.heal()
		r.Sleep(10 * time.Minute)
		wantAll(r, s, a)
	})
}

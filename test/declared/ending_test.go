package declared_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"http_loader/test/rig"
)

// capped serves the api with pages of at most so many events, whatever is asked for.
func capped(r *rig.Rig, a *api, most int, withLink bool) {
	r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
		q := req.URL.Query()
		q.Set("limit", strconv.Itoa(min(most, number(q, "limit", most))))
		req.URL.RawQuery = q.Encode()
		answer := httptest.NewRecorder()
		a.ServeHTTP(answer, req)
		if withLink {
			w.Header()["Link"] = answer.Header()["Link"]
		}
		rig.Reply(answer.Code, answer.Body.String())(w, req)
	})
}

func TestACapBelowTheLimitEndsNoPoll(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		if style["next_url_header"] != "" {
			r.Skip("the cap's server has no such header")
		}
		a := newAPI(r)
		capped(r, a, 50, true)
		a.fillOld(182)
		s := r.Source(input(style, closed, keys{"limit": "100", "has_more_path": ".items | length >= 100"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		wantBudget(r, 5)
		r.WantLog("WARN", "has_more_path is false for a page of 50")
	})
}

func TestAMisspeltComparisonEndsNoPoll(t *testing.T) {
	each(t, map[string]keys{"numbers": styles["page"], "a cursor": byCursor}, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		a.fillOld(23)
		s := r.Source(input(style, closed, keys{"limit": "5", "has_more_path": ".mor == true"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
	})
}

func TestPagesThatAreNotFollowedAreAFailure(t *testing.T) {
	type slip struct {
		given       keys
		newestFirst bool
		link        bool
		says        string
	}
	misspelt := byCursor.With(keys{"cursor_path": ".nxt"})
	each(t, map[string]slip{
		"with a limit":              {given: misspelt.With(closed).With(keys{"limit": "1000"}), says: "no link or cursor is found"},
		"with a window":             {given: misspelt.With(closed), says: "a narrower window"},
		"with the newest first":     {given: misspelt.With(closed), newestFirst: true, says: "a narrower window"},
		"with a start alone":        {given: misspelt.With(open), says: "a narrower window"},
		"with no times":             {given: misspelt.With(closed).With(keys{"time_path": ""}), says: "a narrower window"},
		"with nothing else":         {given: misspelt, says: ".cursor leads to more events"},
		"a link in the body":        {given: keys{"pagination": "next_url", "next_url_path": ".nxt"}, says: ".next leads to more events"},
		"another relation":          {given: keys{"pagination": "link", "link_rel": "nxt"}, link: true, says: "pagination: link"},
		"no pagination, and a link": {given: open.With(keys{"pagination": ""}), newestFirst: true, link: true, says: "pagination: link"},
		"no pagination":             {given: closed, says: "max_results: 97"},
	}, func(r *rig.Rig, c slip) {
		a := newAPI(r)
		a.newestFirst = c.newestFirst
		capped(r, a, 97, c.link)
		a.fillOld(7)
		s := r.Start(input(c.given, keys{"pull_interval": "1h"}))
		r.Sleep(time.Minute)
		wantAll(r, s, a)
		wantQuiet(r)
		for i := range 1000 {
			a.add(fmt.Sprint("burst", i), time.Minute+time.Duration(i)*time.Second)
		}
		r.Sleep(2 * time.Hour)
		r.WantLog("ERROR", "the paging is stuck", c.says, "the position holds")
		r.Equal(string(s.Poller.Status().Fault), "stuck")
		wantBudget(r, map[bool]int{true: 50, false: 300}[s.Keys["time_path"] != ""]) // without times, a window is searched by halves

		s.Keys = input(c.given, byCursor, keys{"next_url_path": "", "link_rel": ""})
		s.Restart()
		r.Sleep(time.Minute)
		wantAll(r, s, a)
	})
}

func TestASteadyFeedPaysLittleForItsChecks(t *testing.T) {
	each(t, map[string]keys{
		"a cursor":          byCursor.With(closed).With(keys{"limit": "1000"}),
		"no limit":          byCursor.With(closed),
		"one page":          closed,
		"pages, by length":  styles["page"].With(closed).With(keys{"limit": "1000", "has_more_path": ".items | length >= 1000"}),
		"no sweep":          closed.With(keys{"sweep": "0s"}),
		"a growing overlap": closed.With(keys{"overlap": "2h"}),
		"a growing list":    styles["page"].With(keys{"limit": "10000", "has_more_path": ".items | length >= 10000"}),
	}, func(r *rig.Rig, config keys) {
		a := newAPI(r)
		s := r.Start(input(config, keys{"start_from": map[bool]string{true: "1m"}[config["since_param"] != ""]}))
		for i := range 100 * 5 {
			a.add(fmt.Sprint(i), time.Since(rig.Epoch))
			r.Sleep(12 * time.Second)
		}
		wantAll(r, s, a)
		wantQuiet(r)
		wantBudget(r, 111)
	})
}

func TestAFullPageWithNoWayOnIsReportedWhereItMayLeaveAGap(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.newestFirst = true
		a.fillOld(30)
		r.Start(input(keys{"limit": "10"}))
		r.Sleep(5 * time.Minute)
		wantQuiet(r)
		a.fill(30, time.Hour)
		for i := range 30 {
			a.add(fmt.Sprint("new", i), time.Since(rig.Epoch))
		}
		r.Sleep(time.Minute)
		r.WantLog("ERROR", "possible gap", "as many as limit")
	})
}

// scroll serves the api's events by a token that stays the same. drop says which answers never arrive.
func scroll(r *rig.Rig, a *api, drop func() bool) {
	var left []event
	r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !req.URL.Query().Has("cursor") {
			left = a.find(req.URL.Query())
		}
		page := left[:min(10, len(left))]
		left = left[len(page):]
		if drop() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_ = json.NewEncoder(w).Encode(object{"items": page, "cursor": "same"})
	})
}

func TestAScrollIsFollowedWhileItBringsEvents(t *testing.T) {
	eachKind(t, map[string]int{"whole": 0, "with a page that is lost": 4}, func(r *rig.Rig, config keys, lost int) {
		if config["pagination"] == "" && config["script"] == "" {
			r.Skip("templates say themselves what follows")
		}
		a := &api{}
		a.fillOld(55)
		scroll(r, a, func() bool { return len(r.Requests()) == lost })
		s := r.Start(config)
		r.Sleep(50 * time.Second)
		wantAll(r, s, a)
	})
}

func TestAScrollIsNoPlaceToResume(t *testing.T) {
	each(t, map[string]int{"whole": 0, "with its second page lost": 2}, func(r *rig.Rig, lost int) {
		a := &api{}
		a.fillOld(55)
		scroll(r, a, func() bool { return len(r.Requests()) == lost })
		s := r.Start(input(byCursor, open))
		r.Sleep(30 * time.Second)
		a.add("new", time.Since(rig.Epoch))
		r.Sleep(2 * time.Minute)
		wantAll(r, s, a)
	})
}

func TestEventsThatLeaveAListHideNoOthers(t *testing.T) {
	type removal struct {
		style keys
		// at gives the place of the events that leave before a request, given how many it has had.
		at    func(requests int) int
		total bool
	}
	head := func(int) int { return 0 }
	once := func(requests int) int { return map[bool]int{true: 170, false: -1}[requests == 5] }
	each(t, map[string]removal{
		"offsets, from the start":  {style: styles["offset"], at: head},
		"offsets, once":            {style: styles["offset"], at: once},
		"offsets, side by side":    {style: styles["offset"].With(keys{"concurrency": "4"}), at: head},
		"offsets, with no ids":     {style: styles["offset"].With(keys{"id_path": ""}), at: head},
		"pages, from the start":    {style: styles["page"], at: head},
		"pages, once with a total": {style: styles["page"], at: once, total: true},
		"links, with a total":      {style: styles["link"], at: head, total: true},
	}, func(r *rig.Rig, c removal) {
		a := newAPI(r)
		a.fillOld(1000)
		a.before = func(http.ResponseWriter, url.Values, string) bool {
			if n := len(r.Requests()); n > 1 && n < 25 && c.at(n) >= 0 {
				a.events = slices.Delete(a.events, c.at(n), c.at(n)+5)
			}
			return false
		}
		if c.total {
			a.after = func(page object) { page["total"] = len(a.events) }
		}
		s := r.Source(input(c.style, closed, keys{"limit": "50"}))
		r.Must(s.RunOnce())
		arrived := sorted(s.Sink.Field("id"))
		r.Equal(slices.DeleteFunc(a.ids(), func(id string) bool { return slices.Contains(arrived, id) }), []string{})
		r.Equal(len(slices.Compact(arrived)), len(arrived))
		wantQuiet(r)
		wantBudget(r, 70)
	})
}

func TestAServerThatTakesOnlyWholeOffsetsIsGivenThose(t *testing.T) {
	each(t, map[string]bool{"it refuses others": true, "it rounds them down": false}, func(r *rig.Rig, refuses bool) {
		a := newAPI(r)
		a.fillOld(100)
		a.before = func(w http.ResponseWriter, q url.Values, _ string) bool {
			offset := number(q, "offset", 0)
			q.Set("offset", strconv.Itoa(offset/20*20))
			if refuses && offset%20 != 0 {
				w.WriteHeader(http.StatusBadRequest)
			}
			return refuses && offset%20 != 0
		}
		s := r.Source(input(styles["offset"], closed, keys{"limit": "20"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		wantBudget(r, 8)
	})
}

// keyset serves the api's events newest first, with the last one's id as the cursor of every page that has any.
func keyset(r *rig.Rig, a *api) {
	a.newestFirst = true
	r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		q := req.URL.Query()
		found := a.find(q)
		found = found[1+slices.IndexFunc(found, func(e event) bool { return e.ID == q.Get("cursor") }):]
		page := object{"items": found[:min(10, len(found))], "cursor": q.Get("cursor")}
		if len(found) > 0 {
			page["cursor"] = found[min(10, len(found))-1].ID
		}
		_ = json.NewEncoder(w).Encode(page)
	})
}

func TestTheEndOfAListWithItsNewestFirstIsNoPlaceToResume(t *testing.T) {
	type list struct {
		given  keys
		events int
		within time.Duration
	}
	each(t, map[string]list{
		"with a start":              {open, 25, time.Minute},
		"with no window":            {nil, 25, time.Minute},
		"of one event":              {nil, 1, 25 * time.Minute},
		"of one event, and a start": {open, 1, 25 * time.Minute},
		"with no times":             {keys{"time_path": ""}, 25, 25 * time.Minute},
	}, func(r *rig.Rig, c list) {
		a := &api{}
		a.fillOld(c.events)
		keyset(r, a)
		s := r.Start(input(byCursor, c.given))
		for i := range 3 {
			r.Sleep(90 * time.Second)
			a.add(fmt.Sprint("new", i), time.Since(rig.Epoch))
			r.Sleep(c.within)
			wantAll(r, s, a)
		}
	})
}

func TestANumberThatIsIgnoredShowsThoughEventsChange(t *testing.T) {
	each(t, map[string]keys{"by their ids": nil, "by their times": {"id_path": ""}}, func(r *rig.Rig, given keys) {
		r.ServeFunc("api.test", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"items":[{"id":"a","at":946680000,"age":%d},{"id":"b","at":946680001,"age":%[1]d}]}`, len(r.Requests()))
		})
		s := r.Source(input(styles["page"], closed, given))
		r.WantError(s.RunOnce(), "stuck", "ignores page")
		wantBudget(r, 4)
		if given == nil {
			wantIDs(r, s, "a", "b")
		}
	})
}

func TestAListWithItsNewestFirstIsReadDownToWhatWasSeen(t *testing.T) {
	each(t, map[string]keys{"pages": styles["page"], "links": styles["link"]}, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		a.newestFirst = true
		a.fillOld(200)
		s := r.Start(input(style, keys{"limit": "10"}))
		before := len(r.Requests())
		r.Sleep(30 * time.Minute)
		r.Equal(len(r.Requests())-before, 30)
		for i := range 35 {
			a.add(fmt.Sprint("new", i), time.Since(rig.Epoch)-time.Duration(i)*time.Second)
		}
		r.Sleep(time.Minute)
		wantAll(r, s, a)
		a.add("late", -old-time.Minute)
		r.Sleep(31 * time.Minute)
		wantAll(r, s, a)
	})
}

func TestIdenticalEventsAllArrive(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		for i := range 600 {
			a.add(cmp.Or(map[bool]string{true: "same"}[i < 500], fmt.Sprint(i)), time.Duration(max(0, i-499))*time.Second-time.Minute*3)
		}
		s := r.Source(input(style, closed, keys{"limit": "50", "id_path": "", "max_pages": "4", "overlap": "10m"}))
		for range 8 { // so the count of copies outlives restarts, and the overlap repeats none
			r.Must(s.RunOnce())
		}
		r.Equal(sorted(s.Sink.Field("id")), a.ids())
		wantQuiet(r)
	})
}

func TestAWindowIsNeverASliver(t *testing.T) {
	each(t, map[string]time.Duration{"30 seconds": 30 * time.Second, "more than a poll": 5 * time.Minute}, func(r *rig.Rig, least time.Duration) {
		a := newAPI(r)
		a.fill(30, 3*time.Hour)
		a.fail(func(q url.Values, _ string) bool { return bound(q, "until").Sub(bound(q, "since")) < least }, rig.Reply(400, "too short"))
		s := r.Start(input(closed, keys{"window": "1h", "start_from": "3h"}))
		wantAll(r, s, a)
		wantQuiet(r)
		r.Sleep(10 * time.Minute)
		a.add("new", time.Since(rig.Epoch))
		r.Sleep(15 * time.Minute)
		wantAll(r, s, a)
	})
}

package declared_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestEveryStyleReadsAllPagesAtOnceAndKeepsItsFilters(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		a.fill(25, time.Hour)
		s := r.Start(input(style, closed, keys{"limit": "10", "url": "http://api.test/events?kind=a%20b"}))
		wantAll(r, s, a)
		pages := 3
		if style["pagination"] == "page" || style["pagination"] == "offset" {
			pages = 4 // a short page proves nothing
		}
		r.Equal(ranges(r), slices.Repeat([]string{"-24h0m0s 0s"}, pages))
		r.Equal(sent(r, "kind"), slices.Repeat([]string{"a b"}, pages))
		wantQuiet(r)
	})
}

func TestHasMoreEndsAPollWithoutAnEmptyPage(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		a.fill(30, time.Hour)
		wantAll(r, r.Start(input(style, keys{"limit": "10", "has_more_path": ".more"})), a)
		wantBudget(r, 3)
	})
}

func TestAMisspeltHasMoreEndsNoPollEarly(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		a.fill(30, time.Hour)
		wantAll(r, r.Start(input(style, keys{"limit": "10", "has_more_path": ".typo"})), a)
	})
}

func TestWhereNumbersStart(t *testing.T) {
	type numbering struct {
		keys keys
		want string
	}
	each(t, map[string]numbering{
		"pages":          {keys{"pagination": "page"}, "/events?page=1 /events?page=2 /events?page=3"},
		"pages from 0":   {keys{"pagination": "page", "first": "0", "page_param": "p[n]"}, "/events?p%5Bn%5D=0 /events?p%5Bn%5D=1 /events?p%5Bn%5D=2"},
		"offsets":        {keys{"pagination": "offset", "limit": "5"}, "/events?limit=5&offset=0 /events?limit=5&offset=2 /events?limit=5&offset=3"},
		"offsets from 1": {keys{"pagination": "offset", "first": "1", "offset_param": "s"}, "/events?s=1 /events?s=3 /events?s=4"},
	}, func(r *rig.Rig, c numbering) {
		r.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"id":"a"},{"id":"b"}]}`), rig.JSON(`{"items":[{"id":"c"}]}`), rig.JSON(`{"items":[]}`)))
		wantIDs(r, r.Start(input(c.keys)), "a", "b", "c")
		r.Equal(strings.Join(rig.URIs(r.Requests()), " "), c.want)
	})
}

func TestAFilterStaysOnLaterPages(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.newestFirst = true
		for i := range 1015 {
			a.add(fmt.Sprint(i), time.Duration(i-1015)*time.Minute)
		}
		s := r.Start(input(byCursor, open, keys{"limit": "10", "start_from": "15m"}))
		r.Equal(len(s.Sink.Lines()), 15)
		wantBudget(r, 2)
	})
}

func TestParametersGoInTheQueryOrTheBody(t *testing.T) {
	type placing struct {
		keys keys
		want []string
	}
	times := keys{"since_param": "f.from", "until_param": "f.to", "param_time_format": "unix_ms", "start_from": "1s", "limit": "2"}
	each(t, map[string]placing{
		"escaped": {keys{"url": "http://api.test/?q=1"}, []string{"/?q=1 ", "/?q=1&cursor=a%2Bb%20%26c%3D%2F%2541 "}},
		"alone":   {times.With(keys{"url": "http://api.test/?q=1", "cursor_only": "on"}), []string{"/?q=1&f.from=946684799000&f.to=946684800000&limit=2 ", "/?cursor=a%2Bb%20%26c%3D%2F%2541 "}},
		"in a body": {times.With(keys{"body": `{"f":{"big":9007199254740993}}`, "cursor_param": "page.after"}), []string{
			`/events {"f":{"big":9007199254740993,"from":946684799000,"to":946684800000},"limit":2}`,
			`/events {"f":{"big":9007199254740993,"from":946684799000,"to":946684800000},"limit":2,"page":{"after":"a+b &c=/%41"}}`,
		}},
		"alone in a body": {keys{"body": `{"q":1}`, "cursor_only": "on"}, []string{`/events {"q":1}`, `/events {"cursor":"a+b &c=/%41"}`}},
		"beside a body":   {keys{"body": `{"q":1}`, "cursor_param": "?c"}, []string{`/events {"q":1}`, `/events?c=a%2Bb%20%26c%3D%2F%2541 {"q":1}`}},
	}, func(r *rig.Rig, c placing) {
		r.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"id":"a"}],"cursor":"a+b &c=/%41"}`), rig.JSON(`{"items":[{"id":"b"}]}`)))
		wantIDs(r, r.Start(input(byCursor, c.keys)), "a", "b")
		var got []string
		for _, request := range r.Requests() {
			got = append(got, request.URI+" "+request.Body)
		}
		r.Equal(got, c.want)
	})
}

func TestACursorKeepsItsSpellingAcrossARestart(t *testing.T) {
	each(t, map[string][2]string{
		"a big integer": {`1152922976252290817`, "1152922976252290817"},
		"digits":        {`"007"`, "007"},
		"a list":        {`["1704161000000","abc"]`, "1704161000000,abc"},
	}, func(r *rig.Rig, c [2]string) {
		r.Serve("api.test", rig.JSON(`{"items":[],"more":false,"cursor":`+c[0]+`}`))
		r.Start(input(byCursor, keys{"has_more_path": ".more"})).Restart()
		r.Equal(sent(r, "cursor"), []string{"", c[1]})
	})
}

func TestEmptyPagesAndTheCursor(t *testing.T) {
	type emptiness struct {
		bodies map[string]string
		keys   keys
		want   []string // the cursors sent, with a restart after the first poll
	}
	first := `{"items":[{"id":"a"}],"cursor":"c1","more":true}`
	said := keys{"has_more_path": ".more"}
	each(t, map[string]emptiness{
		"a new one is saved":  {map[string]string{"": first, "c1": `{"items":[],"cursor":"c2","more":false}`, "c2": `{"items":[],"more":false}`}, said, []string{"", "c1", "c2"}},
		"none keeps the old":  {map[string]string{"": first, "c1": `{"items":[]}`}, nil, []string{"", "c1", "c1"}},
		"empty keeps the old": {map[string]string{"": first, "c1": `{"items":[],"cursor":""}`}, nil, []string{"", "c1", "c1"}},
		"more goes on": {
			map[string]string{"": `{"items":[],"cursor":"c1","more":true}`, "c1": `{"items":[{"id":"a"}],"cursor":"c2","more":false}`, "c2": `{"items":[]}`},
			said, []string{"", "c1", "c2"},
		},
	}, func(r *rig.Rig, c emptiness) {
		byToken(r, c.bodies)
		s := r.Start(input(byCursor, c.keys))
		s.Restart()
		wantIDs(r, s, "a")
		r.Equal(sent(r, "cursor"), c.want)
	})
}

func TestAnIdleCursorCostsOneRequestAPoll(t *testing.T) {
	each(t, map[string]keys{"with has_more_path": {"has_more_path": ".more"}, "without": nil}, func(r *rig.Rig, more keys) {
		r.Serve("api.test", rig.JSON(`{"cursor":"X","more":false,"items":[]}`))
		r.Start(input(byCursor, more, keys{"body": "{}"}))
		early := len(r.Requests())
		r.Sleep(2 * time.Hour)
		for _, request := range r.Requests()[early:] {
			r.Equal(request.Body, `{"cursor":"X"}`)
		}
		r.Equal(len(r.Requests())-early, 120)
		wantQuiet(r)
	})
}

func TestALinkThatIsAlwaysOfferedIsWhereTheNextPollStarts(t *testing.T) {
	each(t, map[string]bool{"two headers": false, "one header": true}, func(r *rig.Rig, joined bool) {
		var total atomic.Int64
		var throttled atomic.Bool
		total.Store(2500)
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			if throttled.Load() {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			after := number(req.URL.Query(), "after", 0)
			var events []string
			for n := after; n < min(int(total.Load()), after+1000); n++ {
				events = append(events, fmt.Sprintf(`{"id":%d,"at":946684800}`, n))
			}
			links := []string{fmt.Sprintf(`<%s>; rel="self"`, req.URL), fmt.Sprintf(`</events?after=%d>; rel="next"`, after+len(events))}
			w.Header()["Link"] = links
			if joined {
				w.Header().Set("Link", strings.Join(links, ", "))
			}
			fmt.Fprint(w, "["+strings.Join(events, ",")+"]")
		})
		s := r.Start(input(styles["link"], open, keys{"records": ".", "limit": "1000", "has_more_path": "length >= 1000"}))
		r.Sleep(59 * time.Second)
		r.Equal(sent(r, "after"), []string{"", "1000", "2000"})
		throttled.Store(true)
		r.Sleep(time.Minute)
		s.Stop()
		total.Store(2501)
		throttled.Store(false)
		s.Start()
		r.Equal(slices.Compact(sent(r, "after")[3:]), []string{"2500"})
		r.Equal(len(s.Sink.Lines()), 2501)
	})
}

func TestPagingThatGoesNowhereIsAFailureThatSaysSo(t *testing.T) {
	type fault struct {
		bodies map[string]string
		keys   keys
		says   string
	}
	page := func(cursor string, ids ...string) string {
		return `{"more":true,"cursor":"` + cursor + `","items":[{"id":"` + strings.Join(ids, `"},{"id":"`) + `"}]}`
	}
	said := byCursor.With(keys{"has_more_path": ".more"})
	each(t, map[string]fault{
		"a cycle":            {map[string]string{"": page("A", "a"), "A": page("B", "b"), "B": page("A", "c")}, byCursor, "cycle"},
		"a stuck cursor":     {map[string]string{"": page("A", "a"), "A": page("A", "b", "c")}, said, "on one cursor"},
		"more and no cursor": {map[string]string{"": page("A", "a"), "A": page("", "b", "c")}, said, "no link or cursor"},
		"an ignored cursor":  {map[string]string{"": page("A", "a", "b", "c")}, byCursor.With(keys{"cursor_param": "typo"}), "ignores typo"},
		"an ignored number":  {map[string]string{"": page("", "a", "b", "c")}, styles["page"], "ignores page"},
	}, func(r *rig.Rig, c fault) {
		byToken(r, c.bodies)
		s := r.Start(input(c.keys, closed))
		r.Sleep(time.Hour)
		r.WantLog("ERROR", "the paging is stuck", c.says)
		wantIDs(r, s, "a", "b", "c")
		r.Equal(slices.Compact(ranges(r)), []string{"-24h0m0s 0s"})
		wantBudget(r, 30)
		s.Stop()
		r.WantError(s.RunOnce(), c.says)
	})
}

func TestAServerThatIgnoresItsOwnFreshCursorsIsNotHammered(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc("api.test", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"items":[{"id":"a"}],"cursor":"c%d"}`, len(r.Requests()))
		})
		s := r.Start(input(byCursor))
		r.Sleep(time.Hour)
		r.WantLog("ERROR", "alike")
		wantIDs(r, s, "a")
		wantBudget(r, 30)
	})
}

func TestARunOfEmptyPagesIsPaced(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"items":[]}`))
		r.Start(input(styles["page"], keys{"has_more_path": "true"}))
		r.Sleep(time.Minute)
		wantBudget(r, 80)
		r.WantLog("WARN", "in a row were empty")
	})
}

func TestANewCursorOnEveryEmptyPageDoesNotKeepAPollGoing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			fmt.Fprintf(w, `{"items":[],"cursor":"%d"}`, number(req.URL.Query(), "cursor", 0)+1)
		})
		r.Start(input(byCursor))
		r.Sleep(10 * time.Minute)
		cursors := sent(r, "cursor")
		r.Equal(len(cursors), 21)
		r.Equal(cursors[20], "20")
		r.WantLog("WARN", "has_more_path")
	})
}

func TestMaxPagesPostponesAndDropsNothing(t *testing.T) {
	each(t, styles, func(r *rig.Rig, style keys) {
		a := newAPI(r)
		a.newestFirst = true
		a.fill(95, time.Hour)
		s := r.Start(input(style, closed, keys{"limit": "10", "max_pages": "3"}))
		overlap := map[string]int{"offset": 1}[style["pagination"]]
		for poll := 1; poll <= 3; poll++ {
			r.Equal([]int{len(r.Requests()), len(s.Sink.Lines())}, []int{3 * poll, 3*poll*(10-overlap) + overlap})
			r.Sleep(time.Minute)
		}
		wantAll(r, s, a)
	})
}

func TestNumbersThatHaveChangedTheirMeaningStartAgain(t *testing.T) {
	each(t, map[string][2]keys{
		"another page size": {{"limit": "5"}, {"limit": "20"}},
		"a mended name":     {{"limit": "5", "page_param": "typo"}, {"limit": "5"}},
	}, func(r *rig.Rig, c [2]keys) {
		a := newAPI(r)
		a.fill(50, time.Hour)
		s := r.Source(input(styles["page"], closed, c[0], keys{"max_pages": "2"}))
		r.Must(s.RunOnce())
		s.Keys = input(styles["page"], closed, c[1])
		r.Must(s.RunOnce())
		wantAll(r, s, a)
	})
}

func TestPollsAreAMinuteApartWithJitter(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r)
		r.Start(input(keys{"jitter": ""}))
		gaps := rig.Gaps(r.Await(30))
		if least, most := slices.Min(gaps), slices.Max(gaps); least < time.Minute || most > 66*time.Second || least == most {
			r.Errorf("the gaps are %v", gaps)
		}
	})
}

func TestACursorThatStopsBringingEventsIsDropped(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.after = func(page object) { page["cursor"] = strconv.Itoa(1000) } // past the end of any list
		s := r.Start(input(byCursor, open, keys{"has_more_path": ".more"}))
		for minute := range 150 {
			a.add(fmt.Sprint(minute), time.Since(rig.Epoch))
			r.Sleep(time.Minute)
		}
		r.Sleep(time.Hour)
		wantAll(r, s, a)
		r.WantLog("WARN", "does not bring")
	})
}

func TestTheEmptyEndOfAListThatGrowsAtItsStartIsNoPlaceToStay(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		byToken(r, map[string]string{"": `{"items":[{"id":"a"}],"cursor":"a"}`, "a": `{"items":[]}`})
		s := r.Start(input(byCursor))
		byToken(r, map[string]string{"": `{"items":[{"id":"b"},{"id":"a"}],"cursor":"a"}`, "a": `{"items":[]}`})
		r.Sleep(time.Hour)
		wantIDs(r, s, "a", "b")
	})
}

func TestPagesThatAFilterEmptiesAreNotAlike(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(20, time.Hour)
		s := r.Source(input(styles["offset"], keys{"limit": "2", "records": `.items | reverse | map(select(.id > "e0017"))`}))
		r.Must(s.RunOnce())
		wantArrived(r, s, "e0018", "e0019")
	})
}

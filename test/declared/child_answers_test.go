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

// times answers for the page of an item so often, and then lets it be served.
func (p *pagedChildren) times(n int, item string, page int, with http.HandlerFunc) {
	p.breakWith(func(i string, at int) http.HandlerFunc {
		if i != item || at != page || n == 0 {
			return nil
		}
		n--
		return with
	})
}

func TestAChildsAnswerThatIsNoPageDoesNotFinishIt(t *testing.T) {
	for _, page := range []int{1, 2} {
		each(t, map[string]http.HandlerFunc{
			fmt.Sprint("running ", page):   rig.Reply(202, `{"status":"running"}`),
			fmt.Sprint("null ", page):      rig.JSON(`{"ok":false,"message":"timeout","rows":null}`),
			fmt.Sprint("errors ", page):    rig.JSON(`{"errors":[{"message":"timeout"}],"rows":[]}`),
			fmt.Sprint("null node ", page): rig.JSON(`{"errors":[{"message":"timeout"}],"rows":[null,{"id":"b1"}]}`),
		}, func(r *rig.Rig, with http.HandlerFunc) {
			p := newPagedChildren(r, "abc", 5, "Link")
			p.times(2, "b", page, with)
			s := r.Start(input(closed, withRows))
			r.Sleep(time.Minute)
			wantArrived(r, s, p.eventsOf("a", "b", "c")...)
		})
	}
}

func TestAChildThatIsNotReadyIsNoFailure(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := threeItems(r)
		a.before = func(w http.ResponseWriter, _ url.Values, path string) bool {
			switch {
			case path == "/events/b":
				rig.Reply(202, `{"status":"running"}`, "Location", "/job")(w, nil)
			case path == "/job" && time.Since(rig.Epoch) < 2*time.Minute:
				rig.Reply(202, `{"status":"running"}`, "Retry-After", "10")(w, nil)
			case path == "/job":
				fmt.Fprint(w, `[{"id":"b"}]`)
			default:
				return false
			}
			return true
		}
		s := r.Source(input(closed, children))
		r.Must(s.RunOnce())
		wantIDs(r, s, "a", "b", "c")
		r.Equal(count(paths(r), "b"), 1)
		wantQuiet(r)
	})
}

func TestAProbeAndALetterWaitForTheirAnswers(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "ab", 3, "Link")
		running := 2
		p.breakWith(func(item string, _ int) http.HandlerFunc {
			if item == "a" {
				return rig.Reply(500, "")
			}
			running--
			if running >= 0 {
				return rig.Reply(202, "")
			}
			return nil
		})
		s := r.Start(input(closed, withRows, keys{"pull_interval": "10s"}))
		r.Sleep(15 * time.Second)
		wantQueued(r, s, "a")
		p.breakPage("a", 2, rig.Reply(202, ""))
		r.Sleep(time.Minute)
		p.add("c", time.Since(rig.Epoch))
		r.Sleep(time.Minute)
		wantArrived(r, s, append(p.eventsOf("b", "c"), "a0", "a1")...)
		p.breakWith(nil)
		r.Sleep(time.Minute)
		wantArrived(r, s, p.eventsOf("a", "b", "c")...)
		wantQueued(r, s)
	})
}

func TestAChildThatIsNeverReadyIsQueued(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		lettered(r, "aBc", rig.Reply(202, `{"status":"running"}`))
		s := r.Start(input(closed, children))
		r.Sleep(20 * time.Minute)
		wantIDs(r, s, "a", "c")
		wantQueued(r, s, "B")
	})
}

func TestAChildThatErrorActionCallsEmptyIsNoLoss(t *testing.T) {
	each(t, map[string]int{"its first page": 1, "past its last": 3}, func(r *rig.Rig, page int) {
		p := newPagedChildren(r, "abc", 4)
		p.breakPage("b", page, rig.Reply(404, "none"))
		s := r.Start(input(closed, withRows, childStyles["page"], keys{"error_action": `if .status == 404 then "empty" else null end`}))
		r.Sleep(5 * time.Minute)
		wantIDs(r, s, slices.Concat(p.eventsOf("a"), p.eventsOf("b")[:2*(page-1)], p.eventsOf("c"))...)
		r.Equal(count(paths(r), "b"), page)
		wantQuiet(r)
	})
}

func TestAChildGivesEachEventOnce(t *testing.T) {
	type child struct {
		pages []string
		want  []string
	}
	each(t, map[string]child{
		"twice in a blob":      {[]string{`[{"id":1,"n":1},{"id":2,"n":2},{"id":1,"n":1}]`}, []string{"1", "2"}},
		"twice across pages":   {[]string{`[{"id":1,"n":1},{"id":2,"n":2}]`, `[{"id":2,"n":2},{"id":3,"n":3}]`}, []string{"1", "2", "3"}},
		"two that share an id": {[]string{`[{"id":1,"n":1},{"id":2,"n":2}]`, `[{"id":2,"n":3},{"id":3,"n":4}]`}, []string{"1", "2", "3", "4"}},
	}, func(r *rig.Rig, c child) {
		script := []http.Handler{rig.JSON(`{"items":[{"id":"a"}]}`)}
		for i, page := range c.pages {
			script = append(script, rig.Reply(200, page, "Link", fmt.Sprintf("</page%d>; rel=next", i)))
		}
		r.Serve("api.test", rig.Script(append(script, rig.JSON(`[]`))...))
		s := r.Source(input(children, keys{"each_id_path": ".id", "time_path": ""}))
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("n"), c.want)
	})
}

func TestAChildsPagesOfIdenticalEventsAllArrive(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "a", 20)
		p.breakWith(func(_ string, page int) http.HandlerFunc {
			if page > 8 {
				return nil
			}
			return rig.JSON(`{"rows":[{"id":"x"},{"id":"x"}]}`)
		})
		s := r.Source(input(withRows, childStyles["page"]))
		r.Must(s.RunOnce())
		r.Equal(len(s.Sink.Field("id")), 20)
	})
}

// capped serves no page of more than five events.
func (p *pagedChildren) capped(r *rig.Rig, pastTheEnd string) {
	r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
		q := req.URL.Query()
		q.Set("limit", fmt.Sprint(min(5, number(q, "limit", 5))))
		if last := (p.size + 4) / 5; number(q, "page", 1) > last && pastTheEnd == "last page" {
			q.Set("page", fmt.Sprint(last))
		} else if number(q, "page", 1) > last && pastTheEnd == "404" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		req.URL.RawQuery = q.Encode()
		p.ServeHTTP(w, req)
	})
}

func TestAChildsPagesThatAreCappedBelowTheLimitAllArrive(t *testing.T) {
	each(t, map[string]string{"empty": "", "last page": "last page", "404": "404"}, func(r *rig.Rig, pastTheEnd string) {
		p := newPagedChildren(r, "ab", 15)
		p.capped(r, pastTheEnd)
		s := r.Source(input(withRows, childStyles["page"], keys{"each_limit": "100", "each_has_more_path": ".rows | length >= 100"}))
		r.Must(s.RunOnce())
		wantIDs(r, s, p.eventsOf("a", "b")...)
	})
}

func TestAChildsCursorThatIsNeverFoundIsAFailure(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newPagedChildren(r, "ab", 15, "cursor").capped(r, "")
		s := r.Source(input(withRows, childStyles["cursor"], keys{"each_limit": "100", "each_cursor_path": ".cursr"}))
		r.WantError(s.RunOnce(), "no link or cursor is found in a child's page")
	})
}

func TestTheCheckOfAChildsCursorIsMadeOnce(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "abc", 4, "cursor")
		s := r.Source(input(withRows, childStyles["cursor"], keys{"each_limit": "100"}))
		r.Must(s.RunOnce())
		wantIDs(r, s, p.eventsOf("a", "b", "c")...)
		r.Equal(paths(r), []string{"events", "a", "a", "a", "b", "c"})
	})
}

func TestAServerMayRefuseTheCheckOfAChildsCursor(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "ab", 4, "cursor")
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			if number(req.URL.Query(), "limit", 100) < 10 {
				w.WriteHeader(http.StatusBadRequest)
			} else {
				p.ServeHTTP(w, req)
			}
		})
		s := r.Source(input(withRows, childStyles["cursor"], keys{"each_limit": "100"}))
		r.Must(s.RunOnce())
		wantIDs(r, s, p.eventsOf("a", "b")...)
		wantQuiet(r)
	})
}

package declared_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"http_loader/test/rig"
)

// A pagedChildren serves the children of an api's items at /events/ID, each with its events in pages of two.
type pagedChildren struct {
	*api
	size int
	// offers names the members and headers by which a page says what follows.
	offers []string

	lock sync.Mutex
	// broken answers for a page, counted from 1, unless it gives nil.
	broken func(item string, page int) http.HandlerFunc
}

func newPagedChildren(r *rig.Rig, items string, size int, offers ...string) *pagedChildren {
	a, _, _ := lettered(r, items, nil)
	p := &pagedChildren{api: a, size: size, offers: offers}
	r.Serve("api.test", p)
	return p
}

func (p *pagedChildren) breakWith(broken func(item string, page int) http.HandlerFunc) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.broken = broken
}

func (p *pagedChildren) breakPage(item string, page int, with http.HandlerFunc) {
	p.breakWith(func(i string, n int) http.HandlerFunc {
		if i != item || n != page {
			return nil
		}
		return with
	})
}

func (p *pagedChildren) eventsOf(items ...string) (ids []string) {
	for _, item := range items {
		for n := range p.size {
			ids = append(ids, fmt.Sprint(item, n))
		}
	}
	return ids
}

func (p *pagedChildren) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	items, q := itemsIn(req.URL.Path), req.URL.Query()
	if items == nil {
		p.api.ServeHTTP(w, req)
		return
	}
	p.linger(req)
	all, limit := p.eventsOf(items...), number(q, "limit", 2)
	from := min(len(all), cmp.Or(number(q, "cursor", 0), number(q, "offset", 0), (number(q, "page", 1)-1)*limit))
	to := min(len(all), from+limit)
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, item := range items {
		if p.broken == nil {
			break
		}
		if with := p.broken(item, from/limit+1); with != nil {
			with(w, req)
			return
		}
	}
	rows := []object{}
	for _, id := range all[from:to] {
		rows = append(rows, object{"id": id})
	}
	page, link := object{"rows": rows}, req.URL.Path+"?"+url.Values{"cursor": {strconv.Itoa(to)}, "limit": {strconv.Itoa(limit)}}.Encode()
	for _, offer := range p.offers {
		switch {
		case offer == "more":
			page[offer] = to < len(all)
		case to == len(all):
		case offer == "Link":
			w.Header().Set(offer, "<"+link+`>; rel="next"`)
		case offer == "X-Next":
			w.Header().Set(offer, link)
		case offer == "next":
			page[offer] = link
		default:
			page[offer] = strconv.Itoa(to)
		}
	}
	_ = json.NewEncoder(w).Encode(page) // the source may have stopped
}

var (
	withRows = children.With(keys{"each_records": ".rows"})
	// childStyles need every offer.
	childStyles = func() map[string]keys {
		all := map[string]keys{"offered": nil}
		for name, style := range styles {
			all[name] = keys{}
			for key, value := range style {
				all[name]["each_"+key] = value
			}
		}
		return all
	}()
	everyOffer = []string{"Link", "X-Next", "next", "cursor", "more"}
)

func TestChildrenPageInEveryStyle(t *testing.T) {
	for way, more := range map[string]keys{"one by one": nil, "side by side": {"concurrency": "3"}, "in batches": batched.With(keys{"each_batch": "2"})} {
		t.Run(way, func(t *testing.T) {
			each(t, childStyles, func(r *rig.Rig, style keys) {
				p := newPagedChildren(r, "abc", 7, everyOffer...)
				p.latency = 10 * time.Millisecond
				s := r.Start(input(closed, withRows, style, more, keys{"each_limit": "3"}))
				r.Sleep(3 * time.Minute)
				wantArrived(r, s, p.eventsOf("a", "b", "c")...)
				wantQuiet(r)
			})
		})
	}
}

func TestAChildPagesAsTheListDoesWhereItOffersTo(t *testing.T) {
	type offer struct {
		list   keys
		offers []string
	}
	hasMore := keys{"has_more_path": ".more"}
	each(t, map[string]offer{
		"a link":             {nil, []string{"Link"}},
		"a link beside":      {byCursor, []string{"Link"}},
		"a cursor":           {byCursor, []string{"cursor"}},
		"a cursor, and more": {byCursor.With(hasMore), []string{"cursor", "more"}},
		"a computed cursor":  {byCursor.With(hasMore).With(keys{"cursor_path": ".cursor | values | tonumber"}), []string{"cursor", "more"}},
		"a URL":              {styles["next_url"], []string{"next"}},
		"a header":           {styles["next_url_header"], []string{"X-Next"}},
		"$headers":           {keys{"pagination": "next_url", "next_url_path": `$headers["x-next"]`}, []string{"X-Next"}},
		"numbers":            {styles["page"].With(hasMore), []string{"more"}},
		"offsets":            {styles["offset"].With(keys{"has_more_path": ".more == true", "limit": "50"}), []string{"more"}},
	}, func(r *rig.Rig, c offer) {
		p := newPagedChildren(r, "ab", 5, c.offers...)
		s := r.Source(input(withRows, c.list))
		r.Must(s.RunOnce())
		wantIDs(r, s, p.eventsOf("a", "b")...)
		r.Equal(count(paths(r), "a"), 3)
	})
}

func TestAChildThatOffersNothingIsOneRequest(t *testing.T) {
	type child struct {
		list keys
		body string
	}
	each(t, map[string]child{
		"an array":             {byCursor, `[{"id":"x"}]`},
		"a computed cursor":    {byCursor.With(keys{"cursor_path": ".id | values | ascii_upcase"}), `{"id":"x"}`},
		"no more":              {byCursor.With(keys{"has_more_path": ".more"}), `{"id":"x","cursor":"c","more":false}`},
		"more unless told":     {styles["page"].With(keys{"has_more_path": ".more != false"}), `{"id":"x"}`},
		"a next that is other": {styles["next_url"], `{"id":"x","next":{"step":2}}`},
		"turned off":           {byCursor.With(keys{"each_pagination": "none"}), `{"id":"x","cursor":"c"}`},
	}, func(r *rig.Rig, c child) {
		a, _, _ := lettered(r, "a", nil)
		a.fail(anyChild, rig.JSON(c.body))
		s := r.Source(input(children, c.list))
		r.Must(s.RunOnce())
		wantIDs(r, s, "x")
		r.Equal(count(paths(r), "a"), 1)
	})
}

func TestAChildThatOnlySeemsToOfferMoreComesOnce(t *testing.T) {
	type child struct {
		list keys
		body string
		ids  []string
	}
	each(t, map[string]child{
		"an event with a cursor": {byCursor, `{"id":"x","cursor":"c"}`, []string{"x"}},
		"as long as a page": {
			styles["page"].With(keys{"has_more_path": ".items | length >= 2", "each_records": ".items"}), `{"items":[{"id":"x"},{"id":"y"}]}`, []string{"x", "y"},
		},
	}, func(r *rig.Rig, c child) {
		a, _, _ := lettered(r, "a", nil)
		a.fail(anyChild, rig.JSON(c.body))
		s := r.Source(input(children, c.list))
		r.Must(s.RunOnce())
		wantIDs(r, s, c.ids...)
	})
}

func TestAChildThatIsInterruptedLosesAndRepeatsNothing(t *testing.T) {
	for name, interrupt := range map[string]func(*rig.Source){
		"failure": func(*rig.Source) {}, "restart": (*rig.Source).Restart, "crash": func(s *rig.Source) { s.Crash(); s.Start() },
	} {
		for _, status := range []int{500, 404, 429} {
			t.Run(fmt.Sprint(name, " ", status), func(t *testing.T) {
				each(t, childStyles, func(r *rig.Rig, style keys) {
					p := newPagedChildren(r, "a", 9, everyOffer...)
					p.breakPage("a", 3, rig.Reply(status, ""))
					s := r.Start(input(closed, withRows, style))
					r.Sleep(10 * time.Minute)
					wantIDs(r, s, "a0", "a1", "a2", "a3")
					r.Equal(s.Poller.Status().Watermark.After(rig.Epoch), false)
					r.Equal(r.Logs("requests succeed again"), []string{})
					wantBudget(r, 90)
					interrupt(s)
					p.breakWith(nil)
					r.Sleep(10 * time.Minute)
					wantIDs(r, s, p.eventsOf("a")...)
				})
			})
		}
	}
}

func TestPagesThatAnOutputLosesAreReadAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "a", 20, "Link")
		p.latency = time.Second
		s := r.Start(input(closed, withRows))
		r.Sleep(4500 * time.Millisecond)
		s.Sink.Lose()
		r.Sleep(3 * time.Second)
		s.Sink.Heal()
		r.Sleep(10 * time.Minute)
		r.Equal(slices.Compact(sorted(s.Sink.Field("id"))), sorted(p.eventsOf("a")))
	})
}

func TestALongChildGoesOnWhereItFailed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "ab", 200, "Link")
		asked := map[string]int{}
		p.breakWith(func(item string, page int) http.HandlerFunc {
			name := fmt.Sprint(item, page)
			asked[name]++
			if page%10 == 0 && asked[name] == 1 {
				return rig.Reply(500, "")
			}
			return nil
		})
		s := r.Start(input(closed, withRows, keys{"pull_interval": "1h"}))
		r.Sleep(30 * time.Minute)
		wantArrived(r, s, p.eventsOf("a", "b")...)
		wantBudget(r, 221)
		r.Equal(r.Logs("dead-letter"), []string{})
	})
}

func TestAChildWithABadPageIsQueuedAndLaterFinished(t *testing.T) {
	for _, status := range []int{500, 404} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			each(t, map[string]keys{"offered": nil, "page": childStyles["page"]}, func(r *rig.Rig, style keys) {
				p := newPagedChildren(r, "abc", 7, everyOffer...)
				p.breakPage("b", 3, rig.Reply(status, ""))
				s := r.Start(input(closed, withRows, style, keys{"pull_interval": "12h"}))
				r.Sleep(time.Minute)
				wantQueued(r, s, "b")
				r.Sleep(4 * day)
				wantArrived(r, s, append(p.eventsOf("a", "c"), "b0", "b1", "b2", "b3")...)
				p.breakWith(nil)
				r.Sleep(day)
				wantArrived(r, s, p.eventsOf("a", "b", "c")...)
				wantQueued(r, s)
			})
		})
	}
}

func TestABatchWithABadPageIsHalved(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := newPagedChildren(r, "abcd", 5, "Link")
		p.breakPage("b", 2, rig.Reply(500, ""))
		s := r.Start(input(closed, withRows, batched, keys{"each_id_path": ".id"}))
		r.Sleep(2 * time.Minute)
		wantQueued(r, s, "b")
		p.breakWith(nil)
		r.Sleep(10 * time.Minute)
		wantArrived(r, s, p.eventsOf("a", "b", "c", "d")...)
	})
}

func TestPagingOfChildrenThatGoesNowhereIsStuck(t *testing.T) {
	type nowhere struct {
		keys keys
		page func(asked int) string
	}
	rows := `"rows":[{"id":"x"},{"id":"y"}]`
	each(t, map[string]nowhere{
		"the number is ignored": {childStyles["page"], func(int) string { return "{" + rows + "}" }},
		"and the events change": {childStyles["page"].With(keys{"each_id_path": ".id"}), func(n int) string { return fmt.Sprintf(`{"rows":[{"id":"x","now":%d}]}`, n) }},
		"the cursor is ignored": {childStyles["cursor"], func(int) string { return `{"cursor":"c",` + rows + "}" }},
		"a cycle":               {childStyles["cursor"], func(n int) string { return fmt.Sprintf(`{"cursor":"c%d","rows":[{"id":%[1]d}]}`, n%3) }},
		"more, but no way":      {byCursor.With(keys{"has_more_path": ".more"}), func(int) string { return `{"more":true,` + rows + "}" }},
		"only empty pages":      {childStyles["cursor"], func(n int) string { return fmt.Sprintf(`{"cursor":"c%d","rows":[]}`, n) }},
		"nowhere to send it": {
			keys{"url": "http://api.test/events?c={{.Cursor}}", "pagination": "cursor", "cursor_path": ".cursor"}, func(int) string { return `{"cursor":"c",` + rows + "}" },
		},
	}, func(r *rig.Rig, c nowhere) {
		p := newPagedChildren(r, "ab", 0)
		asked := 0
		p.breakWith(func(string, int) http.HandlerFunc {
			asked++
			return rig.JSON(c.page(asked))
		})
		s := r.Source(input(closed, withRows, c.keys))
		r.WantError(s.RunOnce(), "the paging is stuck")
		wantQueued(r, s)
		wantBudget(r, 450)
	})
}

func TestAChildsScrollStartsOverWhenAPageIsUsedUp(t *testing.T) {
	each(t, map[string]int{"no page": 0, "the second": 2, "a later one": 3, "the last": 4}, func(r *rig.Rig, lost int) {
		a, _, _ := lettered(r, "a", nil)
		page := 0
		a.before = func(w http.ResponseWriter, q url.Values, path string) bool {
			if !anyChild(q, path) {
				return false
			}
			if page++; !q.Has("cursor") {
				page = 1
			}
			switch {
			case page == lost:
				lost = 0
				w.WriteHeader(http.StatusBadGateway)
			case page > 4:
				fmt.Fprint(w, `{"cursor":"scroll","rows":[]}`)
			default:
				fmt.Fprintf(w, `{"cursor":"scroll","rows":[{"id":"%d"}]}`, page)
			}
			return true
		}
		s := r.Start(input(closed, withRows, childStyles["cursor"]))
		r.Sleep(time.Minute)
		wantIDs(r, s, "1", "2", "3", "4")
	})
}

func TestAChildsCursorGoesInItsBodyOrItsTemplates(t *testing.T) {
	each(t, map[string]keys{
		"a key":      {"each_body": `{"of":"{{.Item.id}}"}`, "each_cursor_param": "after"},
		"a template": {"each_body": `{ {{- with .Cursor}}"after":"{{.}}",{{end}}"of":"{{.Item.id}}"}`},
	}, func(r *rig.Rig, given keys) {
		r.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"id":"a"}]}`), rig.JSON(`{"rows":[{"id":1}],"to":"c"}`), rig.JSON(`{"rows":[{"id":2}]}`)))
		s := r.Source(input(withRows, given, keys{"each_pagination": "cursor", "each_cursor_path": ".to", "time_path": ""}))
		r.Must(s.RunOnce())
		wantIDs(r, s, "1", "2")
		r.Equal([]string{r.Requests()[1].Body, r.Requests()[2].Body}, []string{`{"of":"a"}`, `{"after":"c","of":"a"}`})
	})
}

func TestAChildsLinkTakesCredentialsOnlyToItsOwnHost(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		lettered(r, "a", nil)
		r.Serve("files.test", rig.Script(rig.Reply(200, `[1]`, "Link", "</2>; rel=next"), rig.Reply(200, `[2]`, "Link", "<http://other.test/3>; rel=next")))
		r.Serve("other.test", rig.JSON(`[3]`))
		r.Must(r.Source(input(keys{"each_url": "http://files.test/{{.Item.id}}", "auth_bearer_token": "sesame"})).RunOnce())
		var signed []bool
		for _, request := range r.Requests() {
			signed = append(signed, strings.Contains(request.Header.Get("Authorization"), "sesame"))
		}
		r.Equal(signed, []bool{true, true, true, false})
	})
}

func TestKeysForAChildsPagesAreChecked(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		for says, given := range map[string]keys{
			"key each_pagination: it needs each_url":              {"each_pagination": "link"},
			"key each_pagination: cursor needs each_cursor_path":  children.With(keys{"each_pagination": "cursor"}),
			"key each_page_param: it needs each_pagination: page": children.With(keys{"each_page_param": "p"}),
			"key each_has_more_path: it needs each_pagination":    children.With(keys{"each_has_more_path": ".more"}),
			"key each_records: it does not show which one list":   children.With(keys{"each_pagination": "offset", "each_records": ".a + .b"}),
		} {
			r.WantError(r.Source(input(given)).TryStart(), says)
		}
	})
}

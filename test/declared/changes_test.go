package declared_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"http_loader/template"
	"http_loader/test/rig"
)

// feeds serves two events for each value of a parameter, and a link and a cursor to resume from, which keep that value.
func feeds(r *rig.Rig, param string) {
	r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
		q := req.URL.Query()
		feed, items := q.Get(param), ""
		if !q.Has("cursor") {
			items = fmt.Sprintf(`{"id":1,"feed":%q},{"id":2,"feed":%[1]q}`, feed)
		}
		fmt.Fprintf(w, `{"items":[%s],"cursor":"2","next":"http://api.test/events?%s=%s&cursor=2"}`, items, param, feed)
	})
}

func TestASavedLinkOrCursorIsOnlyForItsOwnRequest(t *testing.T) {
	const byLink = `{{if .Response}}{{.Response.Body.next}}{{else}}URL{{end}}`
	type edit struct {
		config func(*rig.Rig) keys
		param  string
	}
	plain := func(k keys) func(*rig.Rig) keys {
		return func(*rig.Rig) keys { return input(keys{"url": "URL", "time_path": ""}, k) }
	}
	each(t, map[string]edit{
		"a link":               {plain(styles["next_url"].With(keys{"alias": "a"})), "type"},
		"a cursor":             {plain(byCursor.With(keys{"alias": "a"})), "type"},
		"a key, with no alias": {plain(byCursor), "key"},
		"a link in a template": {plain(keys{"alias": "a", "pagination": "", "jitter": "", "url": byLink}), "type"},
		"a link in a hook's state": {func(r *rig.Rig) keys {
			return keys{"alias": "a", "url": "URL", "script": script(r, `
				function parseResponse(ctx, response) { return response.body.items.map(event => ({ event, meta: { next: response.body.next } })); }
				function commitState(ctx, events) { return events.length ? { next_url: events[0].meta.next } : {}; }`)}
		}, "type"},
	}, func(r *rig.Rig, c edit) {
		feeds(r, c.param)
		config := c.config(r)
		s := r.Source(config)
		for _, feed := range []string{"ALPHA", "ALPHA", "BRAVO", "BRAVO"} {
			s.Keys["url"] = strings.ReplaceAll(config["url"], "URL", "http://api.test/events?"+c.param+"="+feed)
			s.Start()
			r.Sleep(90 * time.Second)
			s.Stop()
		}
		r.Equal(s.Sink.Field("feed"), []string{"ALPHA", "ALPHA", "BRAVO", "BRAVO"})
		r.Equal(len(r.Logs("has been edited")), 1)
	})
}

func TestWhatIsNoEditKeepsTheCursor(t *testing.T) {
	each(t, map[string][2]keys{
		"a rotated secret": {{"url": "http://api.test/events?key={{secrets.KEY}}"}, nil},
		"a rotated header": {{"header": "Authorization: Bearer first-token"}, {"header": "Authorization: Bearer second-token"}},
		"the clock":        {{"url": "http://api.test/events?at={{now.UnixNano}}&sig={{sha256sum (now.String)}}"}, nil},
		"another spelling": {nil, {"url": `http://api.test/{{"events"}}`}},
	}, func(r *rig.Rig, c [2]keys) {
		feeds(r, "type")
		r.Secret("KEY", "first-secret")
		s := r.Start(input(byCursor, c[0], keys{"alias": "a", "time_path": ""}))
		s.Stop()
		r.Secret("KEY", "second-secret")
		r.Sleep(time.Hour)
		s.Keys = s.Keys.With(c[1])
		s.Start()
		r.Equal(sent(r, "cursor"), []string{"", "2", "2"})
		wantQuiet(r)
	})
}

func TestAnEditKeepsATimeThatTemplatesCarry(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"items":[],"until":"2000-01-01T00:00:00Z"}`))
		const address = `http://api.test/?since={{.Response.Body.until | default "1999-01-01T00:00:00Z"}}&limit=`
		s := r.Start(keys{"alias": "a", "url": address + "10", "records": ".items"})
		s.Keys["url"] = address + "500"
		s.Restart()
		r.Equal(sent(r, "since"), []string{"1999-01-01T00:00:00Z", "2000-01-01T00:00:00Z"})
	})
}

func TestAClockThatWasAheadLosesNothing(t *testing.T) {
	type wrong struct {
		ahead     time.Duration
		noDate    bool
		fromStart bool
		given     keys
	}
	for name, c := range map[string]wrong{
		"by a day":                    {ahead: 25 * time.Hour},
		"by a day, with retention":    {ahead: 25 * time.Hour, given: keys{"retention": "24h"}},
		"with no Date":                {ahead: 5 * time.Hour, noDate: true},
		"by a day, with no Date":      {ahead: 25 * time.Hour, noDate: true, given: keys{"window": "6h"}},
		"by an hour, with no Date":    {ahead: time.Hour, noDate: true},
		"from the start":              {ahead: 25 * time.Hour, fromStart: true},
		"from the start with no Date": {ahead: 5 * time.Hour, noDate: true, fromStart: true},
	} {
		// A rig's clock cannot be put back, so each of the three stretches has a rig of its own, which sleeps up to its start.
		t.Run(name, func(t *testing.T) {
			const stretch, base = 4 * time.Hour, 30 * day
			dir, arrived, a := t.TempDir(), []string{}, &api{noDate: c.noDate}
			for i := range 3 {
				if i == 0 && c.fromStart {
					continue
				}
				rig.Run(t, func(r *rig.Rig) {
					a.behind = map[int]time.Duration{1: c.ahead}[i]
					r.Sleep(base + time.Duration(i)*stretch + a.behind)
					r.Serve("api.test", a)
					s := r.Start(input(closed, keys{"data_dir": dir, "start_from": "10m"}, c.given))
					for minute := range int(stretch / time.Minute) {
						a.addLate(fmt.Sprint(i, "-", minute), time.Since(rig.Epoch)-a.behind, 0)
						r.Sleep(time.Minute)
					}
					arrived = append(arrived, s.Sink.Field("id")...)
					if i == 2 {
						r.Equal(len(arrived), len(a.ids()))
						r.Equal(sorted(arrived), a.ids())
					}
				})
			}
		})
	}
}

func TestEventsThatShareAnID(t *testing.T) {
	type sharing struct {
		bodies map[string]string
		want   string
	}
	eachKind(t, map[string]sharing{
		"across a page break": {map[string]string{"": `{"items":[{"id":1,"v":"a"},{"id":2,"v":"b"}],"cursor":"2"}`, "2": `{"items":[{"id":2,"v":"c"}]}`}, "abc"},
		"in one response":     {map[string]string{"": `{"items":[{"id":1,"v":"a"},{"id":1,"v":"b"},{"id":1,"v":"b"},{"id":2,"v":"c"}]}`}, "abc"},
		"with equal content":  {map[string]string{"": `{"items":[{"id":1,"v":"a"},{"id":1,"v":"a"}],"cursor":"2"}`, "2": `{"items":[{"id":1,"v":"a"},{"id":2,"v":"b"}]}`}, "ab"},
	}, func(r *rig.Rig, config keys, c sharing) {
		byToken(r, c.bodies)
		s := r.Start(config)
		r.Sleep(5 * time.Minute)
		s.Restart()
		r.Sleep(5 * time.Minute)
		r.Equal(strings.Join(s.Sink.Field("v"), ""), c.want)
		r.Equal(s.Poller.Status().Changed, uint64(0))
	})
}

func TestALaterChangeIsCountedAndWarnedOf(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"id":1,"v":"a"}]}`), rig.JSON(`{"items":[{"id":1,"v":"b"}]}`)))
		s := r.Start(input(closed, keys{"time_path": ""}))
		s.Restart()
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Field("v"), []string{"a"})
		r.Equal(s.Poller.Status().Changed, uint64(1))
		r.WantLog("WARN", "1 events have changed", "on_change")
	})
}

func TestAnIDThatIsNoneLosesNothing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fillOld(20)
		s := r.Start(input(byCursor, closed, keys{"limit": "10", "id_path": `"login"`}))
		for i := range 600 {
			a.add(fmt.Sprint(i), time.Since(rig.Epoch))
			r.Sleep(time.Minute)
		}
		wantAll(r, s, a)
		r.WantLog("WARN", "id_path is not unique")
	})
}

func TestARangeOnAnAPIThatIgnoresItsBoundsFails(t *testing.T) {
	each(t, map[string][]string{"both": {"since", "until"}, "its start": {"since"}, "its end": {"until"}}, func(r *rig.Rig, ignored []string) {
		a := newAPI(r)
		a.fill(400, 400*day)
		a.before = func(_ http.ResponseWriter, q url.Values, _ string) bool {
			for _, name := range ignored {
				q.Del(name)
			}
			return false
		}
		s := r.Source(input(byCursor, closed, keys{"limit": "1000"}))
		s.Range = &template.Window{Start: rig.Epoch.Add(-30 * day), End: rig.Epoch.Add(-20 * day)}
		r.WantError(s.RunOnce(), "ignores the bounds", ignored[0]+"_param")
		r.Equal(len(s.Sink.Lines()), 0)
	})
}

func TestARangeMayBeFilteredByAnotherTime(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fillOld(30)
		s := r.Source(input(byCursor, closed, keys{"limit": "10", "time_path": `"1998-01-01T00:00:00Z"`}))
		s.Range = &template.Window{Start: rig.Epoch.Add(-day), End: rig.Epoch}
		r.Must(s.RunOnce())
		wantAll(r, s, a)
	})
}

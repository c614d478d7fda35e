package declared_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestTemplatesReadTheWindowAndTheCursor(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(8, time.Hour)
		s := r.Start(input(byCursor, keys{
			"url": `http://api.test/events?since={{.Window.Start.Format timeRFC3339}}&until={{.Window.End.Format timeRFC3339}}` +
				`&limit=5{{with .Cursor}}&cursor={{.}}{{end}}`,
			"header": "X-Cursor: [{{.Cursor}}]", "cursor_param": "", "start_from": "2h", "window": "3h",
		}))
		r.Sleep(time.Minute)
		wantAll(r, s, a)
		r.Equal(ranges(r), []string{"-2h0m0s 0s", "-2h0m0s 0s", "-2m0s 1m0s"})
		for i, want := range []string{"[]", "[5]", "[]"} {
			r.Equal(r.Requests()[i].Header.Get("X-Cursor"), want)
		}
	})
}

func TestVariablesAndTheIndexFollowGoodPagesOnly(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		a.fail(func(url.Values, string) bool { return len(r.Requests()) == 2 }, rig.Reply(500, ""))
		s := r.Start(input(byCursor, keys{
			"limit": "5",
			"url":   `http://api.test/events?i={{.Index}}{{set_variable "n" (add1 (default 0 (get_variable "n")))}}&n={{get_variable "n"}}`,
		}))
		r.Sleep(30 * time.Second)
		s.Restart()
		r.Equal(sent(r, "i")[:5], []string{"0", "1", "1", "2", "3"})
		r.Equal(sent(r, "n")[:5], []string{"1", "2", "2", "3", "4"})
	})
}

func TestASkippedPageGivesNoRecordsAndPagingGoesOn(t *testing.T) {
	each(t, map[string]keys{"cursor": byCursor, "offset": styles["offset"]}, func(r *rig.Rig, style keys) {
		newAPI(r).fill(6, time.Hour)
		s := r.Start(input(style, keys{"limit": "2", "skip": `{{eq (toString .Response.Body.cursor) "4"}}`}))
		wantIDs(r, s, "e0000", "e0001", "e0004", "e0005")
	})
}

func TestOutShapesTheRecordsOfDeclaredPages(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(5, time.Minute)
		s := r.Start(input(styles["offset"], open, keys{
			"limit": "2", "records": "", "id_path": "", "time_path": "", "out": "{{toJson .Response.Body.items}}",
		}))
		r.Sleep(3 * time.Minute)
		r.Equal(s.Sink.Field("value.id"), a.ids())
	})
}

func TestStopEndsTheSourceAfterItsPageAndItsChildren(t *testing.T) {
	each(t, map[string]keys{"a page": nil, "children": children}, func(r *rig.Rig, more keys) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		s := r.Start(input(byCursor, more, keys{"limit": "5", "stop": `{{eq .Response.Body.cursor "10"}}`}))
		r.Sleep(time.Hour)
		r.Equal(s.Sink.Field("id"), a.ids()[:10])
		r.Equal(s.Ended(), true)
	})
}

func TestRetryRepeatsAPageAsItWas(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		busy := rig.JSON(`{"busy":true,"items":[]}`)
		r.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"id":"a"}],"cursor":"c"}`), busy, busy, rig.JSON(`{"items":[{"id":"b"}]}`)))
		s := r.Source(input(byCursor, keys{"retry": "{{default false .Response.Body.busy}}", "max_retries": "2"}))
		r.Must(s.RunOnce())
		wantIDs(r, s, "a", "b")
		r.Equal(sent(r, "cursor"), []string{"", "c", "c", "c"})
	})
}

func TestAComputedIntervalSeparatesPollsAndBindsARestart(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(8, time.Hour)
		a.after = func(page object) { page["again"] = 600 }
		s := r.Start(input(byCursor, closed, keys{"limit": "5", "pull_interval": "{{.Response.Body.again}}s"}))
		r.Sleep(time.Minute)
		s.Stop()
		r.Must(s.RunOnce())
		s.Start()
		r.Sleep(10 * time.Minute)
		r.Equal(rig.Gaps(r.Requests()), []time.Duration{0, 10 * time.Minute})
	})
}

func TestASinglePollReadsAllItsWindowsAndPages(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.latency = time.Minute
		a.fill(48, day)
		s := r.Source(input(byCursor, closed, keys{"limit": "5", "window": "7h"}))
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		r.Equal(len(r.Requests()), 3*3+2)
		a.add("new", time.Since(rig.Epoch)-time.Second)
		r.Must(s.RunOnce())
		wantAll(r, s, a)
		r.Equal(len(r.Requests()), 3*3+2+1)
	})
}

func TestKeysThatWouldBePassedOverAreRefused(t *testing.T) {
	for given, says := range map[string]string{
		"out={{.Index}}":                        "key records: it cannot be used together with out",
		"pagination=cursors":                    "key pagination: \"cursors\" is not one of",
		"pagination=cursor cursor_path=.c":      "key pagination: cursor needs cursor_path, and cursor_param",
		"pagination=next_url":                   "key pagination: next_url needs next_url_path",
		"cursor_path=.c":                        "key cursor_path: it needs pagination: cursor",
		"pagination=page offset_param=o":        "key offset_param: it needs pagination: offset",
		"pagination=link first=0":               "key first: it needs pagination: page or offset",
		"has_more_path=.more":                   "key has_more_path: it needs pagination",
		"id_path= overlap=5m":                   "key overlap: it needs since_param",
		"pagination= concurrency=2":             "key concurrency: it needs pagination",
		"concurrency=0":                         "key concurrency: \"0\" is not a whole number from 1",
		"on_error=advance":                      "key on_error: advance is for templates",
		"until_param=u":                         "key until_param: it needs since_param",
		"start_from=1h":                         "key start_from: it needs since_param",
		"since_param=s start_from=yesterday":    "key start_from: \"yesterday\" is neither a time",
		"since_param=s window=1h":               "key window: it needs until_param",
		"since_param=s max_results=10":          "key max_results: it needs until_param",
		"since_param=s until_param=u window=1s": "key window: it must be at least 2s",
		"since_param=s retention=1h delay=2h":   "key retention: it must be over 2s longer than delay",
		"since_param=s param_time_format=15:04": "key param_time_format:",
		"each_batch=5":                          "key each_batch: it needs each_url",
		"setup_body={}":                         "key setup_body: it needs setup_url",
		"time_path= time_format=unix":           "key time_format: it needs time_path",
	} {
		t.Run(given, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				more := keys{"jitter": ""}
				for pair := range strings.FieldsSeq(given) {
					key, value, _ := strings.Cut(pair, "=")
					more[key] = value
				}
				r.WantError(r.Source(input(more)).TryStart(), says)
			})
		})
	}
}

func TestStopSeesAnErrorResponseIfItReadsTheStatus(t *testing.T) {
	each(t, map[string]string{"status": "{{eq .Response.StatusCode 404}}", "body": "{{empty .Response.Body}}"}, func(r *rig.Rig, stop string) {
		a := newAPI(r)
		a.fill(10, time.Hour)
		a.fail(is("page", "3"), rig.Reply(404, ""))
		s := r.Start(input(styles["page"], keys{"limit": "5", "stop": stop}))
		r.Sleep(time.Minute)
		wantAll(r, s, a)
		r.Equal(s.Ended(), strings.Contains(stop, "StatusCode"))
	})
}

func TestAnIntervalChosenForAnErrorOutlivesARestart(t *testing.T) {
	each(t, map[string]string{"declared": "none", "templates": ""}, func(r *rig.Rig, pagination string) {
		r.Serve("api.test", rig.Reply(500, ""))
		s := r.Start(input(keys{"pagination": pagination, "jitter": "", "pull_interval": "{{if eq .Response.StatusCode 500}}1h{{else}}1s{{end}}"}))
		r.Sleep(time.Minute)
		s.Restart()
		r.Sleep(50 * time.Minute)
		r.Equal(len(r.Requests()), 1)
		r.Sleep(10 * time.Minute)
		r.Equal(len(r.Requests()), 2)
	})
}

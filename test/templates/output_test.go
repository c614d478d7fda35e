package templates_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestRecordShapes(t *testing.T) {
	const (
		two  = `{"items": [{"id": 1, "x": 0}, {"id": 2, "x": 0}]}`
		one  = `{"items": [{"id": 1, "x": 0}]}`
		none = `{"items": []}`
		pick = `{{.Response.Body | jq ".items.[] | {id}" | toJson}}`
		// The same query, where it cannot be told from the template's shape that it is all there is.
		slow = `{{$picked := jq ".items[] | {id}" .Response.Body}}{{toJson $picked}}`
	)
	type c struct{ key, text, body, want string }
	each(t, map[string]c{
		"an object":          {"out", "", `{"a": {"b": [1, null]}}`, `{"a":{"b":[1,null]}}`},
		"an array":           {"out", "", `[{"a": 1}, "b"]`, `{"index":0,"value":{"a":1}} {"index":1,"value":"b"}`},
		"a number":           {"out", "", `12`, `{"value":12}`},
		"text":               {"out", "", `up`, `{"value":"up"}`},
		"an empty object":    {"out", "", `{}`, ``},
		"an empty array":     {"out", "", `[]`, ``},
		"no body":            {"out", "", ``, ``},
		"a rendered object":  {"out", `{"n": {{len .Response.Body.items}}}`, two, `{"n":2}`},
		"a rendered array":   {"out", `[{{.Index}}, true]`, two, `{"index":0,"value":0} {"index":1,"value":true}`},
		"rendered text":      {"out", `n={{len .Response.Body.items}}`, two, `{"value":"n=2"}`},
		"log is no record":   {"out", `{{log "a"}}{{logf "%d" 1}}{"a": 1}`, two, `{"a":1}`},
		"jq, two":            {"out", pick, two, `{"index":0,"value":{"id":1}} {"index":1,"value":{"id":2}}`},
		"jq, one":            {"out", pick, one, `{"index":0,"value":{"id":1}}`},
		"jq, none":           {"out", pick, none, ``},
		"general jq, two":    {"out", slow, two, `{"index":0,"value":{"id":1}} {"index":1,"value":{"id":2}}`},
		"general jq, one":    {"out", slow, one, `{"index":0,"value":{"id":1}}`},
		"general jq, none":   {"out", slow, none, ``},
		"jq, one result":     {"out", `{{jq "{n: (.items | length)}" .Response.Body | toJson}}`, two, `{"n":2}`},
		"skip":               {"skip", `{{eq (len .Response.Body.items) 1}}`, one, ``},
		"records":            {"records", ".items", two, `{"id":1,"x":0} {"id":2,"x":0}`},
		"records, indented":  {"records", ".", "[\r\n {\r\n  \"a\": \"b\\nc\"\r\n }\r\n]", `{"a":"b\nc"}`},
		"records, one":       {"records", ".items[]", one, `{"id":1,"x":0}`},
		"records, none":      {"records", ".items", none, ``},
		"records, null":      {"records", ".items", `{"items": null}`, ``},
		"records, no error":  {"records", ".items", `{"items": null, "error": null, "errors": []}`, ``},
		"records, filtered":  {"records", ".items[] | select(.id > 1) | {id}", two, `{"id":2}`},
		"records, the array": {"records", ".", `[{"a": 1}, 2]`, `{"a":1} {"value":2}`},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, rig.JSON(c.body))
		s := r.Source(rig.Keys{"url": api, c.key: c.text})
		r.Must(s.RunOnce())
		r.Equal(strings.Join(s.Sink.Lines(), " "), c.want)
	})
}

func TestABodyOfAnotherShapeIsAFailure(t *testing.T) {
	type c struct {
		keys       rig.Keys
		body, want string
	}
	records := rig.Keys{"url": api, "records": ".events"}
	each(t, map[string]c{
		"no events":            {records, `{"error": "busy"}`, "does not fit records .events"},
		"null and an error":    {records, `{"events": null, "errors": [{"message": "busy"}]}`, "busy"},
		"none and an error":    {records, `{"events": [], "error": "bad query"}`, "bad query"},
		"an error, with // []": {rig.Keys{"url": api, "records": ".events // []"}, `{"error": "busy"}`, "busy"},
		"an empty object":      {records, `{}`, "does not fit records .events"},
		"a login page":         {records, `<html>Sign in</html>`, "HTML"},
		"a login page, out":    {byCursor, `<html>Sign in</html>`, "HTML"},
		"half a document":      {byCursor, `{"events": [{"id": 1}, {"id"`, "JSON"},
		"over the size limit":  {records.With(rig.Keys{"max_response_size": "16"}), `{"events": [{"id": 1}]}`, "max_response_size"},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, rig.JSON(c.body))
		s := r.Source(c.keys)
		r.WantError(s.RunOnce(), c.want)
		r.Equal(s.Sink.Offered(), 0)
		r.Equal(s.Saved(), "")
	})
}

func TestASinglePollHasAllThePagesThatTemplatesTellOf(t *testing.T) {
	type c struct {
		keys  rig.Keys
		pages int
	}
	const soon = "{{if lt .Response.Body.next 3}}%s{{else}}1m{{end}}"
	each(t, map[string]c{
		"no pause":            {rig.Keys{"pull_interval": fmt.Sprintf(soon, "0s")}, 3},
		"a short pause":       {rig.Keys{"pull_interval": fmt.Sprintf(soon, "1s")}, 3},
		"a long pause":        {rig.Keys{"pull_interval": fmt.Sprintf(soon, "5s")}, 1},
		"until stop":          {rig.Keys{"stop": "{{ge .Response.Body.next 3}}"}, 3},
		"no word of an end":   {nil, 1},
		"always the same URL": {rig.Keys{"url": api, "stop": "{{ge .Response.Body.next 3}}"}, 1},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, feed)
		s := r.Source(byCursor.With(c.keys))
		r.Must(s.RunOnce())
		r.Equal(len(s.Sink.Lines()), c.pages)
	})
}

func TestStopDeliversItsPageAndIdles(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Source(byCursor.With(rig.Keys{"stop": "{{ge .Response.Body.next 3}}"}))
		s.Sink.Delay(time.Minute)
		s.Start()
		r.Sleep(30 * time.Second)
		r.Equal(s.Ended(), false)
		r.Sleep(time.Hour)
		r.Equal(s.Ended(), true)
		r.Equal(s.Sink.Field("value.id"), []string{"1", "2", "3"})

		s.Restart() // it is not remembered: the source goes on until stop is true again
		r.Sleep(time.Hour)
		r.Equal(s.Sink.Field("value.id"), []string{"1", "2", "3", "4"})
	})
}

func TestLostRecordsAreFetchedAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Start(byCursor.With(rig.Keys{
			"url": api + `/?after={{add (get_variable "n") 0}}{{set_variable "n" (add .Index 1)}}`,
		}))
		wantEachOnce(r, s, 2)
		s.Sink.Delay(time.Hour)
		wantAfters(r, 0, 1, 2, 3, 4)
		s.Sink.Lose()
		r.Sleep(10 * time.Minute)
		r.WantLog("ERROR", "going back to the saved position")
		// The page is fetched once more, and then kept, as is the next, to be offered in its place. One more is fetched ahead.
		wantAfters(r, 0, 1, 2, 3, 4, 2, 3, 4)
		r.Equal(len(r.Requests()), 8)
		if offers := s.Sink.Offered() - 5; offers < 5 || offers > 12 {
			r.Errorf("%d pages were offered in ten minutes", offers)
		}
		s.Sink.Heal()
		wantEachOnce(r, s, 10)
		r.WantLog("INFO", "records are delivered again")
	})
}

func TestALossAfterStopIsMadeGood(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Source(byCursor.With(rig.Keys{"stop": "{{ge .Response.Body.next 2}}"}))
		s.Sink.Delay(time.Hour)
		s.Start()
		r.Sleep(time.Minute)
		s.Sink.Lose()
		s.Sink.Heal()
		r.Until("the end", s.Ended)
		r.Equal(s.Sink.Field("value.id"), []string{"1", "2"})
	})
}

func TestFetchingPausesWithTheSink(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Start(byCursor)
		s.Sink.Stall()
		r.Sleep(time.Hour)
		r.Equal(len(r.Requests()), 2)
		s.Stop()
		s.Sink.Heal()
		s.Start()
		wantEachOnce(r, s, 5)
	})
}

func TestACrashLosesNothing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Source(byCursor)
		s.Sink.Delay(2500 * time.Millisecond)
		s.Start()
		r.Sleep(5 * time.Second)
		s.Crash()
		r.Equal(s.Sink.Offered(), 6)
		r.Equal(s.Sink.Field("value.id"), []string{"1", "2", "3"})
		s.Start()
		wantEachOnce(r, s, 8)
	})
}

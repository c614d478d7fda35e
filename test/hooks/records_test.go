package hooks_test

import (
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestLargeIntegersKeepTheirDigits(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const large = "18446744073709551557"
		r.Serve(host, rig.Script(rig.JSON(`{"id": `+large+`, "more": true}`), rig.JSON(`{"id": `+large+`}`)))
		s := r.Source(scripted(r, `
			function buildRequest(ctx) { return {query: {after: ctx.state.id}} }
			function parseResponse(ctx, r) { return [{event: r.body}, {event: {...r.body}}] }
			function getNextPage(ctx, q, r) { return r.body.more && {url: "/?next=" + r.body.id, body: {next: r.body.id}} }
			function commitState(ctx, events) { return {id: events[0].event.id} }`, nil))
		r.Must(s.RunOnce())
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("id"), []string{large, large, large, large, large, large})
		r.Equal(rig.URIs(r.Requests()), []string{"/", "/?next=" + large, "/?after=" + large})
		r.Equal(r.Requests()[1].Body, `{"next":`+large+`}`)
	})
}

func TestTheHooksTimeAndIDComeBeforeThoseOfTheConfig(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, newFeed(2))
		s := r.Start(scripted(r, `function parseResponse(ctx, {body: {events: [a, b]}}) {
			a.id = Math.random();
			return [{event: a, ts: new Date(5000), source: "other", meta: {id: "a"}}, {event: b}];
		}`, rig.Keys{"time_path": ".at", "id_path": ".id", "envelope": "on"}))
		r.Equal(rig.Gaps(r.Await(3))[0], time.Minute)
		r.Equal(s.Sink.Field("ts"), []string{"1970-01-01T00:00:05Z", timeOf(2)})
		r.Equal(s.Sink.Field("source"), []string{"other", "http_loader.0"})
		r.Equal(s.Sink.Field("endpoint"), []string{api + "/", api + "/"})
	})
}

func TestTimeFormatReadsTheHooksTime(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`{"events": [{"at": "31/01/1999"}]}`))
		s := r.Start(scripted(r, parse, rig.Keys{"time_format": "02/01/2006", "envelope": "on"}))
		r.Equal(s.Sink.Field("ts"), []string{"1999-01-31T00:00:00Z"})
	})
}

func TestWithoutParseResponseRecordsFindsTheEvents(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, newFeed(5))
		s := r.Source(scripted(r, build+next+"function commitState(ctx, events) { return {n: events.length, last: events.at(-1)} }",
			rig.Keys{"records": ".events", "time_path": ".at"}))
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("id"), upTo(5))
		wantSaved(r, s, `{"last":{"ts":"`+timeOf(5)+`","source":"http_loader.0","event":{"id":5,"at":"`+timeOf(5)+`"},"meta":null},"n":5}`)
	})
}

func TestParseResponseCombinesWithOtherPlanners(t *testing.T) {
	cursor := rig.Keys{"pagination": "cursor", "cursor_path": ".next", "cursor_param": "after", "has_more_path": ".more"}
	each(t, map[string]rig.Keys{
		"templates": {"url": api + "/?after={{.Response.Body.next | default 0}}", "pull_interval": "1s"},
		"declared":  cursor,
		"windows":   cursor.With(rig.Keys{"since_param": "since", "until_param": "until", "setup_url": "/subscribe?after=9"}),
	}, func(r *rig.Rig, keys rig.Keys) {
		r.Serve(host, newFeed(5))
		s := r.Start(scripted(r, "function parseResponse(ctx, r) { return r.body.events.map(e => ({event: {n: e.id}})) }", keys))
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Field("n"), upTo(5))
	})
}

func TestAConfigThatCannotWorkIsRefused(t *testing.T) {
	type refusal struct {
		source string
		keys   rig.Keys
		says   string
	}
	each(t, map[string]refusal{
		"syntax":       {parse + "\nlet x = ;", nil, "key script: SyntaxError|hooks.js:3:9"},
		"top level":    {parse + "require('fs')", nil, "key script: |hooks.js:2: the top level: ReferenceError: require is not defined"},
		"no file":      {"", rig.Keys{"script": "absent.js"}, "key script: open absent.js"},
		"no hooks":     {"let x", nil, "defines none of"},
		"misspelt":     {parse + "function getNextpage() {}", nil, "did you mean getNextPage?"},
		"no script":    {"", rig.Keys{"script": "", "script_fetch": "on"}, "key script_fetch: it needs script"},
		"no secret":    {parse, rig.Keys{"script_env": "A={{secrets.ABSENT}}"}, "key script_env: secret ABSENT is missing"},
		"no limit":     {parse, rig.Keys{"script_timeout": "0s"}, "key script_timeout"},
		"pagination":   {next, rig.Keys{"pagination": "link"}, "key pagination|the script has getNextPage"},
		"since_param":  {commit, rig.Keys{"since_param": "from"}, "key since_param|the script has commitState"},
		".Window":      {build, rig.Keys{"url": api + "/?t={{.Window.Start.Unix}}"}, "cannot read .Window"},
		"records":      {parse, rig.Keys{"records": ".items"}, "key records|the script has parseResponse"},
		"offset pages": {parse, rig.Keys{"pagination": "offset"}, "key pagination|may filter or split"},
	}, func(r *rig.Rig, c refusal) {
		r.WantError(r.Source(scripted(r, c.source, c.keys)).TryStart(), strings.Split(c.says, "|")...)
	})
}

package hooks_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestPagesFollowAtOnceAndPollsAMinuteApart(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		f := newFeed(5)
		r.Serve(host, f)
		s := r.Start(scripted(r, all, punctual))
		f.total.Store(6)
		requests := r.Await(5)
		r.Equal(rig.URIs(requests), afters(0, 2, 4, 5, 6))
		r.Equal(rig.Gaps(requests), []time.Duration{0, 0, time.Minute, time.Minute})
		r.Equal(s.Sink.Field("id"), upTo(6))
	})
}

func TestOnceReadsOnePollAndTheNextGoesOn(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		f := newFeed(3)
		r.Serve(host, f)
		s := r.Source(scripted(r, all, nil))
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("id"), upTo(3))
		f.total.Store(7)
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("id"), upTo(7))
	})
}

func TestARestartWithinARunGoesOnAndCommitsOnce(t *testing.T) {
	const counting = `function commitState(ctx, events) {
		return {after: (ctx.state.after ?? 0) + events.length, polls: (ctx.state.polls ?? 0) + 1,
			first: events[0].event.id, newest: events.map(e => e.ts).sort().at(-1)}
	}`
	ends := map[string]func(*rig.Source){"stop": (*rig.Source).Stop, "crash": (*rig.Source).Crash}
	each(t, ends, func(r *rig.Rig, end func(*rig.Source)) {
		r.Serve(host, failingAt(6, rig.Hang(), newFeed(9)))
		s := r.Start(scripted(r, build+parse+next+counting, nil))
		r.Sleep(30 * time.Second)
		end(s)
		r.Serve(host, newFeed(9))
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("id"), upTo(9))
		wantSaved(r, s, `"state":{"after":9,"first":1,"newest":"2000-01-01T00:00:09Z","polls":1}}`)
		r.WantLog("no longer held", "of its 9 events")
	})
}

func TestTheStateGoesBackWithRecordsThatAreLost(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		f := newFeed(3)
		r.Serve(host, f)
		s := r.Start(scripted(r, all, nil))
		r.Sleep(30 * time.Second)
		s.Sink.Lose()
		f.total.Store(8)
		r.Sleep(5 * time.Minute)
		wantSaved(r, s, `"script":{"state":{"after":3}}`)
		s.Sink.Heal()
		r.Sleep(10 * time.Minute)
		r.Equal(s.Sink.Field("id"), upTo(8))
		wantSaved(r, s, `"script":{"state":{"after":8}}`)
	})
}

func TestMaxPagesPostponesTheRest(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, newFeed(7))
		s := r.Start(scripted(r, all, punctual.With(rig.Keys{"max_pages": "3"})))
		requests := r.Await(5)
		r.Equal(rig.URIs(requests), afters(0, 2, 4, 6, 7))
		r.Equal(rig.Gaps(requests), []time.Duration{0, 0, time.Minute, time.Minute})
		r.Equal(s.Sink.Field("id"), upTo(7))
	})
}

func TestAFailedPageHoldsThePosition(t *testing.T) {
	type fault struct {
		failure http.Handler
		logged  string
	}
	each(t, map[string]fault{
		"status":        {rig.Reply(503, "busy"), "status 503"},
		"cut off":       {rig.CutOff(`{"events": [`), "cut off"},
		"error_path":    {rig.JSON(`{"events": [], "error": "too slow"}`), "the body holds an error: too slow"},
		"parseResponse": {rig.Reply(200, "<html>Sign in</html>"), "hooks.js:2: parseResponse: TypeError"},
		"getNextPage":   {rig.JSON(`{"events": [], "more": true}`), "hooks.js:3: getNextPage: TypeError"},
	}, func(r *rig.Rig, c fault) {
		f := newFeed(5)
		r.Serve(host, rig.Script(f, c.failure, c.failure, c.failure, f))
		s := r.Start(scripted(r, all, rig.Keys{"error_path": ".error"}))
		r.Equal(rig.URIs(r.Await(6)), afters(0, 2, 2, 2, 2, 4))
		r.Equal(s.Sink.Field("id"), upTo(5))
		r.WantLog("ERROR", c.logged, "the position holds")
	})
}

func TestAFailedCommitLeavesNoTrace(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, newFeed(3))
		s := r.Start(scripted(r, build+parse+next+`function commitState(ctx, events) {
			if (Date.now() < Date.parse("2000-01-01T00:00:10Z")) throw new Error("not yet");
			return {after: events.length};
		}`, nil))
		r.Equal(s.Sink.Field("id"), upTo(2))
		r.WantLog("hooks.js:5: commitState: Error: not yet")
		r.Sleep(50 * time.Second)
		r.Equal(s.Sink.Field("id"), upTo(3))
		wantSaved(r, s, `{"after":3}`)
	})
}

func TestARefusedPage(t *testing.T) {
	type outcome struct {
		keys   rig.Keys
		asked  []string
		logged string
	}
	each(t, map[string]outcome{
		"is repeated": {nil, afters(0, 2, 2, 4), "set on_error to reset"},
		"resets":      {rig.Keys{"on_error": "reset"}, afters(0, 2, 0, 2, 4), "starts again from the script's state"},
		"is skipped":  {rig.Keys{"error_action": `if .status == 400 then "skip" else null end`}, afters(0, 2, 2, 4), "its events are lost"},
	}, func(r *rig.Rig, c outcome) {
		f := newFeed(5)
		r.Serve(host, rig.Script(f, rig.Reply(400, "no such cursor"), f))
		s := r.Start(scripted(r, all, rig.Keys{"id_path": ".id"}.With(c.keys)))
		r.Equal(rig.URIs(r.Await(len(c.asked))), c.asked)
		r.Equal(s.Sink.Field("id"), upTo(5))
		r.WantLog(c.logged)
	})
}

func TestResetForgetsAStateThatIsRefused(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, failingAt(2, rig.Reply(410, "expired"), newFeed(2)))
		r.Start(scripted(r, all, rig.Keys{"on_error": "reset"}))
		r.Equal(rig.URIs(r.Await(3)), afters(0, 2, 0))
		r.WantLog("possible gap")
	})
}

func TestPagesThatGoNowhereFail(t *testing.T) {
	type loop struct{ url, logged string }
	each(t, map[string]loop{
		"the same": {"'/?after=2'", "the page that it was called for"},
		"a cycle":  {"'/?after=' + (r.body.next == 2 ? 2 : 0)", "in a cycle"},
	}, func(r *rig.Rig, c loop) {
		r.Serve(host, newFeed(9))
		s := r.Source(scripted(r, parse+"function getNextPage(ctx, q, r) { return {url: "+c.url+"} }", nil))
		r.WantError(s.RunOnce(), "stuck", c.logged)
		ids := s.Sink.Field("id")
		r.Equal(ids, upTo(len(ids)))
	})
}

func TestAServerThatIgnoresTheNextPageIsNoticed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, newFeed(9))
		s := r.Source(scripted(r, parse+"function getNextPage(ctx, q) { return {body: {skip: (q.body?.skip ?? 0) + 2}} }", rig.Keys{"id_path": ".id"}))
		r.WantError(s.RunOnce(), "4 pages in a row are alike")
		r.Equal(s.Sink.Field("id"), upTo(2))
	})
}

func TestTheSameLinkOnAnEmptyPageEndsThePoll(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, newFeed(3))
		s := r.Source(scripted(r, build+parse+commit+"function getNextPage(ctx, q, r) { return {url: '/?after=' + r.body.next} }", nil))
		r.Must(s.RunOnce())
		r.Equal(rig.URIs(r.Requests()), afters(0, 2, 3))
		wantSaved(r, s, `"script":{"state":{"after":3}}`)
	})
}

func TestEndlessEmptyPagesArePacedAndEndThePoll(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			rig.JSON(fmt.Sprintf(`{"events": [], "next": %d}`, afterOf(req)+1))(w, req)
		})
		s := r.Source(scripted(r, parse+"function getNextPage(ctx, q, r) { return {url: '/?after=' + r.body.next} }", nil))
		r.Must(s.RunOnce())
		gaps := rig.Gaps(r.Requests())
		r.Equal([]any{len(gaps), gaps[0], gaps[98]}, []any{99, time.Duration(0), time.Second})
		r.Must(s.RunOnce())
		r.Equal(r.Requests()[100].URI, "/?after=100")
	})
}

func TestARequestIsTheConfigsThenBuildRequestsThenTheNextPages(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`[]`))
		s := r.Source(scripted(r, `
			function buildRequest(ctx) {
				return {url: "/v2?kept=1&n=0", query: {n: 5, q: "a b&c", none: null}, headers: {"x-b": ctx.headers["X-A"] + 1}, body: {page: 1}};
			}
			function getNextPage(ctx, request) {
				return [{url: "?n=6"}, {body: "page=3"}][request.url.includes("n=6") + (request.body == "page=3")];
			}`, rig.Keys{"header": "X-A: a"}))
		r.Must(s.RunOnce())
		var sent []string
		for _, q := range r.Requests() {
			sent = append(sent, strings.Join([]string{q.Method, q.URI, q.Header.Get("X-A"), q.Header.Get("X-B"), q.Body}, " "))
		}
		r.Equal(sent, []string{
			`POST /v2?kept=1&n=5&q=a%20b%26c a a1 {"page":1}`,
			`POST /v2?n=6&q=a%20b%26c a a1 {"page":1}`,
			`POST /v2?n=6&q=a%20b%26c a a1 page=3`,
		})
	})
}

func TestTheContext(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Reply(200, "plain", "X-Page", "7"))
		s := r.Source(scripted(r, `
			function parseResponse(ctx, response) {
				return [{event: [ctx.sourceId, ctx.requestId.length, ctx.pagination?.lastCursor, ctx.state.kept, ctx.env.REGION,
					response.status, response.headers["x-page"], response.body]}];
			}
			function commitState(ctx) { return ctx.state.kept ? {kept: null} : {cursor: "c1", kept: {a: [1]}, next_url: "/later"} }`,
			rig.Keys{"alias": "audit", "script_env": "REGION=eu"}))
		for range 3 {
			r.Must(s.RunOnce())
		}
		later := `["audit",26,"c1",{"a":[1]},"eu",200,"7","plain"]`
		r.Equal(s.Sink.Field("value"), []string{`["audit",26,null,null,"eu",200,"7","plain"]`, later, later})
		r.Equal(rig.URIs(r.Requests()), []string{"/", "/later", "/later"})
	})
}

func TestDefaultSinceDoesNotSlideWhileTheAPIIsDown(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Reply(503, "down"))
		s := r.Start(scripted(r, "function buildRequest(ctx) { return {query: {since: ctx.defaultSince}} }", rig.Keys{"start_from": "1h"}))
		r.Sleep(time.Hour)
		s.Restart()
		r.Equal(slices.Compact(rig.URIs(r.Requests())), []string{"/?since=1999-12-31T23%3A00%3A00Z"})
	})
}

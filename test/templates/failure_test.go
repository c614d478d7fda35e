package templates_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

// counted also tells the server its index, and how often its URL has been rendered.
var counted = byCursor.With(rig.Keys{
	"url":    byCursor["url"] + `{{set_variable "n" (add (get_variable "n") 1)}}`,
	"header": `Counts: {{.Index}} {{get_variable "n"}}`,
})

func TestAFailureHoldsThePositionAndUndoesVariables(t *testing.T) {
	const poisoned = `{"events": [{"id": 99}], "next": 99, "bad": true}`
	const failIfBad = `{{set_variable "n" 50}}{{if .Response.Body.bad}}{{fail "bad page"}}{{end}}{{set_variable "n" (add .Index 1)}}`
	type c struct {
		fault http.Handler
		keys  rig.Keys
		log   string
	}
	cases := map[string]c{
		"500":                {rig.Reply(500, poisoned), nil, "status 500"},
		"400":                {rig.Reply(400, poisoned), nil, "status 400"},
		"401":                {rig.Reply(401, poisoned), nil, "status 401"},
		"429":                {rig.Reply(429, poisoned), nil, "status 429"},
		"a cut-off body":     {rig.CutOff(poisoned), nil, "unexpected EOF"},
		"no answer":          {rig.Hang(), nil, "2m"},
		"retry stays true":   {rig.JSON(poisoned), rig.Keys{"retry": "{{eq .Response.Body.bad true}}"}, "retry template is true"},
		"not a truth value":  {rig.JSON(poisoned), rig.Keys{"skip": "{{if .Response.Body.bad}}maybe{{end}}"}, "key skip"},
		"a fault in out":     {rig.JSON(poisoned), rig.Keys{"out": failIfBad + byCursor["out"]}, "key out"},
		"a fault in storing": {rig.JSON(poisoned), rig.Keys{"store_response_body": failIfBad + "{{toJson .Response.Body}}"}, "key store_response_body"},
	}
	for _, key := range []string{"retry", "skip", "stop", "pull_interval"} {
		cases["a fault in "+key] = c{rig.JSON(poisoned), rig.Keys{key: failIfBad}, "key " + key}
	}
	each(t, cases, func(r *rig.Rig, c c) {
		r.Serve(host, rig.Script(feed, c.fault, c.fault, c.fault, feed))
		s := r.Start(counted.With(c.keys))
		r.Await(3)
		s.Restart()
		wantAfters(r, 0, 1, 1, 1, 1, 2)
		var counts []string
		for _, request := range r.Await(6) {
			counts = append(counts, request.Header.Get("Counts"))
		}
		r.Equal(counts, []string{"0 1", "1 2", "1 2", "1 2", "1 2", "2 3"})
		wantEachOnce(r, s, 3)
		r.WantLog("ERROR", c.log, "the position holds")
	})
}

func TestAttemptsAtOneRequest(t *testing.T) {
	const on5xx = "{{ge .Response.StatusCode 500}}"
	type c struct {
		server http.Handler
		keys   rig.Keys
		want   int
	}
	each(t, map[string]c{
		"an error status":         {status(500), rig.Keys{"max_retries": "3"}, 1},
		"retry":                   {status(500), rig.Keys{"retry": on5xx}, 2},
		"retry is false":          {status(404), rig.Keys{"retry": on5xx}, 1},
		"max_retries":             {status(500), rig.Keys{"retry": on5xx, "max_retries": "3"}, 4},
		"no retries":              {status(500), rig.Keys{"retry": on5xx, "max_retries": "0"}, 1},
		"computed max_retries":    {status(502), rig.Keys{"retry": on5xx, "max_retries": "{{sub .Response.StatusCode 500}}"}, 3},
		"a network error":         {rig.CutOff("{"), rig.Keys{"retry": "false", "max_retries": "2"}, 3},
		"retry on a 200 response": {feed, rig.Keys{"retry": "true"}, 2},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, c.server)
		s := r.Source(c.keys.With(rig.Keys{"url": api + "/?t={{now.UnixNano}}"}))
		r.WantError(s.RunOnce(), api)
		r.Equal(len(r.Requests()), c.want)
		r.Equal(len(slices.Compact(rig.URIs(r.Requests()))), 1) // a retry is not rendered anew
		r.Equal(s.Sink.Offered(), 0)
	})
}

func TestWhichTemplatesSeeAnErrorResponse(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Script(feed, status(500), feed))
		s := r.Start(byCursor.With(rig.Keys{
			"skip": "false", "out": `{"status": {{.Response.StatusCode}}}`, "stop": "{{empty .Response.Body.next}}",
			"pull_interval": "{{if .Response.Body.error}}1h{{else}}1m{{end}}",
		}))
		wantAfters(r, 0, 1, 1)
		r.Equal(rig.Gaps(r.Requests()), []time.Duration{time.Minute, time.Hour})
		r.Equal(s.Sink.Field("status"), []string{"200", "500", "200"})
	})
}

func TestStopSeesAnErrorIfItReadsTheStatus(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Script(feed, status(404), feed))
		s := r.Start(byCursor.With(rig.Keys{"stop": "{{eq .Response.StatusCode 404}}"}))
		r.Until("the end", s.Ended)
		s.Restart()
		wantAfters(r, 0, 1, 1)
	})
}

func TestBackoff(t *testing.T) {
	login := rig.Keys{"auth_cookie_url": api + "/login"}
	each(t, map[string]rig.Keys{"requests": nil, "logins": login}, func(r *rig.Rig, keys rig.Keys) {
		r.Serve(host, status(500))
		r.Start(byCursor.With(rig.Keys{"pull_interval": "1ms"}).With(keys))
		gaps := rig.Gaps(r.Await(14))
		for i, gap := range gaps {
			wantAbout(r, gap, min(time.Second<<i, 5*time.Minute))
		}
		if len(slices.Compact(gaps[9:])) == 1 {
			r.Error("there is no jitter")
		}
		if n := len(r.Logs("ERROR")); n > 4 {
			r.Errorf("an outage of half an hour logged %d errors", n)
		}
	})
}

func TestBackoffStartsAgainAfterASuccess(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		down := status(503)
		r.Serve(host, rig.Script(down, down, down, down, feed, down, feed))
		r.Start(byCursor.With(rig.Keys{"pull_interval": "1ms"}))
		wantAbout(r, rig.Gaps(r.Await(7))[5], time.Second)
		r.WantLog("INFO", "requests succeed again, after 4 failed attempts")
	})
}

func TestTheServersWaitIsKept(t *testing.T) {
	in20m := rig.Epoch.Add(20 * time.Minute)
	type c struct {
		reply http.Handler
		keys  rig.Keys
	}
	each(t, map[string]c{
		"seconds":      {status(429, "Retry-After", "1200"), nil},
		"a date":       {status(503, "Retry-After", in20m.Format(http.TimeFormat)), nil},
		"a quota":      {status(403, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "946686000"), nil},
		"in a retry":   {status(429, "Retry-After", "1200"), rig.Keys{"retry": "{{eq .Response.StatusCode 429}}"}},
		"by a login":   {status(429, "Retry-After", "1200"), rig.Keys{"auth_cookie_url": api + "/login"}},
		"with advance": {status(400, "Retry-After", "1200"), rig.Keys{"on_error": "advance"}},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, c.reply)
		r.Start(byCursor.With(c.keys))
		r.Equal(r.Await(2)[1].At, 20*time.Minute)
	})
}

func TestOnError(t *testing.T) {
	const onGone = api + `/?after={{if eq .Response.StatusCode 410}}7{{else}}{{.Response.Body.next | default 0}}{{end}}`
	type c struct {
		keys    rig.Keys
		refusal http.Handler
		third   string // the request after the refusal, and its index and variable
		log     string
	}
	advance, reset := rig.Keys{"url": onGone}, rig.Keys{"on_error": "reset"}
	each(t, map[string]c{
		"repeat by default":         {nil, status(410), "/?after=1 1 2", "set on_error to reset"},
		"advance by default":        {advance, status(410), "/?after=7 1 3", "the templates decide"},
		"repeat, if it is asked":    {advance.With(rig.Keys{"on_error": "repeat"}), status(410), "/?after=1 1 2", "status 410"},
		"advance, if it is asked":   {rig.Keys{"on_error": "advance"}, rig.Reply(422, `{"next": 5}`), "/?after=5 1 3", "status 422"},
		"reset":                     {reset, status(400), "/?after=0 1 2", "possible gap"},
		"401 is no refusal":         {reset, status(401), "/?after=1 1 2", "status 401"},
		"403 is no refusal":         {advance, status(403), "/?after=1 1 2", "status 403"},
		"408 is no refusal":         {reset, status(408), "/?after=1 1 2", "status 408"},
		"429 is no refusal":         {advance, status(429), "/?after=1 1 2", "status 429"},
		"throttling is no refusal":  {reset, status(400, "Retry-After", "1"), "/?after=1 1 2", "status 400"},
		"a server error is neither": {advance, status(500), "/?after=1 1 2", "status 500"},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, rig.Script(feed, c.refusal, feed))
		s := r.Start(byCursor.With(c.keys).With(rig.Keys{
			"header": `{{set_variable "n" (add (get_variable "n") 1)}}` + counted["header"],
		}))
		r.Await(2)
		s.Restart()
		third := r.Await(3)[2]
		r.Equal(third.URI+" "+third.Header.Get("Counts"), c.third)
		r.WantLog(c.log)
	})
}

func TestARefusalThatLastsIsNotHammered(t *testing.T) {
	each(t, map[string]string{"repeat": "repeat", "advance": "advance", "reset": "reset"}, func(r *rig.Rig, mode string) {
		r.Serve(host, rig.Script(feed, status(400)))
		r.Start(byCursor.With(rig.Keys{"on_error": mode, "pull_interval": "10ms"}))
		r.Sleep(time.Minute)
		if requests, lines := len(r.Requests()), len(r.Logs("WARN"))+len(r.Logs("ERROR")); requests > 100 || lines > 20 {
			r.Errorf("a minute of refusals took %d requests and %d lines of log", requests, lines)
		}
	})
}

func trickle(w http.ResponseWriter, req *http.Request) {
	for {
		_, _ = io.WriteString(w, " ")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-time.After(time.Second):
		case <-req.Context().Done():
			return
		}
	}
}

func TestNoServerCanHangASource(t *testing.T) {
	oauth2 := rig.Keys{"oauth2_token_url": "http://slow.test", "oauth2_client_id": "me", "oauth2_client_secret": "hush-hush"}
	type c struct {
		keys   rig.Keys
		server http.HandlerFunc
		limit  time.Duration
	}
	slow := rig.Keys{"url": "http://slow.test"}
	each(t, map[string]c{
		"silence":           {slow, rig.Hang(), 2 * time.Minute},
		"a trickle":         {slow, trickle, time.Minute},
		"timeout":           {slow.With(rig.Keys{"timeout": "5s"}), trickle, 5 * time.Second},
		"a silent token":    {oauth2, rig.Hang(), 2 * time.Minute},
		"a trickling token": {oauth2, trickle, time.Minute},
		"a silent login":    {rig.Keys{"auth_cookie_url": "http://slow.test"}, rig.Hang(), 2 * time.Minute},
	}, func(r *rig.Rig, c c) {
		r.Serve("slow.test", c.server)
		s := r.Start(byCursor.With(c.keys))
		wantAbout(r, r.Await(2)[1].At-c.limit, time.Second)
		r.WantLog("ERROR", "slow.test", "the position holds")

		before := time.Now()
		s.Stop()
		r.Equal(time.Since(before), time.Duration(0))
	})
}

func TestInputsFailApart(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		good := r.Start(byCursor.With(rig.Keys{"alias": "good"}))
		bad := r.Start(byCursor.With(rig.Keys{"alias": "bad", "url": strings.Replace(byCursor["url"], host, "down.test", 1)}))
		wantEachOnce(r, good, 5)
		good.Restart()
		bad.Restart()
		r.Serve("down.test", feed)
		wantEachOnce(r, bad, 2)
		wantEachOnce(r, good, 10)
		r.WantLog("ERROR [bad]", "connection refused")
		r.Equal(r.Logs("ERROR [good]"), []string{})
	})
}

package templates_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestOrderOfEvaluation(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			r.Equal(len(r.Logs("at body")) > len(r.Logs("at retry")), true)
			rig.JSON(`{"access_token": "granted"}`)(w, req)
		})
		keys := rig.Keys{"oauth2_token_url": api + "/token", "oauth2_client_id": "me", "oauth2_client_secret": "hush-hush"}
		for key, text := range map[string]string{
			"wait": "1s", "method": "put", "url": api + "/", "header": "A: 1", "body": "x",
			"retry": "false", "skip": "false", "out": "{}", "stop": "false", "pull_interval": "1s",
		} {
			keys[key] = fmt.Sprintf(`{{log "at" %q .Index}}%s`, key, text)
		}
		r.Start(keys)
		r.Equal(rig.URIs(r.Await(3)), []string{"/token", "/", "/"})
		var order []string
		for _, line := range r.Logs("INFO [http_loader.0] at ") {
			order = append(order, strings.SplitN(line, "] at ", 2)[1])
		}
		// The request is also rendered once at start, to learn its host.
		r.Equal(strings.Join(order, ", "), "method 0, url 0, header 0, body 0, wait 0, "+
			"method 0, url 0, header 0, body 0, retry 0, skip 0, out 0, stop 0, pull_interval 0, "+
			"method 1, url 1, header 1, body 1, retry 1, skip 1, out 1, stop 1, pull_interval 1")
	})
}

func TestAURLIsEnough(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`{"up": true}`))
		s := r.Start(rig.Keys{"url": api + "/health", "core.metadata": "ignored"})
		requests := r.Await(3)
		r.Equal(requests[0].Method, "GET")
		r.Equal(requests[0].Header.Get("User-Agent"), "Fluent-Bit HTTP Loader Plugin")
		r.Equal(rig.Gaps(requests), []time.Duration{time.Second, time.Second})
		r.Equal(s.Sink.Field("up"), []string{"true", "true", "true"})
	})
}

func TestMethodHeaderAndBody(t *testing.T) {
	type sent struct{ method, agent, tenant, body string }
	const agent = "Fluent-Bit HTTP Loader Plugin"
	type c struct {
		keys rig.Keys
		want sent
	}
	each(t, map[string]c{
		"a body makes a POST":   {rig.Keys{"body": "\n {\"n\": {{.Index}}}\n"}, sent{"POST", agent, "", `{"n": 0}`}},
		"an empty body":         {rig.Keys{"body": "{{with .Response}}x{{end}}"}, sent{"GET", agent, "", ""}},
		"method":                {rig.Keys{"method": `{{lower "PUT"}}`, "body": "x"}, sent{"PUT", agent, "", "x"}},
		"headers is header":     {rig.Keys{"headers": "Tenant: t{{.Index}}"}, sent{"GET", agent, "t0", ""}},
		"an agent of one's own": {rig.Keys{"header": "user-agent: mine\nTenant: a"}, sent{"GET", "mine", "a", ""}},
		"classic":               {rig.Keys{"header": `"User-Agent: mine\nTenant: a"`}, sent{"GET", "mine", "a", ""}},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, feed)
		r.Start(c.keys.With(rig.Keys{"url": api}))
		got := r.Await(1)[0]
		r.Equal(sent{got.Method, got.Header.Get("User-Agent"), got.Header.Get("Tenant"), got.Body}, c.want)
	})
}

func TestBeforeTheFirstResponseAllIsEmpty(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Reply(200, `{"a": {"b": "x"}}`, "Link", `<y>; rel="next"`))
		r.Start(rig.Keys{"url": api + "/?b={{.Response.Body.a.b}}&link={{nextLink .Response.Header}}" +
			"&both={{if and .Request .Response}}yes{{else}}no{{end}}"})
		r.Equal(rig.URIs(r.Await(2)), []string{"/?b=&link=&both=no", "/?b=x&link=y&both=yes"})
		r.Equal(r.Logs("ERROR"), []string{})
	})
}

func TestAMissingValueIsNeverSent(t *testing.T) {
	each(t, map[string]rig.Keys{
		"url":    {"url": api + "/?c={{.Response.Body.gone}}"},
		"header": {"url": api, "header": "Cursor: {{.Response.Body.gone}}"},
		"body":   {"url": api, "body": `{"c": "{{.Response.Body.gone}}"}`},
	}, func(r *rig.Rig, keys rig.Keys) {
		r.Serve(host, feed)
		r.Start(keys)
		r.Sleep(time.Hour)
		for _, request := range r.Requests() {
			r.Equal(strings.Contains(fmt.Sprint(request), "no value"), false)
		}
		r.WantLog("ERROR", "key "+path.Base(r.Name()), ".Response.Body.gone is missing")
	})
}

// A page that lacks its cursor must not become the position: no later request could be made from it.
func TestAResponseThatNoRequestCanFollowIsAskedForAgain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.Script(feed, rig.JSON(`{"busy": true}`), feed))
		s := r.Start(byCursor.With(rig.Keys{
			"url":  api + "/?after={{if .Response}}{{.Response.Body.next}}{{else}}0{{end}}",
			"skip": "{{empty .Response.Body.events}}",
		}))
		wantAfters(r, 0, 1, 1, 2)
		wantEachOnce(r, s, 3)
	})
}

func TestWhatTemplatesSeeOfTheLastExchange(t *testing.T) {
	const seen = `{{if .Request}}{{.Index}} {{.Request.Method}} {{.Request.URL.Path}} {{.Request.URL.Query.Get "q"}}` +
		` {{.Request.Header.Get "Tenant"}} {{.Request.Body.from.n}} {{.Response.StatusCode}} {{.Response.Header.Get "ETag"}}` +
		` {{.Response.Body.ok}} {{.LastRequestTime.UTC.Format timeRFC3339}} {{.LastResponseTime.Sub .LastRequestTime}}{{end}}`
	each(t, map[string]bool{"running": false, "restarted": true}, func(r *rig.Rig, restart bool) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			select {
			case <-time.After(3 * time.Second):
			case <-req.Context().Done():
			}
			rig.Reply(201, `{"ok": true}`, "ETag", "v1", "Content-Type", "text/html")(w, req)
		})
		s := r.Start(rig.Keys{"url": api + "/p?q=a%20b", "header": "Tenant: t\nSeen: " + seen, "body": `{"from": {"n": 7}}`})
		if r.Sleep(3 * time.Second); restart {
			s.Restart()
		}
		r.Equal(r.Await(2)[1].Header.Get("Seen"), "1 POST /p a b t 7 201 v1 true 2000-01-01T00:00:00Z 3s")
	})
}

func TestBodiesThatAreNotJSONAreText(t *testing.T) {
	each(t, map[string]bool{"running": false, "restarted": true}, func(r *rig.Rig, restart bool) {
		r.Serve(host, rig.Reply(200, "mark 7", "Content-Type", "text/plain"))
		s := r.Start(rig.Keys{"url": api, "body": "{{if .Request}}{{.Request.Body}}, {{.Response.Body}}{{else}}begin{{end}}"})
		if restart {
			s.Restart()
		}
		r.Equal(r.Await(2)[1].Body, "begin, mark 7")
		r.Equal(s.Sink.Field("value")[0], "mark 7")
	})
}

func TestValuesFromAResponseStayValues(t *testing.T) {
	type c struct{ url, want string }
	each(t, map[string]c{
		"escaped":     {api + "/?c={{.Response.Body.c}}&n=1", "/?c=a%2Bb%20%26x=%23%252F&n=1"},
		"urlquery":    {api + "/?c={{with .Response.Body.plus}}{{urlquery .}}{{end}}", "/?c=a%2Bb%20c"},
		"a whole URL": {"{{.Response.Body.url | default `" + api + "`}}", "/n?a=b+c&d=%2F"},
		"relative":    {"{{.Response.Body.path | default `" + api + "/v1/logs`}}", "/v1/more?p=2"},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, rig.JSON(`{"c": "a+b &x=#%2F", "plus": "a+b c", "url": "http://api.test/n?a=b+c&d=%2F",
			"path": "more?p=2", "lines": "a\r\nAdmin: 1", "ids": ["x", "y\",\"z"]}`))
		r.Start(rig.Keys{
			"url": c.url, "header": "Note: {{.Response.Body.lines}}", "body": `["{{join "\",\"" .Response.Body.ids}}"]`,
		})
		second := r.Await(2)[1]
		r.Equal(second.URI, c.want)
		r.Equal([]string{second.Header.Get("Note"), second.Header.Get("Admin")}, []string{"a Admin: 1", ""})
		r.Equal(second.Body, `["x","y\",\"z"]`)
	})
}

func TestBigIntegersKeepEveryDigit(t *testing.T) {
	const body = `{"next": 1152922976252290817, "total": 1000000, "entries": [{"id": 9007199254740993, "ts": 1700000000}]}`
	const entry = `{"id":9007199254740993,"ts":1700000000}`
	type c struct {
		keys rig.Keys
		want string
	}
	each(t, map[string]c{
		"out":      {rig.Keys{"out": "{{toJson .Response.Body.entries}}"}, `{"index":0,"value":` + entry + `}`},
		"jq":       {rig.Keys{"out": `{{jq ".entries[0] | {id: (.id + 0), ts}" .Response.Body | toJson}}`}, entry},
		"records":  {rig.Keys{"records": ".entries"}, entry},
		"computed": {rig.Keys{"records": ".entries[] | {id, ts}", "store_response_body": "{{toJson (omit .Response.Body `entries`)}}"}, entry},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, rig.JSON(body))
		s := r.Start(c.keys.With(rig.Keys{
			"url": api + `/{{if gt .Response.Body.total 0}}?at={{.Response.Body.next}}&add={{add .Response.Body.next 1}}` +
				`&jq={{jq ".next + 2" .Response.Body}}&var={{add (get_variable "n") 3}}&total={{.Response.Body.total}}{{end}}`,
			"stop": `{{set_variable "n" .Response.Body.next}}`,
		}))
		r.Await(2)
		s.Restart()
		const want = "/?at=1152922976252290817&add=1152922976252290818&jq=1152922976252290819&var=1152922976252290820&total=1000000"
		r.Equal(rig.URIs(r.Await(3)), []string{"/", want, want})
		r.Equal(s.Sink.Lines(), []string{c.want, c.want, c.want})
		r.Equal(strings.Contains(s.Saved(), `"next":1152922976252290817`), true)
	})
}

func TestVariablesAndHas(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, rig.JSON(`{"tags": ["a"], "null": null}`))
		s := r.Start(rig.Keys{
			"url": api + `/?v={{get_variable "v"}}&set={{has_variable "v"}}` +
				`&has={{has .Response.Body "null"}},{{has .Response.Body "x"}},{{has "a" .Response.Body.tags}}` +
				`{{if has_variable "v"}}{{unset_variable "v"}}{{else}}{{set_variable "v" (parseDuration "90s")}}{{end}}`,
		})
		s.Restart()
		s.Restart()
		r.Equal(rig.URIs(r.Await(3)), []string{
			"/?v=&set=false&has=false,false,false", "/?v=1m30s&set=true&has=true,false,true", "/?v=&set=false&has=true,false,true",
		})
	})
}

func TestTheFirstProxyThatConnectsIsUsed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("proxy.test", feed)
		r.Serve("near.test", feed)
		keys := rig.Keys{"proxy": "http://down.test:3128, http://proxy.test:3128", "no_proxy": "near.test"}
		r.Must(r.Source(keys.With(rig.Keys{"url": api + "/far"})).RunOnce())
		r.Must(r.Source(keys.With(rig.Keys{"url": "http://near.test/near"})).RunOnce())
		r.Equal(rig.URIs(r.Requests()), []string{api + "/far", "/near"})
	})
}

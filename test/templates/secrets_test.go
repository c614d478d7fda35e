package templates_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

// A canary is a secret that has characters which each encoding changes.
func canary(place string) string { return "canary/" + place + "+9z" }

var places = []string{"header", "query", "user", "body", "client", "token", "login", "cookie", "digest"}

func wantNoCanary(r *rig.Rig, where, text string) {
	r.Helper()
	for _, place := range places {
		spellings := []string{canary(place), url.QueryEscape(canary(place))}
		for _, lead := range []string{"", "x", "xx"} {
			encoded := base64.StdEncoding.EncodeToString([]byte(lead + canary(place)))
			spellings = append(spellings, encoded[4:len(encoded)-4])
		}
		for _, spelling := range spellings {
			if i := strings.Index(text, spelling); i >= 0 {
				r.Errorf("%s has the %s secret: %q", where, place, text[max(0, i-100):min(len(text), i+50)])
			}
		}
	}
}

func echo(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		dump, _ := httputil.DumpRequest(req, true)
		rig.Reply(code, string(dump))(w, req)
	}
}

// signIns are the ways to hand over a secret, with the secrets read from files or written in place.
func signIns() map[string]rig.Keys {
	cases := map[string]rig.Keys{}
	for style, write := range map[string]func(string) string{
		"from files": func(place string) string { return "{{secrets." + place + "}}" },
		"in place":   canary,
	} {
		inURL := func(place string) string { return strings.NewReplacer("/", "%2F", "+", "%2B").Replace(write(place)) }
		for name, keys := range map[string]rig.Keys{
			"header": {"header": "X-Api-Key: " + write("header")},
			"query":  {"url": "{{with nextLink .Response.Header}}{{.}}{{else}}" + api + "/?api_key=" + inURL("query") + "{{end}}"},
			"body":   {"body": `{"password": "` + write("body") + `"}`},
			"oauth2": {"oauth2_token_url": "http://login.test", "oauth2_client_id": "me", "oauth2_client_secret": write("client")},
			"cookie": {"auth_cookie_url": api + "/login", "auth_cookie_body": `{"token": "` + write("login") + `"}`},
			"digest": {"auth_digest_username": "me", "auth_digest_password": write("digest")},
		} {
			cases[name+" "+style] = keys
		}
	}
	cases["userinfo"] = rig.Keys{
		"url": "{{with nextLink .Response.Header}}{{.}}{{else}}http://me:" + url.QueryEscape(canary("user")) + "@" + host + "{{end}}",
	}
	return cases
}

func TestSecretsStayWhereTheyBelong(t *testing.T) {
	each(t, signIns(), func(r *rig.Rig, keys rig.Keys) {
		for _, place := range places {
			r.Secret(place, canary(place))
		}
		r.Serve("other.test", rig.Reply(200, `{"ok": 1}`))
		r.Serve("login.test", rig.Script(echo(500), rig.JSON(`{"access_token": "`+canary("token")+`"}`)))
		s := r.Start(rig.Keys{
			"url":  "{{with nextLink .Response.Header}}{{.}}{{else}}" + api + "{{end}}",
			"skip": `{{log .Request.URL .Request.Header .Request.Body .Response.Body}}{{if .Response.Body.bad}}{{fail (toJson .Request)}}{{end}}`,
		}.With(keys))
		r.Sleep(3 * time.Second)

		mux := http.NewServeMux()
		mux.Handle("/login", rig.Script(echo(403), rig.Reply(200, "", "Set-Cookie", "sid="+canary("cookie"))))
		mux.Handle("/", rig.Script(
			echo(401), echo(401), echo(400), rig.JSON(`{"bad": true}`), rig.JSON(`{"ok": 1}`),
			rig.Reply(307, "", "Location", "http://other.test/moved"),
			rig.Reply(200, `{"ok": 1}`, "Link", `<http://other.test/next>; rel="next"`),
		))
		r.Serve(host, mux)
		r.Until("a good page", func() bool { return strings.Contains(strings.Join(s.Sink.Lines(), ""), `"ok"`) })
		r.Sleep(20 * time.Second)
		s.Stop()

		r.WantLog("status 400", "HTTP/1.1")
		wantNoCanary(r, "the log", strings.Join(r.Logs(""), "\n"))
		wantNoCanary(r, "a record", strings.Join(s.Sink.Lines(), "\n"))
		state, err := os.ReadFile(s.StateFile())
		r.Must(err)
		wantNoCanary(r, "the state file", string(state))
		for _, request := range r.Requests() {
			if request.Host == "other.test" {
				wantNoCanary(r, "a request to another host", fmt.Sprint(request))
			}
		}
	})
}

func TestWhichHostsGetTheHeaders(t *testing.T) {
	const follow = "{{.Response.Body.next | default `" + api + "`}}"
	link, redirect := rig.JSON(`{"next": "http://other.test/"}`), rig.Reply(302, "", "Location", "http://other.test/")
	type c struct {
		server http.Handler
		keys   rig.Keys
		want   string
	}
	each(t, map[string]c{
		"a link":               {link, rig.Keys{"url": follow}, ""},
		"a redirect":           {redirect, rig.Keys{"url": api}, ""},
		"a host from a body":   {rig.JSON(`{"h": "other"}`), rig.Keys{"url": "http://{{.Response.Body.h | default `api`}}.test/"}, ""},
		"an allowed link":      {link, rig.Keys{"url": follow, "allowed_hosts": "other.test"}, "t"},
		"an allowed redirect":  {redirect, rig.Keys{"url": api, "allowed_hosts": "*.test"}, "t"},
		"a host of the config": {link, rig.Keys{"url": "{{if .Response}}http://other.test/{{else}}" + api + "{{end}}"}, "t"},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, c.server)
		r.Serve("other.test", feed)
		r.Start(c.keys.With(rig.Keys{"header": "Tenant: t"}))
		second := r.Await(2)[1]
		r.Equal([]string{second.Host, second.Header.Get("Tenant")}, []string{"other.test", c.want})
	})
}

func TestALinkThatEchoesTheKeyWorksAfterARestart(t *testing.T) {
	type c struct{ next, keyAtRestart string }
	inBody, inHeader := ".Response.Body.next", "nextLink .Response.Header"
	each(t, map[string]c{
		"in the body":          {inBody, canary("query")},
		"in a header":          {inHeader, canary("query")},
		"in the body, rotated": {inBody, canary("token")},
		"in a header, rotated": {inHeader, canary("token")},
	}, func(r *rig.Rig, c c) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			next := api + "/?page=2&key=" + url.QueryEscape(req.FormValue("key"))
			rig.Reply(200, `{"next": "`+next+`"}`, "Link", "<"+next+`>; rel="next"`)(w, req)
		})
		r.Secret("key", canary("query"))
		s := r.Start(rig.Keys{"url": "{{with " + c.next + "}}{{.}}{{else}}" + api + "/?key={{secrets.key}}{{end}}"})
		s.Stop()
		wantNoCanary(r, "the position", s.Saved())
		r.Secret("key", c.keyAtRestart)
		s.Start()
		r.Equal(r.Await(2)[1].URI, "/?page=2&key="+url.QueryEscape(c.keyAtRestart))
	})
}

func TestWhereSecretsComeFrom(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Source(byCursor.With(rig.Keys{"header": "Token: {{secrets.RIG_TOKEN}}", "timeout": "{{secrets.limit}}"}))
		r.Secret("limit", "10s\n")
		r.WantError(s.TryStart(), "key header", "RIG_TOKEN is missing")
		r.Setenv("RIG_TOKEN", "{{fail `parsed`}}")
		s.Start()
		r.Secret("RIG_TOKEN", "from a file\n")
		r.Await(2)
		r.Secret("RIG_TOKEN", "rotated")
		var tokens []string
		for _, request := range r.Await(3) {
			tokens = append(tokens, request.Header.Get("Token"))
		}
		r.Equal(tokens, []string{"{{fail `parsed`}}", "from a file", "rotated"})
		wantAfters(r, 0, 1, 2)
	})
}

func TestSigningIn(t *testing.T) {
	type c struct {
		keys          rig.Keys
		login, header string
		want          string
	}
	each(t, map[string]c{
		"oauth2": {rig.Keys{
			"oauth2_token_url": api + "/in", "oauth2_client_id": "me", "oauth2_client_secret": "hush-hush",
			"oauth2_scopes": "a b", "oauth2_endpoint_params": "audience=logs",
		}, "POST audience=logs&grant_type=client_credentials&scope=a+b", "Authorization", "Bearer granted"},
		"cookie": {rig.Keys{
			"auth_cookie_url": api + "/in", "auth_cookie_method": "PUT", "auth_cookie_body": "{{.Index}}", "auth_cookie_exp": "150s",
		}, "PUT {{.Index}}", "Cookie", "sid=given"},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, rig.Reply(200, `{"access_token": "granted", "expires_in": 170}`,
			"Content-Type", "application/json", "Set-Cookie", "sid=given"))
		r.Start(c.keys.With(rig.Keys{"url": api, "pull_interval": "1m"}))
		requests := r.Await(6)
		r.Equal(rig.URIs(requests), []string{"/in", "/", "/", "/", "/in", "/"})
		r.Equal(requests[0].Method+" "+requests[0].Body, c.login)
		r.Equal(requests[5].Header.Get(c.header), c.want)
	})
}

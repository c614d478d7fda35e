package admin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

// echo answers with all that it was sent, in a header and in the body.
func echo(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		all := fmt.Sprint(r.URL, " ", r.Header, " ", user, " ", password, " ", string(body))
		quoted, _ := json.Marshal(all)
		rig.Reply(status, fmt.Sprintf(`{"items":[],"said":%s}`, quoted), "X-Echo", all, "Set-Cookie", "id=canary-cookie")(w, r)
	}
}

// wantNoCanary reads every answer there is. An export may be refused.
func (d *desk) wantNoCanary() {
	d.Helper()
	for _, path := range []string{sources, a, a + "/config", a + "/state", a + "/export", "/metrics", "/readyz"} {
		if body := d.call("GET "+path, "").Body.String(); strings.Contains(body, "canary") || strings.Contains(body, "Y2FuYXJ5") {
			d.Errorf("%s shows a secret: %s", path, body)
		}
	}
}

func TestNoAnswerHoldsASecret(t *testing.T) {
	ways := map[string]rig.Keys{
		"written in place": {
			"url": "http://someone:canary-password@api.test/?api_key=canary-query", "header": "X-Api-Key: canary-header",
			"body": `{"auth":{"client_secret":"canary-body"}}`,
		},
		"a key as the user": {"url": "http://canary-user@api.test/", "body": "password=canary-form"},
		"references": {
			"url": "http://api.test/{{secrets.s}}?q={{secrets.s}}", "header": "X-Plain: {{secrets.s}}", "body": `{"q":"{{secrets.s}}"}`,
		},
		"keys for signing in": {"auth_bearer_token": "canary-bearer", "auth_query": "k=canary-query", "auth_header": "X-K: canary-header"},
		"OAuth2":              {"oauth2_token_url": "http://login.test/", "oauth2_client_id": "id", "oauth2_client_secret": "canary-client"},
		"a refresh token":     {"oauth2_token_url": "http://login.test/", "oauth2_client_id": "id", "oauth2_refresh_token": "canary-first"},
	}
	for name, keys := range ways {
		for outcome, api := range map[string]http.Handler{"200": echo(200), "400": echo(400), "403": echo(403), "down": nil} {
			t.Run(name+"/"+outcome, func(t *testing.T) {
				run(t, func(d *desk) {
					d.Secret("s", "canary-reference")
					d.Serve("api.test", api)
					d.Serve("login.test", rig.JSON(`{"access_token":"canary-access","refresh_token":"canary-next","token_type":"Bearer"}`))
					d.start("a", rig.Keys{"url": "http://api.test/", "records": ".items", "pull_interval": "5s"}.With(keys))
					d.Sleep(20 * time.Second)
					d.Equal(len(d.summary("a").Exchanges) > 0, true)
					d.wantNoCanary()
				})
			})
		}
	}
}

func TestAnAccessTokenInALinksPathIsSentAndNotExported(t *testing.T) {
	run(t, func(d *desk) {
		d.Serve("login.test", rig.JSON(`{"access_token":"canary-access","token_type":"Bearer"}`))
		d.Serve("api.test", rig.JSON(`{"items":[],"next":"/canary-access/"}`))
		d.start("a", rig.Keys{
			"url": "http://api.test/", "records": ".items", "pagination": "next_url", "next_url_path": ".next",
			"oauth2_token_url": "http://login.test/", "oauth2_client_id": "id", "oauth2_client_secret": "canary-client",
		})
		d.Sleep(time.Minute)
		d.wantNoCanary()
		if export := d.want(http.StatusOK, "GET "+a+"/export", ""); strings.Contains(export, "canary") {
			d.Errorf("the export is %s", export)
		}
		requests := d.Requests()
		d.Equal(requests[len(requests)-1].URI, "/canary-access/")
	})
}

func TestExchangesHideWhatOnlyTheServerKnows(t *testing.T) {
	run(t, func(d *desk) {
		d.Serve("api.test", rig.Reply(http.StatusOK,
			`{"code":"E42","access_token":"canary-1","file":"http://files.test/x?a=1\u0026sig=canary-2","next_token":"page-2"}`,
			"Link", `</?session_id=canary-3>; rel="next"`))
		d.start("a", rig.Keys{"url": "http://api.test/"})
		shown := d.get(a)
		d.contains(shown, "E42", "page-2", "files.test")
		d.Equal(strings.Contains(shown, "canary"), false)
	})
}

func TestTheCutLeavesNoPartOfASecret(t *testing.T) {
	run(t, func(d *desk) {
		token := strings.Repeat("canary", 300) + "!"
		d.Serve("api.test", rig.Reply(http.StatusOK, strings.Repeat(token+" ", 20)))
		d.start("a", rig.Keys{"url": "http://api.test/", "auth_bearer_token": token})
		d.wantNoCanary()
	})
}

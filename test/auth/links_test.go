package auth

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/rig"
)

// linkedPages repeats the access token in its links, and refuses a link with any other.
func linkedPages(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	n, _ := strconv.Atoi(r.FormValue("n"))
	if n > 0 && r.FormValue("access_token") != token {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	next := fmt.Sprintf("http://api.test/?n=%d&access_token=%s", n+1, token)
	rig.Reply(200, fmt.Sprintf(`{"items": [{"n": %d}], "next": %q}`, n, next), "Link", "<"+next+`>; rel="next"`)(w, r)
}

func TestALinkIsSavedWithoutItsTokenAndSentWithTheNewest(t *testing.T) {
	for name, keys := range map[string]rig.Keys{
		"in the body": {"url": `{{default "http://api.test/" .Response.Body.next}}`},
		"in a header": {"url": `{{default "http://api.test/" (nextLink .Response.Header)}}`},
		"declared":    {"url": "http://api.test/", "pagination": "link", "max_pages": "1", "jitter": "0s"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				p := &issuer{}
				r.Serve("id.test", p)
				r.Serve("api.test", p.guard(http.HandlerFunc(linkedPages)))
				s := r.Start(keys.With(rig.Keys{
					"records": ".items", "pull_interval": "1m",
					"oauth2_token_url": "http://id.test/token", "oauth2_client_id": "app", "oauth2_client_secret": "secret",
				}))
				await := func(n int) { r.Until("the next page", func() bool { return len(s.Sink.Lines()) >= n }) }
				s.Stop()
				state, err := os.ReadFile(s.StateFile())
				r.Must(err)
				r.Equal(strings.Contains(string(state), "access-"), false)

				s.Start()
				await(3)
				r.Serve("api.test", rig.Reply(500, ""))
				r.Sleep(time.Hour) // many tokens later
				r.Serve("api.test", p.guard(http.HandlerFunc(linkedPages)))
				await(4)
				r.Equal(s.Sink.Field("n")[:4], []string{"0", "1", "2", "3"})
			})
		})
	}
}

// sessions gives each login another value, takes only the newest, and repeats that in its links.
type sessions struct {
	link   string // with the value and the page's number
	logins atomic.Int32
}

func (a *sessions) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/login" {
		a.logins.Add(1)
	}
	value := fmt.Sprintf("c4nary-%d", a.logins.Load())
	n, _ := strconv.Atoi(r.FormValue("n"))
	switch {
	case r.URL.Path == "/login":
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: value})
		rig.JSON(fmt.Sprintf(`{"access_token": %q}`, value))(w, r)
	case n > 0 && r.URL.RequestURI() != fmt.Sprintf(a.link, value, n), !strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("Cookie"), value):
		w.WriteHeader(http.StatusUnauthorized)
	default:
		rig.JSON(fmt.Sprintf(`{"items": [{"n": %d}], "next": %q}`, n, fmt.Sprintf(a.link, value, n+1)))(w, r)
	}
}

func TestWhatALoginGaveIsNotSavedWhereverALinkHasIt(t *testing.T) {
	script := filepath.Join(t.TempDir(), "hooks.js")
	const getAuth = `async function getAuth() {
		return {headers: {Authorization: "Bearer " + (await (await fetch("http://api.test/login")).json()).access_token}}
	}`
	if err := os.WriteFile(script, []byte(getAuth), 0o600); err != nil {
		t.Fatal(err)
	}
	for way, keys := range map[string]rig.Keys{
		"OAuth2":      {"oauth2_token_url": "http://api.test/login", "oauth2_client_id": "app", "oauth2_client_secret": "secret"},
		"token login": {"auth_login_url": "http://api.test/login", "auth_login_token_path": ".access_token"},
		"cookie":      {"auth_cookie_url": "http://api.test/login"},
		"getAuth":     {"script": script, "script_fetch": "on"},
	} {
		for place, link := range map[string]string{"path": "/s/%s/events?n=%d", "segment": "/events;jsessionid=%s?n=%d", "query": "/?s=%s&n=%d"} {
			t.Run(way+" in the "+place, func(t *testing.T) {
				rig.Run(t, func(r *rig.Rig) {
					api := &sessions{link: link}
					r.Serve("api.test", api)
					s := r.Start(keys.With(rig.Keys{
						"url": "http://api.test/", "records": ".items", "pagination": "next_url", "next_url_path": ".next", "max_pages": "1",
					}))
					await := func(n int) { r.Until("the next page", func() bool { return len(s.Sink.Lines()) >= n }) }
					await(2)
					s.Stop()
					state, err := os.ReadFile(s.StateFile())
					r.Must(err)
					r.Equal(strings.Contains(string(state), "c4nary"), false)

					s.Start()
					await(3)
					api.logins.Add(1) // the session ends
					await(5)
					r.Equal(s.Sink.Field("n")[:5], []string{"0", "1", "2", "3", "4"})
				})
			})
		}
	}
}

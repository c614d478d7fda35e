package auth

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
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

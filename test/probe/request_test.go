package probe

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"http_loader/internal/cli/initcmd"
	"http_loader/test/rig"
)

// ranged has an event each minute from 14:00 on, and filters them by the parameters of these names.
func ranged(since, until string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		from, _ := time.Parse(time.RFC3339, r.FormValue(since))
		to, err := time.Parse(time.RFC3339, r.FormValue(until))
		if err != nil {
			to = time.Now()
		}
		events := []map[string]any{}
		for at := time.Date(2026, 3, 10, 14, 0, 0, 0, time.UTC); at.Before(to) && at.Before(time.Now()); at = at.Add(time.Minute) {
			if !at.Before(from) {
				events = append(events, map[string]any{"id": at.Format("e1504"), "time": at})
			}
		}
		_ = json.NewEncoder(w).Encode(events)
	}
}

func TestALoneEndTimeDoesNotEndTheCollection(t *testing.T) {
	for since, want := range map[string]initcmd.Certainty{"since": initcmd.Verified, "unheard_of": initcmd.Open} {
		run(t, func(b bench) {
			b.Serve("api.test", ranged(since, "until"))
			result := b.probe(initcmd.Options{URL: "/events?until=2026-03-10T14:30:00Z"})
			b.Equal(result.Window.Certainty, want)
			s := b.start(result)
			b.Sleep(10 * time.Minute)
			b.Equal(strings.Count(fmt.Sprint(s.Sink.Field("id")), "e1510"), 1)
		})
	}
}

func TestTimesThatStayFixedAreNamed(t *testing.T) {
	run(t, func(b bench) {
		b.Serve("api.test", ranged("since", "until"))
		result := b.probe(initcmd.Options{URL: "/events?a=2026-01-01&b=2026-02-01&until=2026-03-10T14:30:00Z"})
		b.Equal(result.Window.Certainty, initcmd.Open)
		b.Equal(strings.Contains(result.Window.Why, "2026-01-01, 2026-02-01, 2026-03-10T14:30:00Z"), true)
	})
}

func TestNoSecretOfABodyIsPrinted(t *testing.T) {
	for name, c := range map[string]struct{ body, kept, secret, value string }{
		"an element":    {`<q><password>canary</password></q>`, "<q>", "PASSWORD", "canary"},
		"SOAP":          {"<w:UsernameToken>\n <w:Password Type=\"text\">\n  can ary\n </w:Password></w:UsernameToken>", "Type", "PASSWORD", "can ary"},
		"CDATA":         {`<q><apiKey><![CDATA[canary]]></apiKey></q>`, "CDATA", "APIKEY", "canary"},
		"an attribute":  {`<login user="me" password='canary'>all</login>`, "user", "PASSWORD", "canary"},
		"GraphQL":       {`{"query":"{log(token: \"canary\", kind: \"all\") {id}}"}`, "kind", "TOKEN", "canary"},
		"a link inside": {`{"feed":"http://feed.test/?api_key=canary"}`, "feed.test", "API_KEY", "canary"},
		"another kind":  {"user: me\npassword: canary", "", "BODY", "user: me\npassword: canary"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(b bench) {
				b.ServeFunc("api.test", func(w http.ResponseWriter, r *http.Request) {
					if body, _ := io.ReadAll(r.Body); string(body) == c.body {
						rig.JSON(items(0, 2))(w, r)
					}
				})
				result := b.probe(initcmd.Options{URL: "/", Body: c.body})
				b.Equal(result.Secrets, []string{c.secret})
				b.Equal(strings.Contains(result.YAML(), c.value), false)
				b.Equal(strings.Contains(result.Request.Get("body"), c.kept), true)
				b.Secret(c.secret, c.value)
				b.Equal(len(b.start(result).Sink.Lines()), 2)
			})
		})
	}
}

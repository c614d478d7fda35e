package probe

import (
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/internal/cli/demo"
	"http_loader/internal/cli/initcmd"
	"http_loader/test/rig"
)

func TestTheConfigDeliversFromEachEndpointOfTheDemo(t *testing.T) {
	const from = "2026-03-10T12:00:00Z"
	bearer := rig.Keys{"auth_bearer_token": demo.Token}
	login := `{"api_key": "` + demo.APIKey + `"}`
	for _, c := range []struct {
		initcmd.Options
		want []string
	}{
		{initcmd.Options{URL: "/v1/next-url"}, []string{"pagination=next_url", "next_url_path=.next", "since_param=since"}},
		{initcmd.Options{URL: "/v1/pages"}, []string{"records=.", "pagination=page", "first=", "since_param="}},
		{initcmd.Options{URL: "/v1/link", Keys: bearer}, []string{"pagination=link", "since_param=since"}},
		{
			initcmd.Options{URL: "/v1/search", Body: `{"range": {"from": "` + from + `", "to": "2026-03-10T15:00:00Z"}}`, Keys: bearer},
			[]string{"records=.hits", "pagination=offset", "since_param=range.from", "until_param=range.to", "window=3h"},
		},
		{
			initcmd.Options{URL: "/v1/cursor?from=" + from, Keys: rig.Keys{"auth_cookie_url": origin + "/login", "auth_cookie_body": login}},
			[]string{"cursor_path=.paging.cursor", "cursor_param=cursor", "cursor_only=", "since_param=from"},
		},
		{initcmd.Options{URL: "/v1/page-key?from=" + from + "&limit=20", Keys: bearer}, []string{"cursor_param=page_key", "cursor_only=on", "limit=20"}},
		{
			initcmd.Options{URL: "/v1/since", Keys: rig.Keys{
				"oauth2_token_url": origin + "/oauth/token", "oauth2_client_id": demo.ClientID, "oauth2_client_secret": demo.ClientSecret,
			}},
			[]string{"pagination=none", "since_param=since"},
		},
	} {
		for name, backlog := range map[string]int{"one page": 8, "many pages": 250} {
			t.Run(strings.Split(c.URL, "?")[0][len("/v1/"):]+"/"+name, func(t *testing.T) {
				run(t, func(b bench) {
					b.Serve("api.test", demo.New(demo.Options{Backlog: backlog, Every: 20 * time.Second}))
					result := b.probe(c.Options)
					b.wantKeys(result, append(c.want, "id_path=.id", "time_path=.time")...)
					b.Equal(result.Window.Certainty == initcmd.Verified, result.Keys().Get("since_param") != "")
					b.Equal(result.Paging.Certainty == initcmd.Verified, result.Keys().Get("pagination") != "none")
					b.provideSecrets(c.Options, result)
					s := b.start(result)
					b.Sleep(10 * time.Minute)
					got, want := s.Sink.Field("id"), []string{}
					for n := range max(len(got), backlog+20) {
						want = append(want, demo.ID(n))
					}
					b.Equal(slices.Sorted(slices.Values(got)), want)
				})
			})
		}
	}
}

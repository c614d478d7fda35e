package probe

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/internal/cli/initcmd"
	"http_loader/test/rig"
)

// wantAll runs a printed config, and wants the nine events of items.
func (b bench) wantAll(result *initcmd.Result) {
	b.Helper()
	s := b.start(result)
	b.Sleep(5 * time.Minute)
	b.Equal(s.Sink.Field("id"), strings.Fields("e0 e1 e2 e3 e4 e5 e6 e7 e8"))
}

func TestAnAnswerThatIsNotReadyIsWaitedFor(t *testing.T) {
	pages := paged("after", 0, func(n int) string { return fmt.Sprintf(`{"after":"%d","data":%s}`, min(n+3, 9), items(n, n+3)) })
	for _, location := range []string{"", "/result"} {
		run(t, func(b bench) {
			b.ServeFunc("api.test", func(w http.ResponseWriter, r *http.Request) {
				switch {
				case len(b.Requests())%2 == 0:
					pages(w, r)
				case location == "":
					rig.Reply(http.StatusAccepted, `{"status":"running"}`)(w, r)
				default:
					rig.Reply(http.StatusAccepted, "", "Location", location+"?"+r.URL.RawQuery)(w, r)
				}
			})
			result := b.probe(initcmd.Options{URL: "/events"})
			b.wantKeys(result, "records=.data", "cursor_param=after")
			b.Equal(result.Paging.Certainty, initcmd.Verified)
			b.wantAll(result)
		})
	}
}

func TestAnAnswerThatIsNeverReadyIsAFailure(t *testing.T) {
	run(t, func(b bench) {
		b.Serve("api.test", rig.Reply(http.StatusAccepted, `{"status":"running"}`))
		_, err := b.try(initcmd.Options{URL: "/events"})
		b.WantError(err, "202")
	})
}

func TestACursorInAHeader(t *testing.T) {
	run(t, func(b bench) {
		b.ServeFunc("api.test", func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.FormValue("cursor"))
			rig.Reply(http.StatusOK, items(n, n+3), "X-Next-Cursor", strconv.Itoa(min(n+3, 9)))(w, r)
		})
		result := b.probe(initcmd.Options{URL: "/events"})
		b.wantKeys(result, `cursor_path=$headers["x-next-cursor"]`, "cursor_param=cursor")
		b.wantAll(result)
	})
}

func TestParametersStayWhereARequestWithAFormHasThem(t *testing.T) {
	const paging = "limit=3&offset=0&since=2026-03-10T13%3A00%3A00Z"
	for prefix, o := range map[string]initcmd.Options{
		"":  {URL: "/events", Body: "type=audit&" + paging},
		"?": {URL: "/events?" + paging, Body: "type=audit"},
	} {
		run(t, func(b bench) {
			b.ServeFunc("api.test", func(w http.ResponseWriter, r *http.Request) {
				param := r.PostFormValue
				if prefix == "?" {
					param = r.URL.Query().Get
				}
				offset, _ := strconv.Atoi(param("offset"))
				rig.JSON(items(offset, offset+3))(w, r)
			})
			result := b.probe(o)
			b.wantKeys(result, "limit_param="+prefix+"limit", "offset_param="+prefix+"offset", "since_param="+prefix+"since")
			b.wantAll(result)
		})
	}
}

func TestTimesWithoutAZone(t *testing.T) {
	run(t, func(b bench) {
		b.Serve("api.test", rig.Reply(http.StatusOK, "1,2026-03-10 09:00:00\n2,2026-03-10 09:01:00\n", "Content-Type", "text/csv"))
		o := initcmd.Options{URL: "/events", Keys: rig.Keys{"csv_columns": "id,time"}}
		b.Equal(strings.Contains(b.probe(o).YAML(), "name no zone"), true)
		o.Keys["time_zone"] = "America/New_York"
		text := b.probe(o).YAML()
		b.Equal(strings.Contains(text, "name no zone"), false)
		b.Equal(strings.Contains(text, "2026-03-10T13:00:00Z"), true)
	})
}

func TestNothingOfATokenLoginIsPrinted(t *testing.T) {
	run(t, func(b bench) {
		b.Serve("id.test", rig.JSON(`{"jwt":"t0ken"}`))
		b.Serve("api.test", rig.JSON(items(0, 9)))
		result := b.probe(initcmd.Options{URL: "/events", Keys: rig.Keys{
			"auth_login_url": "http://id.test/", "auth_login_token_path": ".jwt", "backend_hosts": "backend.test",
			"auth_login_body": `{"user":"me","pw":"canary"}`, "auth_login_header": "X-Client: canary",
		}})
		b.Equal(strings.Contains(result.YAML(), "canary"), false)
	})
}

func TestAListWithTheNewestFirstNeedsNoAdvice(t *testing.T) {
	run(t, func(b bench) {
		var total atomic.Int32
		total.Store(6)
		b.Serve("api.test", paged("cursor", 0, func(below int) string {
			top := cmp.Or(below, int(total.Load())+1) - 1
			var page []string
			for n := top - 1; n >= max(0, top-3); n-- {
				page = append(page, strings.Trim(items(n, n+1), "[]"))
			}
			return fmt.Sprintf(`{"cursor":"%d","data":[%s]}`, top-len(page)+1, strings.Join(page, ","))
		}))
		result := b.probe(initcmd.Options{URL: "/events"})
		b.Equal(len(result.Advice), 0)
		s := b.start(result)
		b.Sleep(5 * time.Minute)
		total.Store(9)
		b.Sleep(5 * time.Minute)
		b.Equal(len(s.Sink.Lines()), 9)
	})
}

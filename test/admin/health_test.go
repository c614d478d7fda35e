package admin

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"http_loader/test/rig"
)

// startTrio starts three sources that deliver nothing, each for another reason.
func (d *desk) startTrio() {
	_, keys := d.feed("idle.test", 3)
	d.start("idle", keys)
	d.Serve("forbidden.test", rig.Reply(http.StatusForbidden, `{"error":"missing scope"}`))
	d.start("forbidden", cursorKeys("forbidden.test"))
	d.Serve("stuck.test", rig.JSON(`{"items":[{"n":1}],"next":"same","more":true}`))
	d.start("stuck", cursorKeys("stuck.test").With(rig.Keys{"since_param": "since", "start_from": "1h"}))
}

func TestIdleForbiddenAndStuckAreToldApart(t *testing.T) {
	run(t, func(d *desk) {
		d.startTrio()
		d.Sleep(20 * time.Minute)
		for range 200 { // at whatever moment someone looks
			d.Sleep(7 * time.Second)
			for _, name := range []string{"idle", "forbidden", "stuck"} {
				s := d.summary(name)
				failing := name != "idle"
				d.Equal([]any{s.Health, s.Failing, s.ConsecutiveFailures > 3}, []any{name, failing, failing})
			}
		}
		d.contains(d.summary("forbidden").LastError, "403", "missing scope")
		d.contains(d.summary("stuck").LastError, "stuck on one cursor")
		d.Equal(len(d.summary("forbidden").Exchanges), 5)

		now := float64(time.Now().Unix())
		d.Equal(now-d.metric(`last_success_timestamp_seconds{source="idle"}`) <= 60, true)
		d.Equal(d.metric(`last_record_timestamp_seconds{source="idle"}`), float64(rig.Epoch.Unix()))
		d.Equal(d.metric(`consecutive_failures{source="idle"}`), 0.0)
		d.Equal(d.metric(`last_success_timestamp_seconds{source="forbidden"}`), 0.0)
		d.Equal(d.metric(`fault{source="forbidden",kind="forbidden"}`), 1.0)
		d.Equal(d.metric(`fault{source="forbidden",kind="stuck"}`), 0.0)
		d.Equal(d.metric(`fault{source="stuck",kind="stuck"}`), 1.0)
		d.Equal(d.metric(`watermark_lag_seconds{source="stuck"}`), (time.Hour + time.Since(rig.Epoch)).Seconds())
		d.get("/readyz")
	})
}

func TestEachFaultIsNamedAndClears(t *testing.T) {
	for fault, api := range map[string]http.Handler{
		"throttled":    rig.Reply(http.StatusTooManyRequests, "", "Retry-After", "20"),
		"forbidden":    rig.Reply(http.StatusUnauthorized, ""),
		"bad response": rig.Reply(http.StatusOK, "<html>Sign in</html>"),
		"no response":  nil,
	} {
		t.Run(fault, func(t *testing.T) {
			run(t, func(d *desk) {
				d.Serve("api.test", api)
				d.start("a", cursorKeys("api.test"))
				d.Sleep(10 * time.Minute)
				d.Equal(d.summary("a").Health, fault)
				d.want(http.StatusServiceUnavailable, "GET /readyz", "")
				d.get("/healthz")
				d.feed("api.test", 1)
				d.Sleep(10 * time.Minute)
				s := d.summary("a")
				d.Equal([]any{s.Health, s.ConsecutiveFailures, s.LastError != ""}, []any{"healthy", 0, true})
				d.get("/readyz")
			})
		})
	}
}

func TestARefusedLoginIsForbidden(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 1)
		d.Serve("login.test", rig.Reply(http.StatusUnauthorized, `{"error":"invalid_client"}`))
		d.start("a", keys.With(rig.Keys{"oauth2_token_url": "http://login.test/", "oauth2_client_id": "id", "oauth2_client_secret": "expired"}))
		d.Sleep(10 * time.Minute)
		d.Equal(d.summary("a").Health, "forbidden")
	})
}

func TestTheOutputsTroublesAreShown(t *testing.T) {
	run(t, func(d *desk) {
		feed, keys := d.feed("api.test", 3)
		s := d.start("a", keys)
		s.Sink.Stall()
		feed.total.Store(6)
		d.Sleep(5 * time.Minute)
		d.Equal(d.summary("a").Health, "blocked")
		d.Equal(d.metric(`queue_depth{source="a"}`), 1.0)
		s.Sink.Heal()
		d.Sleep(time.Minute)

		s.Sink.Lose()
		feed.total.Store(9)
		d.Sleep(5 * time.Minute)
		d.Equal(d.summary("a").Health, "output")
		d.Equal(d.metric(`goings_back_total{source="a"}`) > 0, true)
		d.want(http.StatusServiceUnavailable, "GET /readyz", "")
		s.Sink.Heal()
		d.Sleep(7 * time.Minute)
		d.Equal(d.summary("a").Health, "healthy")
		d.Equal(s.Sink.Field("n"), upTo(9))
	})
}

func TestTheCounts(t *testing.T) {
	run(t, func(d *desk) {
		const page = `{"items":[{"n":1},{"n":2}],"more":false}`
		d.Serve("api.test", rig.Script(
			rig.Reply(http.StatusBadGateway, ""),
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(2 * time.Second)
				rig.JSON(page)(w, r)
			}),
			rig.JSON(page), rig.Reply(http.StatusGone, ""), rig.JSON(page),
		))
		d.start("a", cursorKeys("api.test").With(rig.Keys{"id_path": ".n", "error_action": `if .status == 410 then "skip" else null end`}))
		d.Sleep(150 * time.Second)
		for series, want := range map[string]int{
			`requests_total{source="a",status="200"}`: 2, `requests_total{source="a",status="502"}`: 1,
			`request_duration_seconds_bucket{source="a",le="1"}`: 3, `request_duration_seconds_bucket{source="a",le="2.5"}`: 4,
			`request_duration_seconds_sum{source="a"}`: 2, `request_duration_seconds_count{source="a"}`: 4,
			`records_total{source="a"}`: 2, `duplicates_total{source="a"}`: 2, `response_bytes_total{source="a"}`: 2 * len(page),
			`retries_total{source="a"}`: 1, `lost_ranges_total{source="a"}`: 1, `queue_depth{source="a"}`: 0,
			`breaker_state{source="a",state="closed"}`: 1, `polling{source="a"}`: 1,
		} {
			d.Equal(fmt.Sprint(series, d.metric(series)), fmt.Sprint(series, float64(want)))
		}
		s := d.summary("a")
		d.contains(s.LastLoss, "410")
		d.Equal(s.RecordsPerMinute[57:], []uint64{2, 0, 0})
		d.Sleep(time.Hour)
		d.Equal(slices.Max(d.summary("a").RecordsPerMinute), uint64(0))
	})
}

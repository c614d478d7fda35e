package admin

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/internal/engine/checkpoint"
	"http_loader/test/rig"
)

const a = sources + "/a"

func TestPauseAndResume(t *testing.T) {
	run(t, func(d *desk) {
		feed, keys := d.feed("api.test", 7)
		s := d.start("a", keys)
		d.order("a", "pause")
		feed.total.Store(20)
		d.Sleep(time.Hour)
		d.Equal(len(d.Requests()), 2)
		d.Equal(d.summary("a").Health, "paused")
		d.Equal(d.metric(`polling{source="a"}`), 0.0)
		d.want(http.StatusConflict, "POST "+a+"/poll", "")
		d.order("a", "resume")
		d.Equal(s.Sink.Field("n"), upTo(20))
		d.Equal(d.summary("a").Health, "healthy")
	})
}

func TestAPausedSourceDeliversWhatItHasAskedFor(t *testing.T) {
	run(t, func(d *desk) {
		feed, keys := d.feed("api.test", 20)
		d.ServeFunc("api.test", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Second)
			feed.ServeHTTP(w, r)
		})
		s := d.start("a", keys)
		d.order("a", "pause")
		d.Sleep(time.Minute)
		d.Equal(s.Sink.Field("n"), upTo(5))
		d.contains(s.Saved(), `"5"`)
	})
}

func TestEnabledOffStartsPaused(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 3)
		s := d.start("a", keys.With(rig.Keys{"enabled": "off"}))
		d.order("a", "reset")
		d.Sleep(time.Hour)
		d.Equal(len(d.Requests()), 0)
		d.order("a", "resume")
		d.Equal(s.Sink.Field("n"), upTo(3))
	})
}

func TestRunNow(t *testing.T) {
	refusal := func(status int, header ...string) http.Handler {
		return rig.Script(rig.Reply(status, "", header...), rig.JSON(`{"a":1}`))
	}
	for name, c := range map[string]struct {
		api      http.Handler
		interval string
		want     time.Duration
	}{
		"cuts a fixed interval short": {rig.JSON(`{"a":1}`), "1h", 100 * time.Millisecond},
		"cuts a backoff short":        {refusal(http.StatusBadGateway), "1h", 100 * time.Millisecond},
		"heeds a computed interval":   {rig.JSON(`{"wait":"10m"}`), "{{.Response.Body.wait}}", 10 * time.Minute},
		"heeds Retry-After":           {refusal(http.StatusTooManyRequests, "Retry-After", "600"), "1h", 10 * time.Minute},
		"heeds it on a 503":           {refusal(http.StatusServiceUnavailable, "Retry-After", "600"), "1h", 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(d *desk) {
				d.Serve("api.test", c.api)
				d.start("a", rig.Keys{"url": "http://api.test/", "pull_interval": c.interval})
				d.Sleep(100 * time.Millisecond)
				if c.want > time.Second { // nor do the other orders get round it
					d.get(a + "/export")
					d.order("a", "pause")
					d.order("a", "resume")
				}
				d.order("a", "poll")
				if at := d.Await(2)[1].At; at < c.want || at > c.want+c.want/10 {
					d.Errorf("the second request came at %s, want %s", at, c.want)
				}
			})
		})
	}
}

func TestResetStartsAgain(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 7)
		s := d.start("a", keys.With(rig.Keys{"id_path": ".n"}))
		d.order("a", "reset")
		d.Sleep(time.Second)
		d.Equal(s.Sink.Field("n"), slices.Repeat(upTo(7), 2))
		d.WantLog("WARN", "has been reset")
	})
}

func (d *desk) position(name string) string {
	d.Helper()
	var saved checkpoint.Saved
	d.Must(json.Unmarshal([]byte(d.get(sources+"/"+name+"/state")), &saved))
	return string(saved.Position)
}

func TestSetPosition(t *testing.T) {
	run(t, func(d *desk) {
		feed, keys := d.feed("api.test", 7)
		s := d.start("a", keys)
		d.Sleep(time.Second)
		atSeven := d.position("a")
		feed.total.Store(9)
		d.Sleep(time.Minute)
		for _, bad := range []string{"", "null", "[]", "{", `{"index":"x"}`, `{"lanse":[{}]}`, `{"style":"***"}`, d.get(a + "/state")} {
			d.want(http.StatusBadRequest, "PUT "+a+"/state", bad)
		}
		d.Sleep(2 * time.Minute)
		d.Equal(s.Sink.Field("n"), upTo(9))
		d.want(http.StatusOK, "PUT "+a+"/state", atSeven)
		d.Sleep(time.Second)
		d.Equal(s.Sink.Field("n"), append(upTo(9), "8", "9"))
	})
}

func TestEditsAmidABacklogLoseNothing(t *testing.T) {
	for name, delay := range map[string]time.Duration{"prompt output": time.Second, "output slower than an edit waits": 25 * time.Second} {
		t.Run(name, func(t *testing.T) {
			run(t, func(d *desk) {
				const events = 300
				feed, keys := d.feed("api.test", events)
				d.ServeFunc("api.test", func(w http.ResponseWriter, r *http.Request) {
					time.Sleep(300 * time.Millisecond)
					feed.ServeHTTP(w, r)
				})
				s := d.start("a", keys)
				s.Sink.Delay(delay)
				for range 5 {
					d.Sleep(time.Second)
					d.order("a", "pause")
					d.want(http.StatusOK, "POST "+a+"/import", d.get(a+"/export"))
					d.order("a", "resume")
					d.Sleep(500 * time.Millisecond)
					d.get(a + "/export")
				}
				d.Sleep(5 * time.Minute)
				d.Equal(s.Sink.Field("n"), upTo(events))
			})
		})
	}
}

func TestImportMovesThePositionAndTheIDs(t *testing.T) {
	run(t, func(d *desk) {
		d.Serve("api.test", rig.JSON(`[{"n":1},{"n":2}]`))
		keys := rig.Keys{"url": "http://api.test/", "records": ".", "id_path": ".n", "pagination": "none"}
		d.start("a", keys)
		b := d.start("b", keys.With(rig.Keys{"enabled": "off"}))
		d.want(http.StatusOK, "POST "+sources+"/b/import", d.get(a+"/export"))
		d.order("b", "resume")
		d.Sleep(time.Second)
		d.Equal(len(b.Sink.Lines()), 0)
		d.Equal(d.metric(`duplicates_total{source="b"}`), 2.0)
		d.WantLog("WARN [b]", `an export of "a"`)
	})
}

func TestABadImportChangesNothing(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 7)
		s := d.start("a", keys.With(rig.Keys{"id_path": ".n"}))
		_, other := d.feed("other.test", 1)
		d.start("b", other)
		good := d.get(a + "/export")
		lines := strings.SplitAfter(good, "\n")
		undated := `{"seen":"` + base64.StdEncoding.EncodeToString(make([]byte, 16)) + `"}{"total_seen":1}`
		for _, bad := range []string{
			"", "{}", lines[0], lines[0] + lines[1], lines[0] + lines[2], lines[0] + undated, d.get(sources + "/b/export"),
			strings.Replace(good, `export":1`, `export":3`, 1), strings.Replace(good, `"position":"{`, `"position":"[`, 1),
		} {
			d.want(http.StatusBadRequest, "POST "+a+"/import", bad)
		}
		d.Sleep(2 * time.Minute)
		d.Equal(s.Sink.Field("n"), upTo(7))
	})
}

func TestASourceThatHasEndedTakesNoOrders(t *testing.T) {
	run(t, func(d *desk) {
		d.Serve("api.test", rig.JSON(`{"a":1}`))
		s := d.start("a", rig.Keys{"url": "http://api.test/", "stop": "true"})
		d.Until("the stop", s.Ended)
		d.Equal(d.summary("a").Health, "stopped")
		d.want(http.StatusConflict, "POST "+a+"/poll", "")
		d.contains(d.want(http.StatusInternalServerError, "POST "+a+"/reset", ""), "closed")
	})
}

package admin

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/internal/admin"
	"http_loader/internal/engine"
	"http_loader/test/rig"
)

// past serves one event of three hours ago, and returns the keys of a source that starts after it, and how slow the API is.
func (d *desk) past() (rig.Keys, *atomic.Int64) {
	var delay atomic.Int64
	const at = "1999-12-31T21:10:00Z"
	d.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("since") > at || r.FormValue("until") < at {
			rig.JSON(`[]`)(w, r)
			return
		}
		select {
		case <-time.After(time.Duration(delay.Load())):
		case <-r.Context().Done():
		}
		rig.JSON(`[{"id": 1, "t": "`+at+`"}]`)(w, r)
	}))
	return rig.Keys{
		"url": "http://api.test/", "id_path": ".id", "time_path": ".t", "since_param": "since", "until_param": "until", "start_from": "1h",
	}, &delay
}

func decoded[T any](d *desk, text string) (value T) {
	d.Helper()
	d.Must(json.Unmarshal([]byte(text), &value))
	return value
}

func TestAGapIsVerifiedAndBackfilled(t *testing.T) {
	run(t, func(d *desk) {
		keys, delay := d.past()
		s := d.start("a", keys)
		const verify, backfills, gap = sources + "/a/verify", sources + "/a/backfills", `{"from": "1999-12-31T21:00:00Z", "to": "2h"}`
		d.want(http.StatusNotFound, "GET "+verify, "")
		d.Equal(d.get(backfills), `{"backfills":[]}`+"\n")

		delay.Store(int64(5 * time.Second))
		d.contains(d.want(http.StatusOK, "POST "+verify, gap), `"state":"running"`)
		d.want(http.StatusConflict, "POST "+verify, gap)
		d.contains(d.want(http.StatusOK, "DELETE "+verify, ""), `"state":"cancelled"`)
		d.want(http.StatusOK, "POST "+verify, gap)
		d.Sleep(20 * time.Second)
		shown := decoded[admin.Verify](d, d.get(verify))
		d.Equal([]any{shown.State, shown.Progress.Share, shown.Result.Equal, shown.Result.Hours[0].Verdict},
			[]any{admin.VerifyDone, 1.0, false, engine.NeverRead})

		first := decoded[engine.Backfill](d, d.want(http.StatusOK, "POST "+backfills, gap))
		d.want(http.StatusOK, "DELETE "+backfills+"/"+first.ID, "")
		d.want(http.StatusNotFound, "DELETE "+backfills+"/"+first.ID, "")
		d.want(http.StatusOK, "POST "+backfills, gap)
		d.Sleep(time.Minute)
		all := decoded[admin.Backfills](d, d.get(backfills)).Backfills
		d.Equal([]any{all[0].State, all[1].State, all[1].Events}, []any{engine.BackfillCancelled, engine.BackfillDone, uint64(1)})
		d.Equal(s.Sink.Field("id"), []string{"1"})

		d.want(http.StatusOK, "POST "+verify, gap) // it is still running when the source is taken away
	})
}

func TestABadRangeChangesNothing(t *testing.T) {
	run(t, func(d *desk) {
		keys, _ := d.past()
		d.start("a", keys)
		_, plain := d.feed("plain.test", 1)
		d.start("plain", plain)
		for _, what := range []string{"/verify", "/verify/stream", "/backfills"} {
			for _, body := range []string{``, `{}`, `{"from": "soon"}`, `{"from": "1h", "to": "2h"}`, `{"from": "2001-01-01"}`, `{"from": "1h", "too": 1}`} {
				d.want(http.StatusBadRequest, "POST "+sources+"/a"+what, body)
			}
			d.contains(d.want(http.StatusBadRequest, "POST "+sources+"/plain"+what, `{"from": "1h"}`), "since_param")
			d.want(http.StatusForbidden, "POST "+sources+"/a"+what, `{"from": "1h"}`, "Origin", "http://elsewhere.test")
		}
		d.Equal(d.get(sources+"/a/backfills"), `{"backfills":[]}`+"\n")
	})
}

package admin

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"http_loader/internal/admin"
	"http_loader/test/rig"
)

// serveLate serves events of one time, each of which appears so much later.
func (d *desk) serveLate(dated time.Time, delays ...time.Duration) rig.Keys {
	d.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		since, _ := time.Parse(time.RFC3339, r.FormValue("since")) // the source sends both
		until, _ := time.Parse(time.RFC3339, r.FormValue("until"))
		var items []string
		for _, delay := range delays {
			if time.Since(dated) >= delay && !dated.Before(since) && dated.Before(until) {
				items = append(items, fmt.Sprintf(`{"id":%q,"at":%q}`, delay, dated.Format(time.RFC3339)))
			}
		}
		rig.JSON(`{"items":[`+strings.Join(items, ",")+`],"more":false}`)(w, r)
	}))
	return cursorKeys("api.test").With(rig.Keys{"id_path": ".id", "time_path": ".at", "since_param": "since", "until_param": "until"})
}

func TestLatenessIsInTheMetricsAndTheSummary(t *testing.T) {
	run(t, func(d *desk) {
		d.start("a", d.serveLate(rig.Epoch.Add(10*time.Second), 0, 40*time.Minute, 50*time.Minute, 10*time.Hour))
		d.Sleep(30 * time.Minute)
		d.Equal(d.metric(`lateness_seconds_count{source="a"}`), 0.0)
		d.Equal(strings.Contains(d.get(sources), "lateness"), false)

		d.Sleep(26 * time.Hour)
		for bound, want := range map[string]float64{"1800": 0, "10800": 2, "93600": 3, "+Inf": 3} {
			d.Equal(fmt.Sprint(bound, d.metric(`lateness_seconds_bucket{source="a",le="`+bound+`"}`)), fmt.Sprint(bound, want))
		}
		late, sum := d.summary("a").Lateness, d.metric(`lateness_seconds_sum{source="a"}`)
		d.Equal(late.Events, uint64(3))
		d.Equal(late.Buckets[2:4], []admin.LateBucket{{UpToSeconds: 10800, Events: 2}, {UpToSeconds: 93600, Events: 1}})
		d.Equal([]bool{late.MostSeconds >= 10*3600, late.MostSeconds <= 26*3600, sum >= late.MostSeconds+90*60}, []bool{true, true, true})
	})
}

func TestChangedEventsAreInTheSummary(t *testing.T) {
	run(t, func(d *desk) {
		d.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"n":1,"v":1}],"more":false}`), rig.JSON(`{"items":[{"n":1,"v":2}],"more":false}`)))
		d.start("a", cursorKeys("api.test").With(rig.Keys{"id_path": ".n"}))
		d.Sleep(90 * time.Second)
		d.Equal(d.summary("a").Changed, uint64(1))
	})
}

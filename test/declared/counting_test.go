package declared_test

import (
	"testing"
	"time"

	"http_loader/test/rig"
)

// Each element of the api's list holds three events.
func TestPagesAreCountedByTheListThatTheEventsComeFrom(t *testing.T) {
	for _, style := range []string{"offset", "page"} {
		each(t, map[string]string{
			style + " sorted":   `.items | sort_by(.t) | map(.events[])`,
			style + " optional": `.items[]?.events[]`,
			style + " added":    `(.items // []) | reverse | map(.events) | add // []`,
			style + " bound":    `.more as $more | .items[] | .events[] | . + {$more}`,
		}, func(r *rig.Rig, records string) {
			a := newAPI(r)
			a.fill(12, time.Hour)
			a.after = func(page object) {
				groups := []object{}
				for _, e := range page["items"].([]event) {
					groups = append(groups, object{"t": e.At, "events": []event{{ID: e.ID + "a"}, {ID: e.ID + "b"}, {ID: e.ID + "c"}}})
				}
				page["items"] = groups
			}
			s := r.Source(input(styles[style], keys{"limit": "2", "records": records, "time_path": ""}))
			r.Must(s.RunOnce())
			r.Equal(len(s.Sink.Field("id")), 36)
		})
	}
}

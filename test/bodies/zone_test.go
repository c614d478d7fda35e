package bodies_test

import (
	"net/http"
	"testing"

	"http_loader/test/rig"
)

func TestTimeZone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		var since []string
		r.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			since = append(since, req.FormValue("since"))
			rig.JSON(`[{"t":"1999-12-31 07:00:00"},{"t":"Fri Dec 31 08:00:00 EST 1999"},{"t":"1999-12-31T14:00:00Z"}]`)(w, req)
		}))
		keys := rig.Keys{
			"url": "http://api.test/", "time_path": ".t", "envelope": "on", "time_zone": "America/New_York",
			"since_param": "since", "param_time_format": "%Y-%m-%d %H:%M:%S", "start_from": "1999-12-31 06:00",
		}
		s := r.Source(keys)
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("ts"), []string{"1999-12-31T12:00:00Z", "1999-12-31T13:00:00Z", "1999-12-31T14:00:00Z"})
		r.Equal(since[0], "1999-12-31 06:00:00")
		r.WantError(r.Source(keys.With(rig.Keys{"time_zone": "EST"})).TryStart(), "key time_zone: \"EST\" is not the name of a region's time zone")
	})
}

package templates_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"http_loader/test/rig"
)

// byHours reads each hour once it is over, in pages, with its templates doing all the arithmetic.
var byHours = rig.Keys{
	"url": api,
	"body": `{{$hour := parseDuration "1h"}}{{$end := now.UTC.Truncate $hour}}{{$skip := 0}}
		{{with .Request}}
			{{$end = mustToDate timeRFC3339 .Body.before}}{{$skip = add .Body.skip (len $.Response.Body.rows)}}
			{{if ge $skip $.Response.Body.total}}{{$end = $end.Add $hour}}{{$skip = 0}}{{end}}
		{{end}}
		{"before": "{{$end.Format timeRFC3339}}", "skip": {{$skip}}}`,
	"records": ".rows",
	"pull_interval": `{{$due := (mustToDate timeRFC3339 .Request.Body.before).Add (parseDuration "1h")}}
		{{if lt (add .Request.Body.skip (len .Response.Body.rows)) .Response.Body.total}}100ms
		{{else if $due.After now}}{{$due.Sub now}}{{else}}1s{{end}}`,
}

func TestHourlyWindowsInTemplatesOutlastARestartAndAFault(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			var asked struct {
				Before time.Time
				Skip   int
			}
			if err := json.NewDecoder(req.Body).Decode(&asked); err != nil || asked.Before.After(time.Now()) {
				r.Errorf("asked for the hour before %s: %v", asked.Before, err)
			}
			if len(r.Requests()) == 5 {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			fmt.Fprintf(w, `{"total": 3, "rows": [{"id": %d}]}`, 3*int(asked.Before.Sub(rig.Epoch).Hours())+asked.Skip)
		})
		s := r.Start(byHours)
		r.Sleep(30 * time.Minute)
		s.Restart()
		r.Sleep(3 * time.Hour)
		var want []string
		for id := range 12 {
			want = append(want, strconv.Itoa(id))
		}
		r.Equal(s.Sink.Field("id"), want)
	})
}

package declared_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"http_loader/internal/source/kinds"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/internal/httpclient"
	"http_loader/template"
	"http_loader/test/rig"
)

// collect reads a past range, given as times since the epoch.
func collect(r *rig.Rig, a *api, k keys, from, to time.Duration) ([]string, error) {
	return pollWith(r, a, k, engine.Options{Range: &template.Window{Start: rig.Epoch.Add(from), End: rig.Epoch.Add(to)}})
}

// pollWith runs a source with options that the rig does not offer, and returns the ids that arrived.
func pollWith(r *rig.Rig, a *api, k keys, o engine.Options) ([]string, error) {
	in, log := config.Input{Name: "past"}, slog.New(slog.DiscardHandler)
	for key, value := range k.With(keys{"data_dir": r.DataDir}) {
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	parsed, err := kinds.Parse(in, log)
	r.Must(err)
	send := func(ctx context.Context, request *httpclient.Request) (*http.Response, error) {
		w, req := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, request.Method, request.URL.String(), nil)
		a.ServeHTTP(w, req)
		response := w.Result()
		response.Request = req
		return response, ctx.Err()
	}
	o.Config, o.Log, o.Encoding, o.Intercept = parsed, log, decode.JSONLines, func(engine.Sender) engine.Sender { return send }
	source, err := engine.Open(r.Context(), o)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var sink rig.Sink
	err = source.Run(r.Context(), &sink)
	return sorted(sink.Field("id")), err
}

func TestAPastRangeIsReadWhole(t *testing.T) {
	each(t, map[string]keys{
		"closed":                  closed,
		"in windows side by side": closed.With(keys{"window": "2h", "concurrency": "4"}),
		"in spite of max_pages":   closed.With(keys{"max_pages": "1"}),
		"open":                    open,
		"open, with children":     open.With(children),
	}, func(r *rig.Rig, more keys) {
		a := newAPI(r)
		for hour := range 100 {
			a.add(fmt.Sprintf("%02d", hour), time.Duration(hour-100)*time.Hour)
		}
		got, err := collect(r, a, input(byCursor, more, keys{"limit": "3"}), -90*time.Hour, -70*time.Hour)
		r.Must(err)
		r.Equal(got, a.ids()[10:31])
		files, err := os.ReadDir(r.DataDir)
		r.Must(err)
		r.Equal(len(files), 0)
	})
}

func TestAPastRangeNeedsAWayToTellItsBounds(t *testing.T) {
	each(t, map[string]keys{"no window": nil, "no end": open.With(keys{"time_path": ""})}, func(r *rig.Rig, more keys) {
		_, err := collect(r, newAPI(r), input(more), -2*time.Hour, -time.Hour)
		r.WantError(err, "a range needs", "time")
	})
}

func TestAPastRangeGivesWhatTheLiveInputHasSeen(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(10, time.Hour)
		s := r.Start(input(closed))
		r.Sleep(10 * time.Second)
		before := s.Saved()
		got, err := collect(r, a, input(closed), -time.Hour, 0)
		r.Must(err)
		r.Equal(got, a.ids())
		r.Equal(s.Saved(), before)
		wantAll(r, s, a)
	})
}

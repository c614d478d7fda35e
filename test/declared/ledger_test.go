package declared_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/source"
	"http_loader/template"
	"http_loader/test/rig"
)

// hoursOf returns the rows of the three hours before the epoch, and of the one after.
func hoursOf(r *rig.Rig, s *rig.Source) []coverage.Row {
	r.Helper()
	rows, err := s.Poller.Coverage(r.Context(), rig.Epoch.Add(-3*time.Hour), rig.Epoch.Add(time.Hour))
	r.Must(err)
	return rows
}

func wantCounts(r *rig.Rig, s *rig.Source, want ...uint64) {
	r.Helper()
	var got []uint64
	for _, row := range hoursOf(r, s) {
		got = append(got, row.Events)
	}
	r.Equal(got, want)
}

func digestsOf(r *rig.Rig, s *rig.Source) (digests []uint64) {
	for _, row := range hoursOf(r, s) {
		digests = append(digests, row.Digest)
	}
	return digests
}

// fourAnHour has four events in each of the three hours before the epoch.
func fourAnHour(r *rig.Rig) *api {
	a := newAPI(r)
	for i := range 12 {
		a.add(fmt.Sprint("e", i), -3*time.Hour+time.Duration(i)*15*time.Minute+time.Minute)
	}
	return a
}

var threeHoursBack = keys{"start_from": "1999-12-31T21:00:00Z", "limit": "5", "pull_interval": "30m"}

func TestEachEventIsCountedOnceInItsHour(t *testing.T) {
	each(t, map[string]keys{
		"with an end": closed, "with none": open, "without ids": closed.With(keys{"id_path": ""}), "with children": closed.With(children),
	}, func(r *rig.Rig, more keys) {
		a := fourAnHour(r)
		s := r.Source(input(byCursor, threeHoursBack, more))
		s.Sink.Lose()
		s.Start()
		r.Sleep(time.Minute)
		wantCounts(r, s, 0, 0, 0, 0)

		s.Sink.Heal()
		a.fail(is("cursor", "10"), rig.Reply(http.StatusBadGateway, ""))
		r.Until("two pages", func() bool { return len(s.Sink.Lines()) >= 10 })
		s.Crash()
		a.heal()
		s.Start()
		a.addLate("late", -10*time.Minute, 40*time.Minute)
		a.addLate("new", 50*time.Minute, 50*time.Minute)
		r.Sleep(50 * time.Hour) // with no end, the last reading is made once a day
		s.Restart()
		wantCounts(r, s, 4, 4, 5, 1)
		for i, row := range hoursOf(r, s) {
			r.Equal(row.State, coverage.Closed)
			r.Equal(row.Late, map[int]uint64{2: 1}[i])
		}

		ranged := r.Source(s.Keys)
		ranged.Range = &template.Window{Start: rig.Epoch.Add(-3 * time.Hour), End: rig.Epoch.Add(time.Hour)}
		r.Must(ranged.RunOnce())
		wantCounts(r, ranged, 4, 4, 5, 1)
		r.Equal(digestsOf(r, ranged), digestsOf(r, s))
	})
}

func TestReadingHoursAgainDoesNotDoubleThem(t *testing.T) {
	each(t, map[string]func(r *rig.Rig, s *rig.Source, early []byte){
		"reset": func(r *rig.Rig, s *rig.Source, _ []byte) { r.Must(s.Poller.Reset(r.Context())) },
		"import": func(r *rig.Rig, s *rig.Source, early []byte) {
			r.Must(s.Poller.Import(r.Context(), bytes.NewReader(early)))
		},
		"set": func(r *rig.Rig, s *rig.Source, _ []byte) {
			c := s.Poller.Config()
			position, err := c.Kind.(source.Timeline).PositionAt(rig.Epoch.Add(-3 * time.Hour))
			r.Must(err)
			r.Must(s.Poller.SetPosition(r.Context(), position))
		},
		"data_exp": func(r *rig.Rig, s *rig.Source, _ []byte) {
			s.Stop()
			r.Sleep(time.Hour)
			s.Keys["data_exp"] = "1m"
			s.Start()
		},
	}, func(r *rig.Rig, goBack func(*rig.Rig, *rig.Source, []byte)) {
		a := fourAnHour(r)
		a.fail(is("cursor", "5"), rig.Reply(http.StatusBadGateway, ""))
		s := r.Start(input(byCursor, threeHoursBack, closed))
		r.Sleep(time.Second)
		var early bytes.Buffer
		r.Must(s.Poller.Export(r.Context(), &early, false))
		a.heal()
		a.addLate("much later", 4*day, 4*day) // the others' ids go with its commit
		r.Sleep(5 * day)
		digests := digestsOf(r, s)

		goBack(r, s, early.Bytes())
		r.Sleep(time.Hour)
		r.Equal(len(s.Sink.Lines()) > 14, true)
		wantCounts(r, s, 4, 4, 4, 0)
		r.Equal(digestsOf(r, s), digests)
	})
}

func TestADigestGoesByIDsAlone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		var digests [][]uint64
		for i, body := range []string{
			`[{"id":1,"at":"1999-12-31T23:10:00Z"},{"id":2,"at":"1999-12-31T23:20:00Z"},{"id":3},{"id":4,"at":"2037-01-01T00:00:00Z"}]`,
			`[{"id":2,"at":"1999-12-31T23:20:00Z","edited":true},{"id":1,"at":"1999-12-31T23:10:00Z"},{"id":4,"at":"1971-01-01T00:00:00Z"}]`,
			`[{"id":1,"at":"1999-12-31T23:10:00Z"},{"id":5,"at":"1999-12-31T23:20:00Z"}]`,
		} {
			host := fmt.Sprint("api", i, ".test")
			r.Serve(host, rig.JSON(body))
			s := r.Source(input(closed, keys{"url": "http://" + host, "records": ".", "alias": host}))
			r.Must(s.RunOnce())
			wantCounts(r, s, 0, 0, 2, 0)
			digests = append(digests, digestsOf(r, s))
		}
		r.Equal(digests[1], digests[0])
		r.Equal(digests[2][2] == digests[0][2], false)
	})
}

func TestADroppedChildIsALossOfItsItemsHour(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := fourAnHour(r)
		a.fail(childrenIn("e5"), rig.Reply(http.StatusInternalServerError, ""))
		s := r.Start(input(byCursor, threeHoursBack, closed, children))
		r.Until("the letter", func() bool { return s.Poller.Status().DeadLetters == 1 && len(s.Sink.Lines()) == 11 })
		_, err := s.Poller.DropDeadLetters(r.Context(), nil)
		r.Must(err)
		a.heal()
		r.Must(s.Poller.Reset(r.Context()))
		s.Restart()
		r.Sleep(time.Minute)
		for i, row := range hoursOf(r, s) {
			r.Equal(row.State == coverage.Lost, i == 1)
			r.Equal(row.Reason, map[int]string{1: "dead letters were dropped by hand"}[i])
		}
	})
}

func TestASourceWithoutCoverageSaysWhatItLacks(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r)
		for lacks, config := range map[string]keys{
			"set time_path": input(closed, keys{"time_path": ""}),
			"no times":      input(closed, children, keys{"each_batch": "5", "each_url": "events/all"}),
			"templates":     {"url": "http://api.test/events"},
			"files":         {"path": r.TempDir() + "/*.log"},
		} {
			s := r.Start(config.With(keys{"alias": fmt.Sprint("s", len(lacks), lacks[:1])}))
			_, err := s.Poller.Coverage(r.Context(), time.Time{}, time.Time{})
			_, typed := errors.AsType[*coverage.UnavailableError](err)
			r.Equal(typed, true)
			r.WantError(err, lacks)
		}
	})
}

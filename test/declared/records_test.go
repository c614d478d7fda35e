package declared_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestRecordsAreFlat(t *testing.T) {
	each(t, map[string][2]string{
		"a list":     {".items", `{"items":[{"id":"a","n":9007199254740993},{"id":"b"}]}`},
		"each":       {".edges[].node", `{"edges":[{"node":{"id":"a","n":9007199254740993}},{"node":{"id":"b"}}]}`},
		"filtered":   {`.[] | select(.id != "x")`, `[{"id":"a","n":9007199254740993},{"id":"x"},{"id":"b"}]`},
		"by default": {"", `[{"id":"a","n":9007199254740993},{"id":"b"}]`},
	}, func(r *rig.Rig, c [2]string) {
		r.Serve("api.test", rig.JSON(c[1]))
		s := r.Start(input(keys{"records": c[0], "time_path": ""}))
		r.Equal(s.Sink.Lines(), []string{`{"id":"a","n":9007199254740993}`, `{"id":"b"}`})
		wantQuiet(r)
	})
}

func TestAFilterInRecordsDoesNotUpsetTheOffset(t *testing.T) {
	each(t, map[string]string{
		"iterated": `.items[] | select(.id > "e0024")`,
		"mapped":   `.items | map(select(.id > "e0024"))`,
		"listed":   `[.items[] | select(.id > "e0024")]`,
	}, func(r *rig.Rig, records string) {
		newAPI(r).fill(27, time.Hour)
		s := r.Start(input(styles["offset"], keys{"limit": "5", "records": records}))
		wantIDs(r, s, "e0025", "e0026")
		r.Equal(sent(r, "offset"), []string{"0", "5", "10", "15", "20", "25", "27"})
	})
}

func TestAnIDOfSeveralValuesIsAllOfThem(t *testing.T) {
	each(t, map[string]string{"bare": ".user, .n", "in brackets": "(.user, .n)", "piped": ".user, .n | tostring", "iterated": ".[]"},
		func(r *rig.Rig, id string) {
			r.Serve("api.test", rig.Script(rig.JSON(`{"items":[{"user":"a","n":1}]}`), rig.JSON(`{"items":[{"user":"a","n":1},{"user":"a","n":2}]}`)))
			s := r.Start(input(keys{"id_path": id, "time_path": ""}))
			r.Sleep(90 * time.Second)
			r.Equal(s.Sink.Field("n"), []string{"1", "2"})
		})
}

func TestSourceTagNamesTheRecordsOfAnAPI(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"items":[{"id":"a"},{"id":"b","source":"own"}]}`))
		s := r.Start(input(keys{"source_tag": "prod", "time_path": ""}))
		r.Equal(s.Sink.Field("source"), []string{"prod", "own"})
	})
}

func TestAnEmptyBodyIsNoEventsOnlyWhereThatIsPlausible(t *testing.T) {
	type c struct {
		records, contentType string
		fails                bool
	}
	each(t, map[string]c{
		"a list in JSON":       {".", "application/json; charset=utf-8", true},
		"a list, allowed":      {". // []", "application/json", false},
		"lines":                {".", "application/x-ndjson", false},
		"a query of members":   {".a + .b", "", true},
		"an object of members": {"{a: .a}", "", true},
		"a query of rows":      {"sort_by(.id)", "text/csv", false},
	}, func(r *rig.Rig, c c) {
		r.Serve("api.test", rig.Reply(200, "", "Content-Type", c.contentType))
		if err := r.Source(input(closed, keys{"records": c.records})).RunOnce(); c.fails {
			r.WantError(err, "it is empty", "// []")
		} else {
			r.Must(err)
		}
	})
}

func TestTheEnvelopeHasTheEventsOwnTime(t *testing.T) {
	each(t, map[string][2]string{
		"RFC 3339":    {"", `"1999-12-31T23:00:00.5+01:00"`},
		"epoch ms":    {"", `946677600500`},
		"time_format": {"02.01.2006 15:04:05.0", `"31.12.1999 22:00:00.5"`},
	}, func(r *rig.Rig, c [2]string) {
		event := `{"id":"a","at":` + c[1] + `}`
		r.Serve("api.test", rig.Reply(200, `{"items":[`+event+`]}`, "X-Request-Id", "r1"))
		s := r.Start(input(open, keys{"envelope": "on", "alias": "audit", "time_format": c[0]}))
		r.Equal(s.Sink.Lines(), []string{`{"event":` + event +
			`,"ts":"1999-12-31T22:00:00.5Z","source":"audit","endpoint":"http://api.test/events","meta":{"id":"a","request_id":"r1"}}`})
	})
}

func TestAnEventWithoutATimeOrAnIDIsDeliveredWithAWarning(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"items":[{"id":"a","at":"soon"},{"at":946684800,"x":1},{"at":946684800,"x":2}]}`))
		s := r.Start(input())
		r.Sleep(10 * time.Minute)
		r.Equal(len(s.Sink.Lines()), 3)
		r.WantLog("WARN", "time_path", `"soon"`)
		r.WantLog("WARN", "2 events have no id")
		r.Equal(len(r.Logs("WARN")), 2)
	})
}

func TestIdenticalEventsOfOneResponseAreAllDelivered(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		twins := func(n int) string { return `{"items":[` + strings.Repeat(`{"x":1},`, n) + `{"x":2}]}` }
		r.Serve("api.test", rig.Script(rig.JSON(twins(2)), rig.JSON(twins(2)), rig.JSON(twins(3))))
		s := r.Start(input(closed, keys{"id_path": "", "time_path": ""}))
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Field("x"), []string{"1", "1", "2", "1"})
	})
}

func TestAWholeListGivesEachIDOnce(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		s := r.Start(input(styles["page"], keys{"limit": "5", "pull_interval": "1h"}))
		r.Sleep(4 * day)
		s.Stop()
		r.Sleep(30 * day)
		a.add("new", 0)
		s.Start()
		r.Sleep(2 * day)
		wantAll(r, s, a)
	})
}

func TestNoIDIsForgottenWhileAListCannotBeFinished(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.fill(12, time.Hour)
		s := r.Start(input(byCursor, keys{"limit": "5", "on_error": "reset"}))
		a.fail(has("cursor"), rig.Reply(410, ""))
		r.Sleep(2 * day)
		a.heal()
		r.Sleep(10 * time.Minute)
		wantAll(r, s, a)
	})
}

func TestAnIDThatIsNoLongerListedExpires(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		a := newAPI(r)
		a.add("a", 0)
		s := r.Start(input(keys{"pull_interval": "1h"}))
		a.fail(always, rig.JSON(`{"items":[]}`))
		r.Sleep(2 * day)
		a.heal()
		r.Sleep(time.Hour)
		wantIDs(r, s, "a", "a")
	})
}

func TestTheSavedPositionStaysSmall(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		newAPI(r)
		s := r.Start(input(closed, keys{"window": "10m", "start_from": "300d", "max_pages": "1", "pull_interval": "1h"}))
		r.Sleep(10 * day)
		if saved := s.Saved(); !json.Valid([]byte(saved)) || len(saved) > 3000 {
			r.Errorf("the position is %s", saved)
		}
	})
}

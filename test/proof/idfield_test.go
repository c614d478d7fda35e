package proof

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

var hexID = regexp.MustCompile(`^[0-9a-f]{24}$`)

// twins has identical events, and different ones with one id, within pages and across them.
func twins(r *rig.Rig) {
	a := newAPI(r, 0)
	for n := range 24 {
		if n < 12 {
			a.add("same", -time.Hour)
		} else {
			a.add(fmt.Sprint("e", n/3), -time.Hour, fmt.Sprintf(`,"n":%d`, n))
		}
	}
	r.Serve("blobs.test", rig.JSON(`[{"ok":true},{"ok":true}]`))
	r.Must(os.WriteFile(filepath.Join(r.SecretsDir, "app.log"), []byte(strings.Repeat(`{"msg":"`+strings.Repeat("x", 100_000)+"\"}\n", 40)), 0o600))
}

func TestEveryEventHasAnIDOfItsOwnThatIsTheSameOnEveryRun(t *testing.T) {
	unwindowed := audit.With(rig.Keys{"since_param": "", "until_param": "", "start_from": "", "id_path": ""})
	for name, c := range map[string]struct {
		keys   rig.Keys
		events int
	}{
		"shared ids":            {audit, 13},
		"no ids":                {audit.With(rig.Keys{"id_path": ""}), 24},
		"no ids and no window":  {unwindowed, 24},
		"envelopes":             {unwindowed.With(rig.Keys{"envelope": "on"}), 24},
		"children":              {audit.With(rig.Keys{"id_path": ".n", "each_url": "http://blobs.test/?id={{.Item.n}}", "records": ".items | map(select(.n))"}), 24},
		"one answer each time":  {rig.Keys{"url": "http://blobs.test/", "pull_interval": "700ms"}, 30},
		"a file":                {rig.Keys{"path": "app.log"}, 40},
		"a file that lacks ids": {rig.Keys{"path": "app.log", "id_path": ".id"}, 40},
	} {
		run(t, name, func(r *rig.Rig) {
			twins(r)
			keys := c.keys.With(rig.Keys{"id_field": "event_id"})
			if keys["path"] != "" {
				keys["path"] = filepath.Join(r.SecretsDir, keys["path"])
			}
			read := func(more rig.Keys) []string {
				s := caughtUp(r, keys.With(more).With(rig.Keys{"data_dir": r.TempDir()}))
				s.Stop()
				return s.Sink.Field("event_id")
			}
			ids := read(nil)
			r.Equal([]any{len(ids), distinct(ids), hexID.MatchString(ids[0])}, []any{c.events, c.events, true})
			r.Equal(read(nil), ids)
			r.Equal(distinct(append(read(rig.Keys{"alias": "other"}), ids...)), 2*c.events)
		})
	}
}

// Destinations keep these ids, so a release that changed them would repeat events.
func TestAnIDStaysWhenItsEventChanges(t *testing.T) {
	for _, more := range []string{"", `,"seen":2`} {
		run(t, more, func(r *rig.Rig) {
			newAPI(r, 0).add("e1", -time.Hour, more)
			r.Equal(caughtUp(r, audit.With(rig.Keys{"id_field": "_key"})).Sink.Field("_key"), []string{"3a3ac4f728f1ed1601542f3b"})
		})
	}
}

func TestTwoServersGiveOtherIDs(t *testing.T) {
	run(t, "one alias", func(r *rig.Rig) {
		r.Serve("other.test", newAPI(r, 1))
		keys := audit.With(rig.Keys{"id_field": "event_id"})
		other := keys.With(rig.Keys{"url": "http://other.test/events", "data_dir": r.TempDir()})
		r.Equal(distinct(append(caughtUp(r, keys).Sink.Field("event_id"), caughtUp(r, other).Sink.Field("event_id")...)), 6)
	})
}

func TestIdenticalEventsAreNumberedOnThroughLossesRestartsAndDays(t *testing.T) {
	run(t, "heartbeat", func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"ok":true}`))
		s := r.Start(rig.Keys{"url": "http://api.test/", "pull_interval": "1h", "id_field": "event_id"})
		for range 5 {
			r.Sleep(20 * time.Hour)
			s.Sink.Lose()
			r.Sleep(time.Hour)
			s.Sink.Heal()
			r.Sleep(time.Hour)
			s.Restart()
		}
		ids := s.Sink.Field("event_id")
		r.Equal([]any{len(ids) > 100, distinct(ids)}, []any{true, len(ids)})
	})
}

func TestIDFieldHidesNoMember(t *testing.T) {
	run(t, "of an event", func(r *rig.Rig) {
		newAPI(r, 1)
		s := caughtUp(r, audit.With(rig.Keys{"id_field": "id"}))
		r.WantLog(`member "id" of its own`, "another name")
		s.Keys["id_field"] = "event_id"
		s.Restart()
		r.Sleep(time.Second)
		r.Equal(s.Sink.Field("id"), []string{"e000", "e001", "e002"})
	})
	run(t, "of ours", func(r *rig.Rig) {
		for _, name := range []string{"value", "source", ".id", `a"b`} {
			r.WantError(r.Source(audit.With(rig.Keys{"id_field": name})).TryStart(), "id_field", "event_id")
		}
	})
	run(t, "an empty event", func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`[{}, 5]`))
		s := r.Start(rig.Keys{"url": "http://api.test/", "records": ".", "id_field": "k", "source_tag": "s"})
		r.Equal(slices.IndexFunc(s.Sink.Field("k"), func(id string) bool { return !hexID.MatchString(id) }), -1)
		r.Equal(s.Sink.Field("value"), []string{"", "5"})
	})
}

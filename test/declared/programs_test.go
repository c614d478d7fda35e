package declared_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"http_loader/test/harness"
	"http_loader/test/rig"
	"http_loader/test/servers"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hosted returns the keys of an input for a real program.
func hosted(t *testing.T, url string, k keys) harness.Keys {
	all := harness.Keys{"name": "http_loader", "alias": "audit", "tag": "audit", "data_dir": t.TempDir()}
	for key, value := range k.With(keys{"url": url}) {
		if value != "" {
			all[key] = value
		}
	}
	return all
}

// command runs http-loader on one input, and returns the ids that it printed.
func command(t *testing.T, input harness.Keys, args ...string) (ids []string) {
	t.Helper()
	text, err := yaml.Marshal(object{"pipeline": object{"inputs": []harness.Keys{input}}})
	must(t, err)
	path := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(path, text, 0o600))
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(harness.Root(), "bin", "http-loader"), append(args, "-c", path)...)
	cmd.Env, cmd.Stderr = []string{}, &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("it ended with %v, and logged:\n%s", err, &log)
	}
	harness.WantNoInternalError(t, log.String())
	for line := range bytes.Lines(output) {
		var record struct{ ID string }
		must(t, json.Unmarshal(line, &record))
		ids = append(ids, record.ID)
	}
	return sorted(ids)
}

func received(r *harness.Receiver) (ids []string) {
	for _, record := range r.Records() {
		ids = append(ids, fmt.Sprint(record["id"]))
	}
	return sorted(ids)
}

func distinct(r *harness.Receiver) []string { return slices.Compact(received(r)) }

func wantSame(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %d ids, want these %d once each:\n got %v\nwant %v", len(got), len(want), got, want)
	}
}

// recent returns an api on the real clock, with an event for each of the last n minutes.
func recent(t *testing.T, n int) (a *api, url string) {
	a = &api{}
	for i := range n {
		a.add(fmt.Sprintf("e%04d", i), time.Since(rig.Epoch).Truncate(time.Second)-time.Duration(n-i)*time.Minute)
	}
	return a, harness.Serve(t, a.ServeHTTP) + "/events"
}

var jsonServerStyles = map[string]keys{
	"page":   {"pagination": "page", "page_param": "_page"},
	"offset": {"pagination": "offset", "offset_param": "_start"},
	"link":   {"pagination": "link"},
}

func TestJSONServer(t *testing.T) {
	t.Parallel()
	a := &api{}
	a.fill(95, time.Hour)
	db, err := json.Marshal(object{"events": a.events})
	must(t, err)
	server := servers.JSONServer(t, db)
	for name, style := range jsonServerStyles {
		source := func(t *testing.T) harness.Keys {
			url := server.URL + "/events" + map[string]string{"link": "?_page=1"}[name] // it sends links only for numbered pages
			return hosted(t, url, input(style, keys{"records": ".", "limit_param": "_limit", "limit": "10", "concurrency": "3", "pull_interval": "200ms"}))
		}
		t.Run(name+" in the command", func(t *testing.T) {
			in := source(t)
			wantSame(t, command(t, in, "run", "--once"), a.ids())
			wantSame(t, command(t, in, "run", "--once"), nil)
		})
		t.Run(name+" in the plugin", func(t *testing.T) {
			harness.Each(t, func(t *testing.T, h harness.Host) {
				receiver := harness.NewReceiver(t)
				p := h.Start(t, harness.Pipeline{Inputs: []harness.Keys{source(t)}, Outputs: []harness.Keys{receiver.Output("*")}})
				p.Await("every event", func() bool { return len(distinct(receiver)) == len(a.events) })
				p.Stop()
				wantSame(t, received(receiver), a.ids())
			})
		})
	}
}

func TestThePluginThroughStopReloadAndKill(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		const events = 900
		a, url := recent(t, events)
		receiver := harness.NewReceiver(t)
		pipeline := harness.Pipeline{Outputs: []harness.Keys{receiver.Output("*")}, Inputs: []harness.Keys{hosted(t, url,
			input(byCursor, closed, children, keys{"limit": "7", "window": "30m", "concurrency": "4", "rate_limit": "60", "pull_interval": "1s"}),
		)}}
		p := h.Start(t, pipeline)
		awaitMore := func() {
			enough := min(events, len(distinct(receiver))+50)
			p.Await("more events", func() bool { return len(distinct(receiver)) >= enough })
		}
		awaitMore()
		p.Reload()
		awaitMore()
		p.Stop()
		saved := received(receiver)
		wantSame(t, saved, distinct(receiver))

		p = h.Start(t, pipeline)
		awaitMore()
		p.Kill()
		atKill := len(distinct(receiver))
		a.add("new", time.Since(rig.Epoch))
		p = h.Start(t, pipeline)
		p.Await("every event", func() bool { return len(distinct(receiver)) > events })
		p.Stop()
		wantSame(t, distinct(receiver), a.ids())
		all := received(receiver)
		t.Logf("measured: stopped at %d events, killed at %d, %d repeats", len(saved), atKill, len(all)-events-1)
		wantSame(t, slices.DeleteFunc(all, func(id string) bool { return !slices.Contains(saved, id) }), saved)
	})
}

func TestTheCommandReadsAPastRangeBesideALiveInput(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		a, url := recent(t, 60)
		in, receiver := hosted(t, url, input(byCursor, closed, keys{"limit": "100", "pull_interval": "1h"})), harness.NewReceiver(t)
		p := h.Start(t, harness.Pipeline{Inputs: []harness.Keys{in}, Outputs: []harness.Keys{receiver.Output("*")}})
		state := func() []byte {
			content, _ := os.ReadFile(filepath.Join(fmt.Sprint(in["data_dir"]), "audit.http_loader.db")) // none at first
			return content
		}
		// The one page is saved once, and then nothing is until the next poll.
		p.Await("the saved position", func() bool { return bytes.Contains(state(), []byte(`"index":1`)) })
		var before []byte
		p.Await("the end of that save", func() bool {
			last := before
			before = state()
			return bytes.Equal(last, before)
		})
		from, to := a.events[10].At.Format(time.RFC3339), a.events[19].At.Format(time.RFC3339)
		wantSame(t, command(t, in, "run", "--from", from, "--to", to), a.ids()[10:20])
		if !bytes.Equal(state(), before) {
			t.Error("the live input's state has changed")
		}
		p.Stop()
		wantSame(t, received(receiver), a.ids())
	})
}

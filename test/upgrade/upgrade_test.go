// Package upgrade tests that the command goes on from the state that the release b47eb91 wrote, in every store.
//
// Each file in testdata is what that release's "http-loader state export" printed after it had polled a source.
// Never make one again with a later build. To add one, add its source, build the release, and run
//
//	go test ./test/upgrade -release /path/to/its/bin/http-loader
//
// With that flag the release itself fills each store, and a fixture that is missing is written.
package upgrade

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

var release = flag.String("release", "", "the command of the release, to run in place of importing the fixtures")

// The API has so many events before the upgrade, and after it.
const (
	eventsBefore = 14
	eventsAfter  = 23
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStateOfTheReleaseResumes(t *testing.T) {
	for store, start := range map[string]func(*testing.T) keys{
		"file":     func(*testing.T) keys { return nil },
		"redis":    func(t *testing.T) keys { return keys{"state_url": servers.Redis(t).URL} },
		"postgres": func(t *testing.T) keys { return keys{"state_url": servers.Postgres(t).URL} },
	} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			storeKeys := start(t)
			for name, s := range sources {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					m := &machine{T: t, name: name, source: s, store: storeKeys, dir: t.TempDir()}
					m.resume()
				})
			}
		})
	}
}

// A machine runs one source, before and after the upgrade.
type machine struct {
	*testing.T
	name   string
	source source
	store  keys
	dir    string
}

func (m *machine) resume() {
	fixture, err := filepath.Abs(filepath.Join("testdata", m.name+".jsonl"))
	must(m.T, err)
	if *release != "" {
		m.runRelease(fixture)
	}

	api := &api{events: eventsAfter, refreshToken: "rotated"}
	m.configure(api)
	m.write("app.log", logLines(1, 20))
	m.write("new.log", logLines(21, eventsAfter))
	command := filepath.Join(harness.Root(), "bin", "http-loader")
	if *release == "" {
		_, err := m.run(command, "state", "import", "--file", fixture)
		must(m.T, err)
	}
	delivered, err := m.poll(command)
	must(m.T, err)
	m.wantEvents(delivered, m.source.delivered+1, eventsAfter)
	if requests := api.received(); m.source.resumesWith != "" && !strings.HasPrefix(requests[0], m.source.resumesWith) {
		m.Errorf("the requests are %q, want %s first", requests, m.source.resumesWith)
	}
}

func (m *machine) runRelease(fixture string) {
	m.configure(&api{events: eventsBefore, failFrom: m.source.failFrom, refreshToken: "from-the-config"})
	m.write("app.log", logLines(1, eventsBefore))
	delivered, err := m.poll(*release)
	if failed := err != nil; failed != (m.source.failFrom > 0) {
		m.Fatalf("the release ended with %v", err)
	}
	m.wantEvents(delivered, 1, m.source.delivered)
	if _, err := os.Stat(fixture); errors.Is(err, fs.ErrNotExist) && m.store == nil && !m.Failed() {
		_, err := m.run(*release, "state", "export", "--file", fixture)
		must(m.T, err)
	}
}

// configure serves an API, and writes a config that reads it.
func (m *machine) configure(api *api) {
	input := keys{"name": "http_loader", "alias": m.name, "data_dir": "state"}
	maps.Copy(input, m.source.keys)
	maps.Copy(input, m.store)
	if input["url"] != "" {
		input["proxy"], input["max_retries"] = harness.Serve(m, api.ServeHTTP), "0"
	}
	if input["until_param"] != "" {
		// Windows end just after the API's last event, whatever the date is today.
		end := eventNumber(api.events).Time.Add(30 * time.Minute)
		input["delay"] = time.Since(end).Round(time.Second).String()
	}
	config, err := json.Marshal(map[string]any{"pipeline": map[string]any{"inputs": []keys{input}}})
	must(m.T, err)
	m.write("config.yaml", config)
	m.write("hooks.js", []byte(hooks))
}

func (m *machine) write(name string, content []byte) {
	must(m.T, os.WriteFile(filepath.Join(m.dir, name), content, 0o600))
}

func (m *machine) run(command string, args ...string) ([]byte, error) {
	var log bytes.Buffer
	cmd := exec.CommandContext(m.Context(), command, append(args, "-c", "config.yaml")...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, []string{"API_KEY=" + apiKey}, &log
	output, err := cmd.Output()
	m.Logf("%s %s:\n%s", command, args, &log)
	harness.WantNoInternalError(m, log.String())
	return output, err
}

// poll runs single polls until one fails or gives nothing, and returns the numbers of their events.
func (m *machine) poll(command string) (delivered []int, err error) {
	for len(delivered) <= eventsAfter {
		output, err := m.run(command, "run", "--once")
		for line := range bytes.Lines(output) {
			var e event
			must(m.T, json.Unmarshal(line, &e))
			delivered = append(delivered, e.N)
		}
		if err != nil || len(output) == 0 {
			return delivered, err
		}
	}
	return delivered, nil
}

func (m *machine) wantEvents(got []int, first, last int) {
	m.Helper()
	var want []int
	for n := first; n <= last; n++ {
		want = append(want, n)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		m.Errorf("the events are %v, want each from %d to %d once", got, first, last)
	}
}

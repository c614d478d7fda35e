// Package examples_test runs every config that is shipped against the demo API.
package examples_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/internal/cli/demo"
	"http_loader/internal/cli/flbconf"
	"http_loader/internal/config"
	"http_loader/test/harness"
	"http_loader/test/rig"
)

const backlog = 45

func TestMain(m *testing.M) { harness.Main(m) }

// eachConfig runs a test for every shipped config, side by side.
func eachConfig(t *testing.T, test func(t *testing.T, path string)) {
	t.Parallel()
	paths := []string{filepath.Join(harness.Root(), "fluent-bit.conf")}
	for _, pattern := range []string{"*.yaml", "*.conf"} {
		found, err := filepath.Glob(filepath.Join(harness.Root(), "examples", pattern))
		if err != nil || len(found) == 0 {
			t.Fatalf("examples/%s gives %v, %v", pattern, found, err)
		}
		paths = append(paths, found...)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

var eventID = regexp.MustCompile(`evt-[0-9]{6}`)

func idsIn(text string) []string { return eventID.FindAllString(text, -1) }

// wantEachOnce checks that a text holds the first events, at least so many, with no gap and no repeat.
func wantEachOnce(t *testing.T, text string, atLeast int) {
	t.Helper()
	ids := slices.Sorted(slices.Values(idsIn(text)))
	for n, id := range ids {
		if id != demo.ID(n) {
			t.Fatalf("%s stands where %s should, among %d events", id, demo.ID(n), len(ids))
		}
	}
	if len(ids) < atLeast {
		t.Fatalf("%d events arrived, want %d", len(ids), atLeast)
	}
}

// inputKeys returns the keys of a config's one http_loader input.
func inputKeys(r *rig.Rig, path string) rig.Keys {
	file, err := flbconf.Read(path)
	r.Must(err)
	keys := rig.Keys{}
	for _, input := range file.Inputs {
		if input.Get("name") == config.PluginName {
			for _, p := range input.Properties {
				keys[p.Key] = strings.TrimSpace(keys[p.Key] + "\n" + p.Value)
			}
		}
	}
	return keys
}

// flaky fails every fifth request.
func flaky(next http.Handler) http.HandlerFunc {
	var requests atomic.Int64
	return func(w http.ResponseWriter, req *http.Request) {
		if requests.Add(1)%5 == 3 {
			http.Error(w, "try later", http.StatusBadGateway)
			return
		}
		next.ServeHTTP(w, req)
	}
}

func TestThroughFailuresRestartsAndALongStop(t *testing.T) {
	const every = 97 * time.Second
	eachConfig(t, func(t *testing.T, path string) {
		rig.Run(t, func(r *rig.Rig) {
			keys, options := inputKeys(r, path), demo.Options{Backlog: backlog, Every: every}
			if keys["stop"] != "" {
				options.Every = 0 // it reads a list once
			}
			r.Serve("127.0.0.1", flaky(demo.New(options)))
			s := r.Start(keys)
			// The stops come in the middle of paging, and between polls.
			for _, running := range []time.Duration{50 * time.Millisecond, 3 * time.Minute, 1500 * time.Millisecond} {
				r.Sleep(running)
				s.Stop()
				r.Sleep(5*time.Hour + 17*time.Minute)
				s.Start()
			}
			want := backlog
			if options.Every > 0 {
				want += int(time.Since(rig.Epoch) / every)
			}
			r.Sleep(10 * time.Minute)
			wantEachOnce(r.T, strings.Join(s.Sink.Lines(), "\n"), want)
			r.Equal(r.Logs("status 4"), []string{})
		})
	})
}

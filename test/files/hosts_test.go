package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/internal/cli/flbconf"
	"http_loader/test/harness"
	"http_loader/test/rig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestInFluentBit(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		const batch = 3000
		root, receiver, count := t.TempDir(), harness.NewReceiver(t), 0
		next := func() (text string) {
			var lines strings.Builder
			for range batch {
				fmt.Fprintf(&lines, `{"n":%d,"padding":"%0500d"}`+"\n", 1<<60+count, 0)
				count++
			}
			return lines.String()
		}
		write := func(name, text string) { must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)) }
		pipeline := harness.Pipeline{
			Inputs: []harness.Keys{{
				"name": "http_loader", "path": root + "/*.{log,gz}", "pull_interval": "100ms", "source_tag": "app", "data_dir": t.TempDir(),
			}},
			Outputs: []harness.Keys{receiver.Output("*")},
		}
		run := func() *harness.Process {
			p := h.Start(t, pipeline)
			p.Await("every line", func() bool { return len(receiver.Records()) >= count })
			return p
		}

		first := next()
		write("app.log", first)
		run().Stop()
		write("app.log.1.gz", gzipped(first+next()))
		write("app.log", next())
		p := run()
		p.Reload()
		write("other.log", next())
		p.Await("a new file", func() bool { return len(receiver.Records()) >= count })
		p.Stop()

		var got []int64
		for _, record := range receiver.Records() {
			if n, _ := record["n"].(int64); record["source"] == "app" {
				got = append(got, n-1<<60)
			}
		}
		if slices.Sort(got); len(got) != count || len(slices.Compact(got)) != count || got[count-1] != int64(count-1) {
			t.Errorf("got %d good records of %d, want %d", len(got), len(receiver.Records()), count)
		}
	})
}

func TestExamples(t *testing.T) {
	t.Chdir(filepath.Join(harness.Root(), "examples", "files"))
	for name, c := range map[string]struct{ field, want string }{
		"logs.yaml":    {"message", "payment failed\n    at shop.Checkout.pay(Checkout.java:41)|retried|started"},
		"exports.yaml": {"id", "e1|e2|e3"},
	} {
		rig.Run(t, func(r *rig.Rig) {
			config, err := flbconf.Read(name)
			r.Must(err)
			keys := rig.Keys{}
			for _, p := range config.Inputs[0].Properties {
				keys[p.Key] = p.Value
			}
			s := r.Start(keys)
			r.Sleep(time.Minute)
			r.Equal(strings.Join(slices.Sorted(slices.Values(s.Sink.Field(c.field))), "|"), c.want)
			r.Equal(r.Logs("WARN"), []string{})
		})
	}
}

package files

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
	"http_loader/template"
)

func must(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func follow(b testing.TB, dir string, name decode.Format, parser format.Parser) *Follower {
	all, err := template.CompileQuery(".")
	must(b, err)
	f := New(Options{
		Paths: []string{dir + "/*"}, Log: slog.New(slog.DiscardHandler), Lost: func(what string) { b.Error(what) },
		Letters: &deadletter.Queue{},
		Reader: &decode.Reader{
			Settings: format.Settings{Lines: format.Lines{Parse: parser}},
			Format:   name, MaxSize: 1 << 30, Events: decode.Records(all), Encoding: decode.MsgPack,
		},
	})
	_, err = f.Restore(nil)
	must(b, err)
	return f
}

func poll(b testing.TB, f *Follower) (events int) {
	for {
		step, err := f.Step(b.Context())
		must(b, err)
		events += step.Records.Len()
		if step.Records.Close(); step.PollDone {
			return events
		}
	}
}

func BenchmarkFile(b *testing.B) {
	nginx, err := Grok("nginx")
	must(b, err)
	member := `"id":"00001f3a-9c2d41e7b05a6683","n":1152921504606846976,"actor":{"name":"Zoë","roles":["member"],"mfa":true},"score":0.25`
	for _, c := range []struct {
		name, line string
		format     decode.Format
		parser     format.Parser
	}{
		{"ndjson", `{"list":[` + strings.Repeat("{"+member+"},", 8) + "{}]," + member + "}", decode.NDJSON, nil},
		{"text", accessLine, decode.Text, nil},
		{"syslog", "Jan  3 08:05:09 web sshd[42]: Accepted publickey for ann from 192.0.2.7 port 51234", decode.Text, Syslog(time.UTC)},
		{"grok", accessLine, decode.Text, nginx},
	} {
		for _, events := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, events), func(b *testing.B) {
				dir := b.TempDir()
				must(b, os.WriteFile(filepath.Join(dir, "a.log"), []byte(strings.Repeat(c.line+"\n", events)), 0o600))
				for b.Loop() {
					if got := poll(b, follow(b, dir, c.format, c.parser)); got != events {
						b.Fatalf("got %d events", got)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
			})
		}
	}
}

func BenchmarkIdlePoll(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir := b.TempDir()
			for n := range count {
				must(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(n)), fmt.Appendf(nil, "%d started and went on\n", n), 0o600))
			}
			f := follow(b, dir, decode.Text, nil)
			poll(b, f)
			for b.Loop() {
				poll(b, f)
			}
		})
	}
}

// FuzzHoles checks that a text is read to its end wherever it has NULs, also when a poll comes before its end.
func FuzzHoles(f *testing.F) {
	f.Add("one\ntw", uint8(5), "three\n")
	f.Add("\x00\r", uint8(1), "\x00\x00a")
	f.Fuzz(func(t *testing.T, before string, nuls uint8, after string) {
		text := strings.Repeat("a line of text\n", 40) + before + strings.Repeat("\x00", int(nuls)) + after + "\nend\n"
		dir := t.TempDir()
		follower := follow(t, dir, decode.Text, nil)
		defer follower.Close()
		for _, length := range []int{len(text) - len(after), len(text)} {
			must(t, os.WriteFile(filepath.Join(dir, "a.log"), []byte(text[:length]), 0o600))
			poll(t, follower)
		}
		for _, e := range follower.registry.live {
			if e.mark.offset != int64(len(text)) || e.mark.sum != (sum{}).add([]byte(text)) {
				t.Errorf("read %d of %d bytes", e.mark.offset, len(text))
			}
		}
	})
}

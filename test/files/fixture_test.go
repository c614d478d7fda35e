// Package files_test tests sources that read local files.
package files_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"

	"http_loader/test/harness"
	"http_loader/test/rig"
)

func TestMain(m *testing.M) { harness.Main(m) }

// interval is the default of pull_interval.
const interval = 10 * time.Second

// A dir is a directory of files, and a source that reads it.
type dir struct {
	*rig.Rig
	*rig.Source
	root    string
	checked int // records that want has seen
}

// inDir runs a test with a source that has not been started. Its path is relative to the directory.
func inDir(t *testing.T, keys rig.Keys, test func(d *dir)) {
	t.Helper()
	rig.Run(t, func(r *rig.Rig) {
		d := &dir{Rig: r, root: r.TempDir()}
		d.Source = r.Source(keys.With(rig.Keys{"path": d.path(keys["path"])}))
		test(d)
	})
}

func (d *dir) path(name string) string { return filepath.Join(d.root, name) }

func (d *dir) start() { d.Source.Start() }

// startWithOnePiece returns while the first piece of a file is on its way, and the next is not read.
// That is how a source goes on after its records were lost.
func (d *dir) startWithOnePiece() {
	d.Sink.Lose()
	d.start()
	d.Sleep(10 * time.Second) // so that the last failure is recent, and writes go one at a time
	d.Sink.Heal()
	d.Sink.Delay(time.Second)
	lost := d.Sink.Offered()
	for d.Sink.Offered() == lost {
		d.Sleep(100 * time.Millisecond)
	}
}

// poll lets one poll happen, and its position be saved.
func (d *dir) poll() { d.Sleep(interval + time.Second) }

func (d *dir) put(name, text string, flag int) {
	d.Helper()
	d.Must(os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	file, err := os.OpenFile(d.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o600)
	d.Must(err)
	_, err = file.WriteString(text)
	d.Must(err)
	d.Must(file.Close())
	// Polls follow each other within one tick of the clock by which the kernel dates files.
	var now unix.Timespec
	d.Must(unix.ClockGettime(unix.CLOCK_REALTIME, &now))
	d.Must(unix.UtimesNano(d.path(name), []unix.Timespec{now, now}))
}

func (d *dir) write(name, text string) { d.put(name, text, os.O_TRUNC) }

func (d *dir) add(name, text string) { d.put(name, text, os.O_APPEND) }

func (d *dir) read(name string) string {
	text, err := os.ReadFile(d.path(name))
	d.Must(err)
	return string(text)
}

func (d *dir) rename(from, to string) { d.Must(os.Rename(d.path(from), d.path(to))) }

func (d *dir) remove(name string) { d.Must(os.Remove(d.path(name))) }

// compress does as the gzip command does.
func (d *dir) compress(from, to string) {
	info, err := os.Stat(d.path(from))
	d.Must(err)
	d.write(to, gzipped(d.read(from)))
	d.Must(os.Chtimes(d.path(to), info.ModTime(), info.ModTime()))
	d.remove(from)
}

// want checks the records that have been delivered since it was last called.
func (d *dir) want(records ...string) {
	d.Helper()
	all := d.Sink.Lines()
	if got := all[d.checked:]; !slices.Equal(got, records) {
		d.Errorf("\n got %d: %.600s\nwant %d: %.600s", len(got), fmt.Sprint(got), len(records), fmt.Sprint(records))
	}
	d.checked = len(all)
}

// wantText is want for the records of lines of text.
func (d *dir) wantText(text string) {
	d.Helper()
	var records []string
	for line := range strings.Lines(text) {
		records = append(records, fmt.Sprintf(`{"log":%q}`, strings.TrimSuffix(line, "\n")))
	}
	d.want(records...)
}

// A log writes numbered lines of one length.
type log struct{ padding, count int }

func (l *log) next(count int) string {
	var text strings.Builder
	for range count {
		l.count++
		fmt.Fprintf(&text, "line %07d%s\n", l.count, strings.Repeat(".", l.padding))
	}
	return text.String()
}

// eachSize runs a test with lines that keep a file short, and with lines of which two make it long.
func eachSize(t *testing.T, keys rig.Keys, test func(d *dir, l *log)) {
	t.Helper()
	for name, padding := range map[string]int{"short": 0, "long": 3000} {
		t.Run(name, func(t *testing.T) { inDir(t, keys, func(d *dir) { test(d, &log{padding: padding}) }) })
	}
}

func gzipped(text string) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a Builder takes any write
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) // the option is valid
	return string(w.EncodeAll([]byte(text), nil))
}

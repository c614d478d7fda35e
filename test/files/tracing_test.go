package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

// eachState runs a test with a source that is running, and with one that is stopped, during a change.
func eachState(t *testing.T, keys rig.Keys, test func(d *dir, l *log, during func(change func()))) {
	t.Helper()
	t.Run("running", func(t *testing.T) {
		eachSize(t, keys, func(d *dir, l *log) { test(d, l, func(change func()) { change(); d.poll() }) })
	})
	t.Run("stopped", func(t *testing.T) {
		eachSize(t, keys, func(d *dir, l *log) {
			test(d, l, func(change func()) { d.Stop(); change(); d.start(); d.poll() })
		})
	})
}

// roll rotates app.log as a logging library does: a copy that it compresses has the time at which that was done.
func (d *dir) roll(to string) {
	d.Must(os.MkdirAll(filepath.Dir(d.path(to)), 0o700))
	if strings.HasSuffix(to, ".gz") {
		d.write(to, gzipped(d.read("app.log")))
		d.remove("app.log")
	} else {
		d.rename("app.log", to)
	}
	d.write("app.log", "")
}

// copyTruncate rotates app.log and keeps its inode.
func (d *dir) copyTruncate(to string) {
	text := d.read("app.log")
	if strings.HasSuffix(to, ".gz") {
		text = gzipped(text)
	}
	d.write(to, text)
	d.write("app.log", "")
}

func (d *dir) gaps() int { return len(d.Logs("possible gap")) }

func TestRotationsToAnyName(t *testing.T) {
	for _, scheme := range []string{"app-2027-01-02-%d.log.gz", "app.%d.log", "archive/2027-0%[1]d/app-%[1]d.log.gz", "old/%df3a.bak"} {
		for way, rotate := range map[string]func(*dir, string){"moved": (*dir).roll, "copied": (*dir).copyTruncate} {
			t.Run(way+" to "+scheme, func(t *testing.T) {
				eachState(t, rig.Keys{"path": "app.log"}, func(d *dir, l *log, during func(func())) {
					d.write(fmt.Sprintf(scheme, 0), "from before the source began\n")
					written, count := l.next(2), 0
					d.write("app.log", written)
					d.start()
					for _, rotations := range []int{1, 3, 1} {
						during(func() {
							for range rotations {
								text := l.next(2)
								d.add("app.log", text)
								count++
								rotate(d, fmt.Sprintf(scheme, count))
								written += text
							}
							text := l.next(2)
							d.add("app.log", text)
							d.add("app-audit.log", "another log\n")
							written += text
						})
					}
					d.Sleep(2 * time.Minute)
					d.wantText(written)
					d.Equal(d.Logs("ERROR"), []string{})
				})
			})
		}
	}
}

func TestALogThatWasEmptyAtTheLastPoll(t *testing.T) {
	for way, rotate := range map[string]func(*dir, string){"moved": (*dir).roll, "copied": (*dir).copyTruncate} {
		t.Run(way, func(t *testing.T) {
			eachState(t, rig.Keys{"path": "*.log"}, func(d *dir, l *log, during func(func())) {
				first, second := l.next(3), l.next(1)
				d.write("app.log", "")
				d.start()
				during(func() {
					tick()
					d.add("app.log", first)
					rotate(d, "app-2027-01-02-1.log.gz")
					d.add("app.log", second)
				})
				d.Sleep(time.Minute)
				d.wantText(first + second)
				d.Equal(d.Logs("ERROR"), []string{})
			})
		})
	}
}

func TestALogThatGoesOutOfReach(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(d *dir)
		// isKept says that a running source still has the file open.
		isKept bool
	}{
		"moved away": {func(d *dir) { d.Must(os.Rename(d.path("app.log"), filepath.Join(d.TempDir(), "a"))) }, true},
		"removed":    {func(d *dir) { d.remove("app.log") }, true},
		"zipped": {func(d *dir) {
			d.write("app-20270102.log.zip", zipped("app.log", d.read("app.log")))
			d.remove("app.log")
		}, true},
		"excluded":  {func(d *dir) { d.rename("app.log", "app.tmp") }, true},
		"truncated": {func(d *dir) { d.write("app.log", "") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			eachState(t, rig.Keys{"path": "*.log", "exclude": "*.tmp"}, func(d *dir, l *log, during func(func())) {
				first, tail, after := l.next(2), l.next(2), l.next(2)
				d.write("app.log", first)
				d.start()
				var stopped bool
				during(func() {
					stopped = d.Ended()
					d.add("app.log", tail)
					c.leave(d)
					d.add("app.log", after)
				})
				d.Sleep(5 * time.Minute)
				if c.isKept && !stopped {
					d.wantText(first + tail + after)
					d.Equal(d.gaps(), 0)
				} else {
					d.wantText(first + after)
					d.Equal(d.gaps(), 1)
				}
			})
		})
	}
}

func TestARemovedLogIsNotKeptOpen(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("app.log", "one\n")
		d.start()
		d.add("app.log", "two\n")
		d.remove("app.log")
		d.poll()
		d.poll()
		d.wantText("one\ntwo")
		open, err := filepath.Glob("/proc/self/fd/*")
		d.Must(err)
		d.Equal(slices.ContainsFunc(open, func(fd string) bool {
			name, _ := os.Readlink(fd) // that of the listing is closed
			return strings.HasPrefix(name, d.path("app.log"))
		}), false)
	})
}

func TestFilesThatAreClearedAwayLeaveNoGap(t *testing.T) {
	eachState(t, everything, func(d *dir, l *log, during func(func())) {
		for _, name := range []string{"dropped.txt", "app-20270101.log", "app.log.2", "app.log.1", "app.log"} {
			d.write(name, l.next(2))
		}
		d.start()
		d.add("app-20270101.log", l.next(1))
		d.Sleep(stillAfter + time.Minute)
		during(func() {
			d.remove("dropped.txt")
			d.remove("app-20270101.log")
			d.rename("app.log.1", "app.log.2")
			d.roll("app.log.1")
		})
		d.Sleep(time.Minute)
		d.Equal([]int{len(d.Sink.Lines()), d.gaps()}, []int{l.count, 0})
	})
}

// stillAfter is how long a log must be unchanged for its removal to be no gap.
const stillAfter = time.Hour

func TestTheOldestOfSeveralRotationsIsGone(t *testing.T) {
	eachState(t, rig.Keys{"path": "app.log"}, func(d *dir, l *log, during func(func())) {
		first, tail, second := l.next(2), l.next(1), l.next(2)
		d.write("app.log", first)
		d.start()
		var stopped bool
		during(func() {
			stopped = d.Ended()
			d.add("app.log", tail)
			d.roll("app-1.log.gz")
			d.add("app.log", second)
			d.roll("app-2.log.gz")
			d.remove("app-1.log.gz")
		})
		d.Sleep(time.Minute)
		if stopped {
			tail = ""
		}
		d.wantText(first + tail + second)
		d.Equal(d.gaps() == 1, stopped)
	})
}

func TestARotationThatNothingIdentifiesIsReported(t *testing.T) {
	inDir(t, rig.Keys{"path": "app.log"}, func(d *dir) {
		d.write("app.log", "one\n")
		d.start()
		d.roll("app-monday.log")
		d.add("app.log", "two\n")
		d.roll("app-tuesday.log")
		d.Sleep(time.Minute)
		d.wantText("one")
		d.WantLog("ERROR", "possible gap", "app-tuesday.log")
	})
}

func TestTheRotationsOfAnotherLogAreNotRead(t *testing.T) {
	eachState(t, rig.Keys{"path": "worker-1.log"}, func(d *dir, l *log, during func(func())) {
		first, tail := "started\n", l.next(2)
		d.write("worker-1.log", first)
		d.write("worker-2.log", first)
		d.start()
		during(func() {
			for name, text := range map[string]string{"worker-1": tail, "worker-2": "of another\n"} {
				d.write(name+"-20270102.log.gz", gzipped(first+text))
				d.remove(name + ".log")
				d.write(name+".log", "")
			}
		})
		d.Sleep(time.Minute)
		d.wantText(first + tail)
		d.Equal(d.Logs("ERROR"), []string{})
	})
}

func TestRotationsAfterTheClockIsPutBack(t *testing.T) {
	for _, scheme := range []string{"app.log.%d.gz", "app-%d.log.gz"} {
		eachState(t, rig.Keys{"path": "app.log"}, func(d *dir, l *log, during func(func())) {
			written := l.next(2)
			d.write("app.log", written)
			info, err := os.Stat(d.path("app.log"))
			d.Must(err)
			d.Must(os.Chtimes(d.path("app.log"), time.Time{}, info.ModTime().Add(25*time.Hour)))
			d.start()
			during(func() {
				tick()
				for n := range 3 {
					text := l.next(2)
					d.add("app.log", text)
					d.roll(fmt.Sprintf(scheme, n))
					written += text
				}
			})
			d.Sleep(time.Minute)
			d.wantText(written)
			d.Equal(d.Logs("ERROR"), []string{})
		})
	}
}

func TestHalfALineWaitsWhenOurClockIsAhead(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("app.log", "one\n")
		d.start()
		for _, text := range []string{"tw", "o\n"} {
			d.add("app.log", text)
			d.Must(os.Chtimes(d.path("app.log"), time.Time{}, time.Now().Add(-25*time.Hour)))
			d.poll()
		}
		d.wantText("one\ntwo")
	})
}

func TestEditedKeysLoseAndRepeatNothing(t *testing.T) {
	inDir(t, rig.Keys{"path": "a.log", "alias": "logs", "format": "text"}, func(d *dir) {
		d.write("a.log", "{\"n\":1}\n")
		d.write("b.log", "{\"n\":2}\n")
		d.start()
		d.want(`{"log":"{\"n\":1}"}`)
		for n, keys := range []rig.Keys{{"format": "auto", "path": d.path("*.log")}, {"exclude": "a.log"}, {"exclude": "c.log"}} {
			d.Stop()
			d.Keys = d.Keys.With(keys)
			d.add("a.log", fmt.Sprintf("{\"n\":%d}\n", n+3))
			d.start()
			d.poll()
		}
		d.want(`{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`)
		d.Equal(d.Logs("ERROR"), []string{})
	})
}

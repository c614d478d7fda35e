package files_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"http_loader/test/rig"
)

func TestGlobs(t *testing.T) {
	inDir(t, rig.Keys{"exclude": "*.tmp.log, old/**"}, func(d *dir) {
		d.Keys["path"] = d.path("**/*.{log,txt}") + ", " + d.path("my file") + "\n" + d.path("a.log")
		for _, name := range []string{"a.log", "b.txt", "c.csv", "my file", "x/y/d.log", "x/e.tmp.log", "x/old/f.log", "\xff/g.log"} {
			d.write(name, strings.ToValidUTF8(name, "?")+"\n")
		}
		d.Must(os.Symlink(d.root, d.path("x/loop")))
		d.Must(os.Symlink(d.path("a.log"), d.path("link.log")))
		d.Must(os.Symlink(d.path("nothing"), d.path("dangling.log")))
		d.Must(unix.Mkfifo(d.path("pipe.log"), 0o600))
		d.Must(os.Mkdir(d.path("dir.log"), 0o700))
		d.start()
		d.poll()
		d.Restart()
		d.wantText("a.log\nb.txt\nmy file\nx/y/d.log\n?/g.log\n")
		d.Equal(d.Logs("ERROR"), []string{})
	})
}

func TestNoMatchIsSaidOnce(t *testing.T) {
	inDir(t, rig.Keys{"path": "later/*.log"}, func(d *dir) {
		d.start()
		d.Sleep(time.Hour)
		d.Equal(len(d.Logs("no file matches")), 1)
		d.write("later/a.log", "a\n")
		d.poll()
		d.wantText("a")
	})
}

func TestBadFilesAreReportedOnceAndStopNoOthers(t *testing.T) {
	inDir(t, everything.With(rig.Keys{"max_response_size": "1M"}), func(d *dir) {
		packed := gzipped((&log{}).next(5000))
		bad := map[string][2]string{
			"cut.json":  {"[{\"a\":1},\n{", "cut off at line 2, column 2"},
			"cut.gz":    {packed[:len(packed)-3], "damaged or cut off"},
			"bomb.gz":   {gzipped(strings.Repeat("a\n", 1<<20)), "max_response_size"},
			"zeros.zst": {zstded(strings.Repeat("\x00", 2<<20)), "max_response_size"},
			"image":     {"\x89PNG\r\n\x1a\n\x00\x00\x00\r", "binary"},
		}
		for name, c := range bad {
			d.write(name, c[0])
		}
		d.Must(os.Symlink("self", d.path("self")))
		d.write("good.log", "good\n")
		d.start()
		d.Sleep(time.Hour)
		d.wantText("good")
		for name, c := range bad {
			d.WantLog("WARN", name, "dead-letter queue", c[1])
		}
		d.WantLog("ERROR", "self", "too many levels")
		d.Equal([]int{len(d.Logs("ERROR")), len(d.Logs("WARN")), len(d.Letters())}, []int{1, len(bad), len(bad)})
		d.add("cut.json", `"a":2}]`)
		d.poll()
		d.want(`{"a":1}`, `{"a":2}`)
		d.Stop()
		d.write("more.log", "more\n")
		d.WantError(d.RunOnce(), "5 of the files")
		d.wantText("more")
	})
}

func TestWhatMayNotBeReadIsReportedOnce(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("SKIPPED: root may read any file")
	}
	inDir(t, everything, func(d *dir) {
		d.write("a.log", "a\n")
		d.write("sub/b.log", "b\n")
		d.write("c.log", "c\n")
		chmod := func(mode os.FileMode) {
			d.Must(os.Chmod(d.path("a.log"), mode))
			d.Must(os.Chmod(d.path("sub"), mode))
		}
		chmod(0)
		d.start()
		d.Sleep(time.Hour)
		d.Equal(len(d.Logs("permission denied")), 2)
		d.wantLetters("a.log")
		chmod(0o700)
		d.poll()
		d.wantText("c\na\nb")
		d.wantLetters()
	})
}

func TestAFileThatGoesBeforeItIsReadIsReported(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("app.log", "one\ntw")
		d.start()
		d.Stop()
		d.remove("app.log")
		d.start()
		d.Sleep(time.Hour)
		d.Equal(len(d.Logs("app.log was removed or overwritten when only 1 lines")), 1)
	})
}

func TestRunOnce(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("app.log", "one\ntwo")
		d.Must(d.RunOnce())
		d.wantText("one")
		d.WantLog("INFO", "app.log", "waits")
		d.Must(os.Chtimes(d.path("app.log"), time.Time{}, time.Now().Add(-time.Hour)))
		d.Must(d.RunOnce())
		d.Must(d.RunOnce())
		d.wantText("two")
	})
}

func TestALargeFileIsSavedPieceByPiece(t *testing.T) {
	text := (&log{padding: 1000}).next(8000)
	lines := strings.SplitAfter(text, "\n")
	linesInPiece := strings.Count(text[:1<<20], "\n")
	for name, content := range map[string]string{"a.log": text, "a.log.gz": gzipped(text), "wide.log": utf16(text)} {
		inDir(t, everything, func(d *dir) {
			d.write(name, content)
			d.startWithOnePiece()
			// A piece takes several writes, and its last may be delivered with the start of the next piece.
			d.Until("its delivery", func() bool { return len(d.Sink.Lines()) >= linesInPiece })
			d.Sleep(500 * time.Millisecond)
			d.Crash()
			count := len(d.Sink.Lines())
			if count >= 2*linesInPiece {
				d.Fatalf("%s: %d lines came at once", name, count)
			}
			d.wantText(strings.Join(lines[:count], ""))
			d.start()
			d.poll()
			d.wantText(strings.Join(lines[linesInPiece:], ""))
		})
	}
}

func TestAnEventLargerThanAPiece(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		text := "a\n" + strings.Repeat("b", 5<<20) + "\nc\n"
		d.write("a.log", text)
		d.start()
		d.wantText(text)
	})
}

// opened returns a function that lists the files of a directory that were opened since it was last called.
func (d *dir) opened() func() []string {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	d.Must(err)
	d.Cleanup(func() { unix.Close(fd) })
	_, err = unix.InotifyAddWatch(fd, d.root, unix.IN_OPEN)
	d.Must(err)
	return func() (names []string) {
		events := make([]byte, 1<<20)
		n, _ := unix.Read(fd, events) // with none, it fails
		for events = events[:max(n, 0)]; len(events) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			if name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"); len(name) > 0 {
				names = append(names, string(name))
			}
			events = events[end:]
		}
		return slices.Compact(names)
	}
}

func TestTenThousandFiles(t *testing.T) {
	const files = 10_000
	inDir(t, everything, func(d *dir) {
		name := func(n int) string { return fmt.Sprintf("%05d.csv", n) }
		for n := range files {
			d.write(name(n), fmt.Sprintf("n,a column that all have\n%d,x\n", n))
		}
		d.start()
		d.poll()
		d.Equal(len(slices.Compact(slices.Sorted(slices.Values(d.Sink.Field("n"))))), files)
		d.checked = files
		if each := len(d.Saved())/files - len(d.root); each > 140 {
			d.Errorf("a file takes %d bytes of state", each)
		}

		opened := d.opened()
		d.Restart()
		state := d.StateFile()
		before, _ := os.ReadFile(state)
		d.poll()
		after, _ := os.ReadFile(state)
		d.Equal([]any{opened(), bytes.Equal(before, after)}, []any{[]string(nil), true})
		d.add(name(7), "more,x\n")
		d.poll()
		d.Equal(opened(), []string{name(7)})
		d.want(`{"n":"more","a column that all have":"x"}`)

		d.Must(os.RemoveAll(d.root))
		d.Keys["pull_interval"] = "10m"
		d.Restart()
		d.Sleep(2 * time.Hour)
		d.Equal(strings.Contains(d.Saved(), `"files":[]`), true)
	})
}

func TestStateIsBoundedAsLongFilesVanish(t *testing.T) {
	inDir(t, everything.With(rig.Keys{"pull_interval": "10m"}), func(d *dir) {
		l := log{padding: 5000}
		for n := range 1200 {
			d.write(fmt.Sprint(n), l.next(1))
		}
		d.start()
		d.Must(os.RemoveAll(d.root))
		d.Sleep(2 * time.Hour)
		d.Equal(strings.Count(d.Saved(), `"path"`), 1000)
	})
}

package files_test

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"http_loader/test/rig"
)

// queueBehindALargeFile returns when a poll has found all files, and has got no further than into the oldest.
func (d *dir) queueBehindALargeFile() {
	d.write("large.log", (&log{padding: 1000}).next(4000))
	d.Must(os.Chtimes(d.path("large.log"), time.Time{}, rig.Epoch.Add(-time.Hour)))
	d.startWithOnePiece()
}

// needBirthTimes skips a test on a file system that does not say when a file was made.
func (d *dir) needBirthTimes() {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, d.root, 0, unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 {
		d.Skip("SKIPPED: the file system has no birth times")
	}
}

// tick lets the clock by which the kernel dates files move on.
func tick() { _ = unix.Nanosleep(&unix.Timespec{Nsec: 20e6}, nil) } // a signal only shortens it

func TestAFileThatGoesWhileItWaitsItsTurn(t *testing.T) {
	for name, c := range map[string]struct {
		then func(d *dir)
		gaps int
	}{
		"removed while open":    {func(d *dir) { d.remove("b.log") }, 0},
		"removed during a stop": {func(d *dir) { d.Sleep(1500 * time.Millisecond); d.Stop(); d.remove("b.log"); d.start() }, 1},
		"its inode is another's": {func(d *dir) {
			d.needBirthTimes()
			d.Sleep(1500 * time.Millisecond)
			d.Stop()
			d.remove("b.log")
			tick()
			d.write("c.log", "another\n")
			d.start()
		}, 1},
		"renamed":    {func(d *dir) { d.rename("b.log", "c.log") }, 0},
		"compressed": {func(d *dir) { d.compress("b.log", "b.log.gz") }, 0},
	} {
		for kind, read := range map[string]string{"new": "", "grown": "one\n"} {
			t.Run(kind+" and "+name, func(t *testing.T) {
				inDir(t, everything, func(d *dir) {
					if read != "" {
						d.write("b.log", read)
						d.Must(d.RunOnce())
					}
					d.add("b.log", "two\n")
					d.queueBehindALargeFile()
					c.then(d)
					d.Sleep(time.Hour)
					lines := d.Sink.Field("log")
					d.Equal(lines[len(lines)-1] == "two", c.gaps == 0)
					d.Equal([]int{len(d.Logs("b.log was removed")), len(d.Logs("ERROR [http_loader.0] possible gap"))}, []int{c.gaps, c.gaps})
				})
			})
		}
	}
}

func TestAFileThatIsWrittenOverIsReportedOnceUnlessItGrows(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("a.log", "one\n")
		d.start()
		d.write("a.log", "two\nthree\n")
		d.poll()
		d.write("a.log", "four\n")
		d.Sleep(time.Minute)
		d.Equal(d.gaps(), 1)
		d.add("a.log", "five\n")
		d.poll()
		d.write("a.log", "six\n")
		d.poll()
		d.remove("a.log")
		d.Sleep(time.Hour)
		d.wantText("one\ntwo\nthree\nfour\nfive\nsix\n")
		d.Equal(d.gaps(), 2)
	})
}

func TestAFileWithoutEventsIsFollowedThroughARename(t *testing.T) {
	for name, c := range map[string]struct{ start, more, want string }{
		"app.log": {"", "one\n", `{"log":"one"}`},
		"app.csv": {"id,who\n", "1,al\n", `{"id":"1","who":"al"}`},
	} {
		inDir(t, rig.Keys{"path": name}, func(d *dir) {
			d.needBirthTimes()
			d.write(name, c.start)
			d.start()
			d.add(name, c.more)
			d.rename(name, "old-"+name)
			d.write(name, c.start)
			d.poll()
			d.want(c.want)
			d.Equal(d.Logs("ERROR"), []string{})
		})
	}
}

func TestAnotherFileWithTheInodeOfAnEmptyOneIsNotRead(t *testing.T) {
	inDir(t, rig.Keys{"path": "app.log"}, func(d *dir) {
		d.write("app.log", "")
		d.start()
		d.remove("app.log")
		tick()
		d.write("private", "not a log\n")
		d.Sleep(time.Minute)
		d.want()
	})
}

func TestTheStatusNamesTheFileBeingRead(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.queueBehindALargeFile()
		d.Equal(d.Poller.Status().Reading, d.path("large.log"))
		d.Sleep(time.Minute + interval/2)
		d.Equal(d.Poller.Status().Reading, "")
	})
}

package files_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

var everything = rig.Keys{"path": "**"}

func TestRotation(t *testing.T) {
	for name, rotate := range map[string]func(d *dir){
		"rename":         func(d *dir) { d.rename("app.log", "app.log.1") },
		"rename by date": func(d *dir) { d.rename("app.log", "app-2026-01-31.log") },
		"copytruncate":   func(d *dir) { d.write("app.log.1", d.read("app.log")); d.write("app.log", "") },
		"gzip":           func(d *dir) { d.compress("app.log", "app.log-20260131.gz") },
		"zstd":           func(d *dir) { d.write("app.log.1.zst", zstded(d.read("app.log"))); d.remove("app.log") },
	} {
		for _, path := range []string{"app*", "app.log"} {
			t.Run(name+" with "+path, func(t *testing.T) {
				eachSize(t, rig.Keys{"path": path}, func(d *dir, l *log) {
					first, unread, after := l.next(3), l.next(2), l.next(6)
					d.write("app.log", first)
					d.start()
					d.add("app.log", unread)
					rotate(d)
					d.add("app.log", after)
					d.poll()
					d.Restart()
					d.Sleep(3 * time.Hour)
					d.wantText(first + unread + after)
					d.Equal(d.Logs("ERROR"), []string{})
				})
			})
		}
	}
}

func TestAPollBetweenTheStepsOfARotation(t *testing.T) {
	eachSize(t, everything, func(d *dir, l *log) {
		first, second := l.next(4), l.next(2)
		d.write("app.log", first)
		d.start()
		d.add("app.log", second)
		d.write("app.log.1", first+second)
		d.poll()
		d.write("app.log", "")
		d.poll()
		packed := gzipped(first + second)
		d.write("app.log.1.gz", packed[:len(packed)-9])
		d.poll()
		d.write("app.log.1.gz", packed)
		d.poll()
		d.remove("app.log.1")
		d.Sleep(5 * time.Minute)
		d.wantText(first + second)
		d.Equal(d.Logs("ERROR"), []string{})
	})
}

func TestARotatedFileThatThePollAfterDoesNotSee(t *testing.T) {
	eachSize(t, rig.Keys{"path": "app.log"}, func(d *dir, l *log) {
		d.write("app.log.2", l.next(2)) // from before the source began
		first, unread, after := l.next(3), l.next(2), l.next(1)
		d.write("app.log", first)
		d.start()
		d.write("../being packed", first+unread)
		d.write("app.log", after)
		d.poll()
		d.compress("../being packed", "app.log.1.gz")
		d.poll()
		d.Sleep(time.Minute)
		d.wantText(first + after + unread)
		d.Equal(d.gaps(), 0)
	})
}

func TestAPathThatIsNarrowedLeavesTheOtherFiles(t *testing.T) {
	inDir(t, rig.Keys{"path": "*.log", "alias": "logs"}, func(d *dir) {
		d.write("a.log", "a\n")
		d.write("b.log", "b\n")
		d.start()
		d.Keys["path"] = d.path("a.log")
		d.Stop()
		d.add("b.log", "more\n")
		d.write("b.log.1", "rotated\n")
		d.start()
		d.poll()
		d.wantText("a\nb")
	})
}

func TestACopyThatIsShorterThanWhatWasRead(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		l := log{padding: 3000}
		first, second, third := l.next(4), l.next(2), l.next(1)
		d.write("app.log", first)
		d.start()
		d.write("app.log.1", first[:len(first)/2]) // still being made
		d.poll()
		d.write("app.log.1", first+second)
		d.add("app.log", second+third) // written between the copy and the truncation
		d.poll()
		d.write("app.log", "")
		d.Sleep(5 * time.Minute)
		d.wantText(first + second + third)
	})
}

func TestAWriterThatHasNotReopenedItsFile(t *testing.T) {
	eachSize(t, rig.Keys{"path": "app.log"}, func(d *dir, l *log) {
		first, late := l.next(3), l.next(3)
		d.write("app.log", first)
		d.start()
		d.rename("app.log", "app.log.1")
		d.write("app.log", "")
		d.poll()
		d.Restart()
		d.add("app.log.1", late)
		d.poll()
		d.wantText(first + late)
	})
}

func TestAWriterThatKeepsItsOffsetAfterTruncation(t *testing.T) {
	eachSize(t, everything, func(d *dir, l *log) {
		first, second := l.next(3), l.next(3)
		d.write("app.log", first)
		d.start()
		d.write("app.log", "")
		d.Must(os.Truncate(d.path("app.log"), int64(len(first))))
		d.add("app.log", second)
		d.poll()
		d.compress("app.log", "app.log.1.gz")
		d.poll()
		d.wantText(first + second)
	})
}

func TestAFileThatIsWrittenOver(t *testing.T) {
	eachSize(t, everything, func(d *dir, l *log) {
		d.start()
		for _, lines := range []int{4, 4, 9, 2} {
			text := l.next(lines)
			d.write("app.log", text)
			d.poll()
			d.poll()
			d.wantText(text)
		}
	})
}

func TestAChangeInTheMiddleOfALargeFileOfTheSameSize(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		text := (&log{padding: 1000}).next(1500)
		d.write("export", text)
		d.start()
		changed := strings.Replace(text, "line 0000700", "LINE 0000700", 1)
		d.write("export", changed)
		d.poll()
		d.wantText(text + changed)
	})
}

func TestTheSameFewLinesAreNewAfterATruncation(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.start()
		for _, text := range []string{"backup done\n", "", "backup done\n"} {
			d.write("app.log", text)
			d.poll()
			d.wantText(text)
		}
	})
}

func TestFilesThatStartAlike(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		banner := strings.Repeat("#", 70_000) + "\n"
		d.write("a.log", banner+"a\n")
		d.write("c.log", "started\n")
		d.write("e.csv", "id,who\n")
		d.start()
		d.wantText(banner + "a\nstarted\n")
		d.write("b.log", banner+"b\n")
		d.write("d.log", "started\nd\n")
		d.Sleep(time.Minute)
		d.wantText(banner + "b\nstarted\nd\n")
		d.write("f.csv", "id,who\n1,f\n")
		d.add("e.csv", "1,e\n")
		d.add("c.log", "c\n")
		d.poll()
		d.want(`{"id":"1","who":"f"}`, `{"id":"1","who":"e"}`, `{"log":"c"}`)
	})
}

func TestAFileThatMovesOrIsAwayForAWhile(t *testing.T) {
	eachSize(t, rig.Keys{"path": "in/**"}, func(d *dir, l *log) {
		first, second := l.next(3), l.next(1)
		d.write("in/a/x", first)
		d.start()
		d.rename("in", "away")
		d.Sleep(10 * time.Minute)
		d.rename("away", "in")
		d.poll()
		d.write("in/b/y", first+second)
		d.remove("in/a/x")
		d.poll()
		d.wantText(first + second)
	})
}

func TestTruncationWhileAPieceWaitsForTheSink(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		l := log{padding: 1000}
		first, second := l.next(4000), l.next(4500)
		d.write("app.log", first)
		d.startWithOnePiece()
		d.write("app.log.1", first)
		d.write("app.log", second)
		d.Sleep(time.Minute)
		d.wantText(first + second)
	})
}

// A history is seeded writes, rotations, polls and stops. Only a crash may repeat a line.
func TestHistories(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			inDir(t, rig.Keys{"path": []string{"app.log", "app*"}[seed%2]}, func(d *dir) {
				l, crashes := &log{padding: []int{0, 300, 3000}[seed%3]}, seed%5 == 0
				written := l.next(1)
				d.write("app.log", written)
				d.start()
				d.poll()
				scheme := []string{"app.log.%d", "app-2027-01-02-%d.log"}[seed/2%2]
				for range 40 {
					written += d.happen(random, l, scheme, crashes)
				}
				d.Sleep(5 * time.Minute)
				got := slices.Sorted(slices.Values(d.Sink.Field("log")))
				if crashes {
					got = slices.Compact(got)
				}
				if want := strings.Split(strings.TrimSpace(written), "\n"); !slices.Equal(got, want) {
					d.Errorf("got %d lines, want %d: %.12q", len(got), len(want), got)
				}
				d.Equal(d.Logs("ERROR"), []string{})
			})
		})
	}
}

// happen makes one thing happen, and returns what it wrote.
func (d *dir) happen(random *rand.Rand, l *log, scheme string, crashes bool) (written string) {
	entries, err := os.ReadDir(d.root)
	d.Must(err)
	rotated := fmt.Sprintf(scheme, len(entries))
	switch random.IntN(11) {
	case 10:
		d.roll(rotated + ".gz")
	case 0:
		d.rename("app.log", rotated)
		d.write("app.log", "")
	case 1:
		d.write(rotated, d.read("app.log"))
		d.write("app.log", "")
	case 2:
		if name := entries[random.IntN(len(entries))].Name(); name != "app.log" && !strings.HasSuffix(name, ".gz") {
			d.compress(name, name+".gz")
		}
	case 3:
		if crashes {
			d.Crash()
		}
		d.Stop()
		d.start()
	case 4, 5:
		d.poll()
	default:
		written = l.next(1 + random.IntN(4))
		half := random.IntN(len(written))
		if d.add("app.log", written[:half]); random.IntN(3) == 0 {
			d.poll()
		}
		d.add("app.log", written[half:])
	}
	return written
}

func TestLogrotate(t *testing.T) {
	program, err := exec.LookPath("logrotate")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/logrotate"); err != nil {
			t.Skip("SKIPPED: logrotate is not installed")
		}
	}
	for _, directives := range []string{
		"create", "nocreate compress", "create compress delaycompress", "copytruncate", "copytruncate compress",
		"copytruncate compress delaycompress",
	} {
		for _, path := range []string{"app.log", "app.log*"} {
			t.Run(directives+" with "+path, func(t *testing.T) {
				eachSize(t, rig.Keys{"path": path}, func(d *dir, l *log) {
					d.write("rules", fmt.Sprintf("%q {\nrotate 3\n%s\n}\n", d.path("app.log"), strings.ReplaceAll(directives, " ", "\n")))
					written := ""
					write := func(lines int) {
						text := l.next(lines)
						d.add("app.log", text)
						written += text
					}
					write(2)
					d.start()
					for round := range 7 {
						write(2)
						if output, err := exec.Command(program, "--force", "--state", d.path("state"), d.path("rules")).CombinedOutput(); err != nil {
							d.Fatalf("logrotate: %v\n%s", err, output)
						}
						if write(round % 2 * 3); round != 3 { // so two rotations fall between two polls
							d.poll()
						}
					}
					d.Sleep(5 * time.Minute)
					d.wantText(written)
					d.Equal(d.Logs("ERROR"), []string{})
				})
			})
		}
	}
}

package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/test/rig"
)

const cutOff = `[{"a":1},`

// wantLetters checks which files the dead-letter queue lists.
func (d *dir) wantLetters(names ...string) {
	d.Helper()
	var got []string
	for _, l := range d.Letters() {
		name, err := filepath.Rel(d.root, l.Name)
		d.Must(err)
		d.Equal(l.Kind, deadletter.File)
		got = append(got, name)
	}
	slices.Sort(got)
	d.Equal(got, names)
}

// withLetter runs a test once in/bad.json is in the queue, and in/good.log is delivered.
func withLetter(t *testing.T, test func(d *dir)) {
	inDir(t, everything, func(d *dir) {
		d.write("in/bad.json", cutOff)
		d.write("in/good.log", "good\n")
		d.start()
		d.poll()
		d.wantText("good")
		d.wantLetters("in/bad.json")
		test(d)
	})
}

func TestAFileIsTriedOnItsLettersSchedule(t *testing.T) {
	withLetter(t, func(d *dir) {
		d.Sleep(time.Hour)
		d.Equal(d.Letters()[0].Tries, 7) // after 30 s, 1, 2, 4, 8 and 16 minutes
		d.Equal(d.Letters()[0].Reason, "the JSON is cut off at line 1, column 10")
		d.Restart()
		d.poll()
		d.Equal([]int{d.Letters()[0].Tries, len(d.Logs("WARN")), len(d.Logs("ERROR"))}, []int{8, 1, 0})
	})
}

func TestALetterStaysUntilItsFilesRecordsAreDelivered(t *testing.T) {
	withLetter(t, func(d *dir) {
		d.Sleep(time.Hour)
		d.Sink.Delay(time.Minute)
		d.add("in/bad.json", `{"a":2}]`)
		d.poll()
		d.Crash()
		d.wantLetters("in/bad.json")
		d.Sink.Heal()
		d.start()
		d.poll()
		d.want(`{"a":1}`, `{"a":2}`)
		d.wantLetters()
		d.WantLog("INFO", "bad.json", "after all")
	})
}

func TestAFileThatWasTooLargeIsReadOnceTheLimitIsRaised(t *testing.T) {
	inDir(t, everything.With(rig.Keys{"max_response_size": "1K"}), func(d *dir) {
		text := (&log{}).next(500)
		d.write("a.log.gz", gzipped(text))
		d.WantError(d.RunOnce(), "1 of the files")
		d.wantLetters("a.log.gz")
		d.Keys["max_response_size"] = "1M"
		d.Must(d.RunOnce())
		d.wantText(text)
		d.wantLetters()
	})
}

func TestAFileThatVanishesFromTheQueueIsALoss(t *testing.T) {
	withLetter(t, func(d *dir) {
		d.remove("in/bad.json")
		d.Sleep(time.Minute)
		d.wantLetters()
		d.Equal(d.Poller.Status().LostRanges, uint64(1))
		d.WantLog("ERROR", "bad.json was removed")
	})
}

func TestALetterFollowsItsFileToAnotherName(t *testing.T) {
	withLetter(t, func(d *dir) {
		d.rename("in/bad.json", "in/moved.json")
		d.Sleep(time.Minute)
		d.wantLetters("in/moved.json")
		d.Equal(d.Logs("ERROR"), []string{})
	})
}

func TestADirectoryThatIsAwayLeavesTheQueueAsItIs(t *testing.T) {
	withLetter(t, func(d *dir) {
		away := filepath.Join(d.TempDir(), "in")
		d.Must(os.Rename(d.path("in"), away))
		d.Sleep(30 * time.Minute)
		d.wantLetters("in/bad.json")
		d.Must(os.Rename(away, d.path("in")))
		d.add("in/bad.json", `{"a":2}]`)
		d.Sleep(time.Minute)
		d.want(`{"a":1}`, `{"a":2}`)
		d.wantLetters()
	})
}

func TestADroppedFileStaysQuietUntilItChanges(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(d *dir)
		letters []string
	}{
		"changed": {func(d *dir) { d.add("in/bad.json", "{") }, []string{"in/bad.json"}},
		"removed": {func(d *dir) { d.remove("in/bad.json") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withLetter(t, func(d *dir) {
				d.ChangeLetters(func(q *deadletter.Queue) error { return q.Remove(d.Context(), q.All()[0].ID) })
				d.Must(d.RunOnce())
				d.start()
				d.Sleep(time.Hour)
				d.wantLetters()
				c.change(d)
				d.Sleep(time.Minute)
				d.wantLetters(c.letters...)
				d.Equal([]int{len(d.Logs("WARN")), len(d.Logs("ERROR"))}, []int{1 + len(c.letters), 0})
			})
		})
	}
}

func TestAFileForWhichTheQueueHasNoRoomIsStillReported(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.start()
		d.ChangeLetters(func(q *deadletter.Queue) error {
			letters := make([]deadletter.Letter, deadletter.MaxLetters)
			for i := range letters {
				letters[i] = deadletter.New(deadletter.Child, fmt.Append(nil, i))
			}
			return q.Put(d.Context(), letters...)
		})
		d.write("bad.json", cutOff)
		d.write("good.log", "good\n")
		d.start()
		d.Sleep(time.Minute)
		d.wantText("good")
		d.WantLog("ERROR", "bad.json", "queue is full")
		d.add("bad.json", `{"a":2}]`)
		d.poll()
		d.want(`{"a":1}`, `{"a":2}`)
	})
}

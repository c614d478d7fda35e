package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"http_loader/test/harness"
)

const noSpace = "no space left on device"

// A disk is a small file system.
type disk struct {
	t   *testing.T
	dir string
}

func newDisk(t *testing.T, size string) disk {
	t.Helper()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skip("SKIPPED: the tests of a full disk need the right to mount a tmpfs")
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return disk{t, dir}
}

func (d disk) ballast() string { return filepath.Join(d.dir, "ballast") }

func (d disk) fill() {
	d.t.Helper()
	if os.WriteFile(d.ballast(), make([]byte, 9<<20), 0o600) == nil {
		d.t.Fatal("the disk is not full")
	}
}

func (d disk) free() { must(d.t, os.Remove(d.ballast())) }

func TestACorruptStateFile(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(120)...)
		r.finishWithin(r.start(), 0)
		a, b := r.ledgers[0], r.ledgers[1]
		path := filepath.Join(r.Inputs[0]["data_dir"].(string), "a.http_loader.db")
		good, err := os.ReadFile(path)
		must(t, err)
		bad := bytes.Repeat([]byte("rubbish "), len(good)/8)
		must(t, os.WriteFile(path, bad, 0o600))

		r.add(70)
		asked := len(a.Requests())
		p := r.start()
		p.AwaitLog(":a]", path, "corrupt")
		p.AwaitAll(r.receiver, b)
		if now, _ := os.ReadFile(path); !bytes.Equal(now, bad) || len(a.Requests()) > asked {
			t.Error("the input changed the file, or polled without its position")
		}
		must(t, os.Rename(writeFile(t, "backup", string(good)), path))
		r.finishWithin(p, 0)
	})
}

func TestAFullDataDirAtStart(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		d, r := newDisk(t, "8m"), newRig(t, h, nil, pair(120)...)
		r.Inputs[0]["data_dir"] = d.dir
		d.fill()
		p := r.start()
		p.AwaitLog(":a]", noSpace)
		p.AwaitAll(r.receiver, r.ledgers[1])
		d.free()
		r.finishWithin(p, 0)
	})
}

func TestADataDirThatFillsUp(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		d, r := newDisk(t, "8m"), newRig(t, h, nil, pair(harness.Endless)...)
		a := r.ledgers[0]
		// The position grows, so that the file must.
		r.Inputs[0] = r.Inputs[0].With(keys{"data_dir": d.dir, "skip": `{{set_variable "v" (repeat (int (mul .Index 2000)) "x")}}false`})
		p := r.startFlowing()
		d.fill()
		p.AwaitLog(":a]", "cannot save the position", noSpace)
		p.AwaitMore(r.receiver, r.ledgers[1])
		served := a.Served()
		if p.AwaitMore(r.receiver, r.ledgers[1]); a.Served() > served+a.PageSize {
			t.Error("the input reads on although it cannot save its position")
		}
		d.free()
		p.AwaitLog(":a]", "the position can be saved again")
		r.finishWithin(p, 0)
	})
}

func TestFullFilesystemStorage(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		books := append(pair(harness.Endless), harness.Book{Name: "memory", Events: harness.Endless})
		books[0].Padding, books[1].Padding = 1000, 1000
		d, r := newDisk(t, "8m"), newRig(t, h, delivery, books...)
		r.useFilesystem(d.dir)
		r.Inputs[2]["storage.type"] = "memory"
		d.fill()
		p := r.start()
		p.AwaitLog(":a]", noSpace, goingBack)
		p.AwaitLog(":b]", noSpace, goingBack)
		p.AwaitMore(r.receiver, r.ledgers[2])
		d.free()
		p.AwaitMore(r.receiver, r.ledgers...)
		if r.finish(p); r.receiver.Repeats(r.ledgers[2]) > 0 {
			t.Error("the input that needs no disk went back too")
		}
	}, harness.FluentBit)
}

// The disk is too small for the backlog, so it is full again and again, at any point of a write.
func TestFilesystemStorageThatKeepsFillingUp(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		books := pair(1500)
		books[0].Padding, books[1].Padding = 8000, 8000
		r := newRig(t, h, delivery, books...)
		r.useFilesystem(newDisk(t, "6m").dir) // the 4 MiB that must be spare, and less than two inputs send at first
		r.receiver.Set(harness.Stalled)
		p := r.start()
		p.AwaitLog(noSpace, goingBack)
		r.receiver.Set(harness.Healthy)
		r.finish(p)
	}, harness.FluentBit)
}

func TestAFullDiskUnderAFileOutput(t *testing.T) {
	t.Parallel()
	for name, atStart := range map[string]bool{"at start": true, "later": false} {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				d, r := newDisk(t, "8m"), newRig(t, h, nil, harness.Book{Name: "a", Events: harness.Endless, Padding: 200})
				l := r.ledgers[0]
				r.Outputs = []keys{{"name": "file", "match": "*", "path": d.dir, "format": "plain"}}
				if atStart {
					d.fill()
				}
				p := r.start()
				if !atStart {
					p.Await("a line", func() bool { return len(eventsInFile(filepath.Join(d.dir, "a"))) > 0 })
					d.fill()
				}
				p.AwaitLog(d.dir, noSpace, goingBack)
				l.End()
				d.free()
				p.Await("every event", func() bool { return len(eventsInFile(filepath.Join(d.dir, "a"))) == l.Total() })
				p.Stop()
				r.wantNoLetters()
			}, harness.FluentBit)
		})
	}
}

// eventsInFile returns the numbers of the events that have a whole line to themselves.
func eventsInFile(path string) map[int]bool {
	events := map[int]bool{}
	content, _ := os.ReadFile(path) // it may not exist yet
	for line := range bytes.Lines(content) {
		var event struct{ N int }
		if json.Unmarshal(line, &event) == nil {
			events[event.N] = true
		}
	}
	return events
}

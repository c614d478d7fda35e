// Package files reads what is new in local files.
//
// A file is known by its content. Each has a mark: the offset up to which it was read, with a checksum of
// those bytes. A mark fits any file that starts with them.
// A file that has changed goes on from the furthest mark that fits it, its own or another's, and one
// that has not changed is not opened.
package files

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/internal/decode"
	"http_loader/internal/secret"
)

// Options is what a Follower is made from.
type Options struct {
	// Paths are absolute globs. Exclude is matched against absolute paths.
	Paths, Exclude []string
	Reader         *decode.Reader
	// Once says that no poll follows, so none is waited for to tell a copy from a new file.
	Once bool
	Log  *slog.Logger
	// Lost reports events that will not be collected, or may not be.
	Lost func(what string)
	// Letters lists the files that cannot be read, with Secrets hidden.
	Letters *deadletter.Queue
	Secrets *secret.Set
}

// A Follower reads the files of one source, a step at a time. It is not safe for concurrent use.
type Follower struct {
	Options
	registry *registry

	files          map[fileID]*file
	faults         map[string]error // of the last scan
	matchesNothing bool
	handles        handles

	poll     int
	queue    []*file // what is left of this poll
	visit    *visit  // of the first in the queue, or nil
	failures int     // in this poll

	// reads counts the pieces that were read, by device.
	reads map[int64]int
	// leaving holds the letters whose files have been read, until their records are delivered. Those of
	// this step are also in redelivered.
	leaving     map[string]bool
	redelivered []string
}

// New returns a Follower. Restore must be called first.
func New(o Options) *Follower { return &Follower{Options: o, reads: map[int64]int{}} }

// Restore starts again from a Snapshot's JSON, or with nil from nothing.
func (f *Follower) Restore(text json.RawMessage) (Snapshot, error) {
	entries, err := decodeEntries(text)
	if err != nil {
		return nil, err
	}
	f.leave()
	f.registry, f.queue, f.leaving, f.redelivered = newRegistry(entries), nil, map[string]bool{}, nil
	f.registry.journal.changed = false
	return f.registry.journal.versions, nil
}

// A Step is a scan for files, with which each poll starts, or a piece of one file.
type Step struct {
	// Records may be nil. The caller closes them.
	Records *decode.Batch
	// Snapshot holds once they are delivered. Moved says that it differs from the last step's.
	Snapshot Snapshot
	Moved    bool
	// Redelivered names the letters that leave their queue then.
	Redelivered []string
	// Note says what was found, for someone who is trying a config out.
	Note string
	// PollDone says that it was the poll's last step. Failures then counts what could not be read.
	PollDone bool
	Failures int
}

// Next says what the next step reads.
func (f *Follower) Next() string {
	if len(f.queue) == 0 {
		return strings.Join(f.Paths, ", ")
	}
	return f.queue[0].path
}

// Step takes the next step. A file that cannot be read is set aside, so the only error
// is that of ctx.
func (f *Follower) Step(ctx context.Context) (s Step, err error) {
	if len(f.queue) == 0 {
		s.Note, err = f.scan(ctx)
	} else {
		s.Records, s.Note = f.read(ctx, f.queue[0])
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		s.Records.Close()
		return Step{}, err
	}
	s.PollDone = len(f.queue) == 0
	if s.PollDone {
		f.reportVanished()
		f.registry.expire()
		s.Failures = f.failures
	}
	j := &f.registry.journal
	s.Snapshot, s.Moved, j.changed = j.versions, j.changed || f.redelivered != nil, false
	s.Redelivered, f.redelivered = f.redelivered, nil
	return s, nil
}

func (f *Follower) read(ctx context.Context, found *file) (records *decode.Batch, note string) {
	var err error
	over := true
	if f.visit == nil {
		f.visit, err = f.open(ctx, found)
	}
	if err == nil {
		records, over, err = f.visit.read(ctx)
	}
	if err == nil {
		found.reported, found.failingSince = false, time.Time{}
		f.reads[found.stat.id.device]++
		if over && f.release(found.path) {
			f.Log.Info(found.path + " has been read after all, and leaves the dead-letter queue as its records are delivered")
		}
		if over && f.visit.entry.unread {
			note = "its last event may not be whole, so it waits until the file has been unchanged for up to a minute"
		}
	} else if ctx.Err() == nil {
		note = f.fail(ctx, found, err)
	}
	if note != "" && f.Once && !found.reported {
		f.Log.Info(found.path + ": " + note)
	}
	if over {
		f.leave()
		f.queue = f.queue[1:]
	}
	return records, note
}

func (f *Follower) leave() {
	switch v := f.visit; {
	case v == nil:
	case v.content.isPacked() || v.layout.IsDocument():
		v.content.close()
	default:
		f.handles.keep(v.file.stat.id, v.content.file)
	}
	f.visit = nil
}

// Close closes the files that are open.
func (f *Follower) Close() {
	f.leave()
	f.handles.closeIf(func(fileID) bool { return true })
}

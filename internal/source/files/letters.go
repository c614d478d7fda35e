package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"http_loader/internal/deadletter"
)

// A place is the data of a file's letter: where the file was, to tell its removal from its volume's absence.
type place struct {
	Dir    string `json:"dir"`
	Device int64  `json:"device"`
}

func letterFor(name string) deadletter.Letter { return deadletter.New(deadletter.File, []byte(name)) }

// fail deals with a file that cannot be read. One that is at fault itself goes to the dead-letter queue, after
// some time if it is still being written. Any other is reported once, and tried at every poll.
func (f *Follower) fail(ctx context.Context, found *file, err error) (note string) {
	if errors.Is(err, errChanged) || errors.Is(err, errHeld) {
		return err.Error()
	}
	if found.failingSince.IsZero() {
		found.failingSince, found.failedAfter = time.Now(), f.reads[found.stat.id.device]
	}
	_, bySystem := errors.AsType[syscall.Errno](err)
	settled := found.quiet() >= briefPause
	_, listed := f.Letters.Get(letterFor(found.path).ID)
	if !bySystem && !settled && !listed && !f.Once && time.Since(found.failingSince) < longPause {
		return err.Error()
	}
	f.failures++
	// A fault of input or output may be the whole volume's, unless another file on it has been read in between.
	atFault := !bySystem || listed || errors.Is(err, fs.ErrPermission) || f.reads[found.stat.id.device] > found.failedAfter
	if atFault {
		queueErr := f.setAside(ctx, found, err)
		if queueErr == nil {
			found.reported, found.broken = true, false
			return err.Error()
		}
		err = fmt.Errorf("%w; %w", err, queueErr)
		found.broken = !bySystem && settled
	}
	if !found.reported {
		found.reported = true
		f.Lost(fmt.Sprintf("cannot read %s: %v", found.path, err))
	}
	return err.Error()
}

// setAside lists a file in the dead-letter queue, or puts its letter off.
func (f *Follower) setAside(ctx context.Context, found *file, cause error) error {
	l := letterFor(found.path)
	old, listed := f.Letters.Get(l.ID)
	if listed && f.leaving[l.ID] {
		return nil // that letter is about to be removed, so a later poll writes the next
	}
	delete(f.leaving, l.ID)
	reason := f.Secrets.Mask(cause.Error())
	if listed {
		l = old
	}
	// A file that keeps growing is tried at every poll, which need not be a write each.
	if !l.Due.After(time.Now()) || l.Reason != reason {
		data, err := json.Marshal(place{path.Dir(found.path), found.stat.id.device})
		if err != nil {
			return err
		}
		l.Name, l.Data = f.Secrets.Mask(found.path), []byte(f.Secrets.Seal(string(data)))
		if err := f.Letters.Put(ctx, l.Failed(reason)); err != nil {
			return err
		}
	}
	if !listed {
		f.Log.Warn(fmt.Sprintf("%s cannot be read, so it goes to the dead-letter queue, from which it will be tried again: %v", found.path, cause))
	}
	if e := f.registry.live[found.stat.id]; !e.setAside {
		e.setAside, e.unread = true, e.unread || !e.written && e.mark.offset < found.stat.size
		f.registry.save(e)
	}
	return nil
}

// release has the letter of a file that was read removed once the records are delivered, and reports whether
// it had one.
func (f *Follower) release(name string) bool {
	if f.Letters.Len() == 0 {
		return false
	}
	id := letterFor(name).ID
	if _, listed := f.Letters.Get(id); !listed || f.leaving[id] {
		return false
	}
	f.leaving[id], f.redelivered = true, append(f.redelivered, id)
	return true
}

// isSetAside reports whether a poll passes over a file that has not changed since it could not be read.
func (s *scan) isSetAside(e *entry, found *file) bool {
	if !e.setAside {
		return found.broken && s.Letters.Len() >= deadletter.MaxLetters
	}
	l, listed := s.Letters.Get(letterFor(found.path).ID)
	if listed && l.Due.After(time.Now()) {
		s.failures++
		return true
	}
	if !listed && (e.written || e.unread) {
		s.Log.Info(found.path + " was dropped from the dead-letter queue, so it is not read until it changes")
		e.written, e.unread = false, false
		s.registry.save(e)
	}
	return !listed
}

// pruneLetters removes the letters that no longer stand for a file. The loss of one that went unread is
// reported by its entry.
func (s *scan) pruneLetters(ctx context.Context) {
	maps.DeleteFunc(s.leaving, func(id string, _ bool) bool {
		_, listed := s.Letters.Get(id)
		return !listed
	})
	if s.Letters.Len() == 0 {
		return
	}
	present := make(map[string]*file, len(s.found))
	for _, found := range s.found {
		present[letterFor(found.path).ID] = found
	}
	var gone []string
	for _, l := range s.Letters.All() {
		switch found := present[l.ID]; {
		case l.Kind != deadletter.File || s.leaving[l.ID]:
		case found == nil && !s.isAway(l):
			gone = append(gone, l.ID)
		case found != nil && s.registry.live[found.stat.id].done: // a crash came between its save and the removal
			s.release(found.path)
		}
	}
	if err := s.Letters.Remove(ctx, gone...); err != nil && ctx.Err() == nil {
		s.Log.Warn(err.Error())
	}
}

// isAway reports whether the directory of a letter's file cannot be looked at, or is a bare mount point.
func (s *scan) isAway(l deadletter.Letter) bool {
	var p place
	if json.Unmarshal([]byte(s.Secrets.Unseal(string(l.Data))), &p) != nil {
		return false
	}
	for name := range s.tree.faults {
		if name == p.Dir || path.Dir(name) == p.Dir && letterFor(name).ID == l.ID {
			return true
		}
	}
	var info unix.Stat_t
	if unix.Stat(p.Dir, &info) != nil {
		return true
	}
	return statOf(&info).id.device != p.Device && len(s.tree.list(p.Dir)) == 0
}

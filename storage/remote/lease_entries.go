package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"http_loader/storage"
	"http_loader/storage/server"
)

// unknownStamp is that of a copy which may differ from the server's entries. No server has it.
const unknownStamp = "?"

// A shelf is the entries of one kind. It is the prefix of their names on the server.
type shelf string

const (
	letterShelf   shelf = "letter:"
	coverageShelf shelf = "coverage:"
)

// take returns a copy of the shelf's entries, by their own names.
func (s shelf) take(all map[string][]byte) map[string][]byte {
	entries := map[string][]byte{}
	for name, value := range all {
		if own, is := strings.CutPrefix(name, string(s)); is {
			entries[own] = bytes.Clone(value)
		}
	}
	return entries
}

// change returns a copy of some changes, as a write has them.
func (s shelf) change(changes map[string][]byte) server.Entries {
	if len(changes) == 0 {
		return server.Entries{}
	}
	named := make(map[string][]byte, len(changes))
	for name, value := range changes {
		named[string(s)+name] = bytes.Clone(value)
	}
	return server.Entries{Stamp: rand.Text(), Values: named}
}

// copyEntries gives a new lease its copy, without which it must not put a position back. The copy of this
// process's last lease on the source, if there was one, serves unless the entries have changed since.
func (l *lease) copyEntries(ctx context.Context, last *lease) error {
	if last != nil {
		err := last.locked(ctx, func() error {
			l.entries = last.entries
			return nil
		})
		if err != nil {
			return err
		}
	}
	current, err := l.refreshEntries(ctx)
	if err == nil && !current {
		return errors.New("the lease ended before the dead letters and the coverage were read")
	}
	return err
}

// refreshEntries brings the copy up to the server's entries, if the server has this lease and all of its writes.
func (l *lease) refreshEntries(ctx context.Context) (current bool, err error) {
	r, err := l.readEntries(ctx, l.entries.Stamp, "")
	if err != nil || r.Token != l.token || r.Serial < l.saved.Serial {
		return false, err
	}
	l.evicted.Raise(r.Evicted)
	if r.Stamp != l.entries.Stamp {
		l.saved.Serial, l.entries = r.Serial, r.Entries
	}
	return true, nil
}

func (l *lease) entriesOf(ctx context.Context, s shelf) (entries map[string][]byte, err error) {
	err = l.whileOpen(ctx, func() error {
		current, err := l.refreshEntries(ctx)
		if err == nil && !current {
			_, err = l.send(ctx, server.Write{})
		}
		if err == nil {
			entries = s.take(l.entries.Values)
		}
		return err
	})
	return entries, err
}

func (l *lease) changeEntries(ctx context.Context, s shelf, changes map[string][]byte) error {
	_, err := l.write(ctx, server.Write{Entries: s.change(changes)})
	return err
}

func (l *lease) DeadLetters(ctx context.Context) (map[string][]byte, error) {
	return l.entriesOf(ctx, letterShelf)
}

func (l *lease) ChangeDeadLetters(ctx context.Context, changes map[string][]byte) error {
	return l.changeEntries(ctx, letterShelf, changes)
}

func (l *lease) Coverage(ctx context.Context) (map[string][]byte, error) {
	return l.entriesOf(ctx, coverageShelf)
}

func (l *lease) ChangeCoverage(ctx context.Context, changes map[string][]byte) error {
	return l.changeEntries(ctx, coverageShelf, changes)
}

// entriesAfter returns a copy as it is once the server has accepted a write of entries.
func entriesAfter(before server.Entries, w server.Write) server.Entries {
	if w.Restore {
		return w.Entries
	}
	changed := server.Entries{Stamp: w.Entries.Stamp, Values: storage.WithChanges(before.Values, w.Entries.Values)}
	if before.Stamp == unknownStamp {
		changed.Stamp = unknownStamp
	}
	return changed
}

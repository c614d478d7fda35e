package storage

import (
	"context"
	"crypto/rand"
	"errors"
)

// unknownStamp is that of a copy which may differ from the server's letters. No server has it.
const unknownStamp = "?"

// copyLetters gives a new lease its copy, without which it must not put a position back. The copy of this
// process's last lease on the source, if there was one, serves unless the letters have changed since.
func (l *lease) copyLetters(ctx context.Context, last *lease) error {
	if last != nil {
		err := last.inTurn(ctx, func() error {
			l.letters = last.letters
			return nil
		})
		if err != nil {
			return err
		}
	}
	current, err := l.refreshLetters(ctx)
	if err == nil && !current {
		return errors.New("the lease ended before the dead letters were read")
	}
	return err
}

// refreshLetters brings the copy up to the server's letters, if the server has this lease and all of its writes.
func (l *lease) refreshLetters(ctx context.Context) (current bool, err error) {
	r, err := l.readLetters(ctx, l.letters.stamp)
	if err != nil || r.token != l.token || r.serial < l.saved.serial {
		return false, err
	}
	if r.stamp != l.letters.stamp {
		l.saved.serial, l.letters = r.serial, r.letters
	}
	return true, nil
}

func (l *lease) DeadLetters(ctx context.Context) (entries map[string][]byte, err error) {
	err = l.whileOpen(ctx, func() error {
		current, err := l.refreshLetters(ctx)
		if err == nil && !current {
			_, err = l.send(ctx, write{})
		}
		if err == nil {
			entries = cloneEntries(l.letters.entries)
		}
		return err
	})
	return entries, err
}

func (l *lease) ChangeDeadLetters(ctx context.Context, changes map[string][]byte) error {
	_, err := l.write(ctx, write{letters: letters{stamp: rand.Text(), entries: cloneEntries(changes)}})
	return err
}

// after returns a copy as it is once the server has accepted a write of letters.
func (before letters) after(w write) letters {
	if w.restore {
		return w.letters
	}
	changed := letters{stamp: w.letters.stamp, entries: withChanges(before.entries, w.letters.entries)}
	if before.stamp == unknownStamp {
		changed.stamp = unknownStamp
	}
	return changed
}

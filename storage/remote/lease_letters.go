package remote

import (
	"context"
	"crypto/rand"
	"errors"

	"http_loader/storage"
	"http_loader/storage/server"
)

// unknownStamp is that of a copy which may differ from the server's letters. No server has it.
const unknownStamp = "?"

// copyLetters gives a new lease its copy, without which it must not put a position back. The copy of this
// process's last lease on the source, if there was one, serves unless the letters have changed since.
func (l *lease) copyLetters(ctx context.Context, last *lease) error {
	if last != nil {
		err := last.locked(ctx, func() error {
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
	r, err := l.readLetters(ctx, l.letters.Stamp)
	if err != nil || r.Token != l.token || r.Serial < l.saved.Serial {
		return false, err
	}
	if r.Stamp != l.letters.Stamp {
		l.saved.Serial, l.letters = r.Serial, r.Letters
	}
	return true, nil
}

func (l *lease) DeadLetters(ctx context.Context) (entries map[string][]byte, err error) {
	err = l.whileOpen(ctx, func() error {
		current, err := l.refreshLetters(ctx)
		if err == nil && !current {
			_, err = l.send(ctx, server.Write{})
		}
		if err == nil {
			entries = storage.CloneEntries(l.letters.Entries)
		}
		return err
	})
	return entries, err
}

func (l *lease) ChangeDeadLetters(ctx context.Context, changes map[string][]byte) error {
	_, err := l.write(ctx, server.Write{Letters: server.Letters{Stamp: rand.Text(), Entries: storage.CloneEntries(changes)}})
	return err
}

// lettersAfter returns a copy as it is once the server has accepted a write of letters.
func lettersAfter(before server.Letters, w server.Write) server.Letters {
	if w.Restore {
		return w.Letters
	}
	changed := server.Letters{Stamp: w.Letters.Stamp, Entries: storage.WithChanges(before.Entries, w.Letters.Entries)}
	if before.Stamp == unknownStamp {
		changed.Stamp = unknownStamp
	}
	return changed
}

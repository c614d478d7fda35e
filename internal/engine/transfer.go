package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/storage"
)

// An export is JSON lines. The first has the position, the last the totals, and those between the dead letters
// and the ids. One with dead letters has a format of its own, as an older release would pass over them.
const (
	exportFormat        = 1
	lettersExportFormat = 2
)

type exportLine struct {
	Format   int       `json:"http_loader_export,omitempty"`
	Source   string    `json:"source,omitempty"`
	Origin   string    `json:"origin,omitempty"`
	SavedAt  time.Time `json:"saved_at,omitzero"`
	Position string    `json:"position,omitempty"` // sealed, and so not always JSON
	// Credentials are rotated tokens.
	Credentials map[string][]byte `json:"credentials,omitempty"`

	Seen  []byte `json:"seen,omitempty"`
	Total *int   `json:"total_seen,omitempty"`

	Letter       *deadletter.Letter `json:"dead_letter,omitempty"`
	TotalLetters int                `json:"total_dead_letters,omitempty"`
}

// ErrHasCredentials is why Export refuses, when it may not include a token.
var ErrHasCredentials = errors.New("the state holds a token from the server or an event with a secret, which is never sent over the admin API; " +
	"stop the process that polls this source, then export")

// Export writes the whole state, for Import. Polling waits meanwhile.
func (s *Source) Export(ctx context.Context, to io.Writer, withCredentials bool) error {
	return s.Edit(ctx, func(store storage.Store) error {
		saved, err := store.Load(ctx)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return err
		}
		credentials, err := store.Credentials(ctx)
		if err != nil {
			return err
		}
		letters, err := deadletter.Read(ctx, store)
		if err != nil {
			return err
		}
		// Only the secrets of the config are sealed. A link may also repeat an access token, and an event anything.
		holdsSecret := s.config.Secrets.Contains(string(saved.Position)) ||
			slices.ContainsFunc(letters, func(l deadletter.Letter) bool { return s.config.Secrets.ContainsBytes(l.Data) })
		if !withCredentials && (len(credentials) > 0 || holdsSecret) {
			return ErrHasCredentials
		}
		format := exportFormat
		if len(letters) > 0 {
			format = lettersExportFormat
		}
		lines, total := json.NewEncoder(to), 0
		err = lines.Encode(exportLine{
			Format: format, Source: s.config.Name, Origin: saved.Origin, SavedAt: saved.SavedAt,
			Position: s.config.Secrets.Reseal(string(saved.Position)), Credentials: credentials,
		})
		if err != nil {
			return err
		}
		for _, l := range letters {
			l.Name, l.Reason = s.config.Secrets.Mask(l.Name), s.config.Secrets.Mask(l.Reason)
			if err := lines.Encode(exportLine{Letter: &l}); err != nil {
				return err
			}
		}
		err = store.EachSeen(ctx, func(batch []storage.Sighting) error {
			total += len(batch)
			return lines.Encode(exportLine{Seen: storage.PackSightings(batch)})
		})
		if err != nil {
			return err
		}
		return lines.Encode(exportLine{Total: &total, TotalLetters: len(letters)})
	})
}

// ErrBadState is wrapped when what is given to Import or SetPosition cannot be used. Nothing has changed.
var ErrBadState = errors.New("that is not a state of this source")

// Import replaces the state by what Export wrote, and adds its dead letters to those that are there. All of
// that is checked before anything is changed.
func (s *Source) Import(ctx context.Context, from io.Reader) error {
	head, seen, letters, err := readExport(from)
	if err == nil && head.Origin != "" && head.Origin != s.state.originHash() {
		err = errOtherOrigin
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadState, err)
	}
	err = s.Edit(ctx, func(store storage.Store) error {
		if head.Position != "" {
			if err := s.planner.Restore([]byte(s.config.Secrets.Unseal(head.Position))); err != nil {
				return fmt.Errorf("%w: %w", ErrBadState, err)
			}
		}
		if err := addLetters(ctx, store, letters); err != nil {
			return err
		}
		for name, value := range head.Credentials {
			if err := store.SetCredential(ctx, name, value); err != nil {
				return err
			}
		}
		if err := store.Clear(ctx); err != nil || head.Position == "" {
			return err
		}
		state := storage.State{Origin: head.Origin, SavedAt: head.SavedAt, Position: []byte(head.Position)}
		// A commit of millions of ids would hold up a store that others share.
		for batch := range slices.Chunk(seen, 100_000) {
			if _, err := store.Commit(ctx, storage.Change{State: state, Seen: batch}); err != nil {
				return fmt.Errorf("the import is incomplete, so run it again: %w", err)
			}
		}
		_, err := store.Commit(ctx, storage.Change{State: state})
		return err
	})
	if err == nil {
		s.log.Warn(fmt.Sprintf("the state has been replaced by an export of %.100q", head.Source))
	}
	return err
}

func addLetters(ctx context.Context, store storage.Store, letters []deadletter.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	var queue deadletter.Queue
	if err := queue.Load(ctx, store); err != nil {
		return err
	}
	return queue.Put(ctx, slices.DeleteFunc(letters, func(l deadletter.Letter) bool {
		_, there := queue.Get(l.ID)
		return there
	})...)
}

func readExport(from io.Reader) (head exportLine, seen []storage.Sighting, letters []deadletter.Letter, err error) {
	lines := json.NewDecoder(from)
	switch err := lines.Decode(&head); {
	case err != nil || head.Format == 0:
		return head, nil, nil, errors.New("it was not written by state export")
	case head.Format > lettersExportFormat:
		return head, nil, nil, storage.ErrNewer
	}
	for len(seen) <= storage.MaxSeen && len(letters) <= deadletter.MaxLetters {
		var line exportLine
		if lines.Decode(&line) != nil {
			break
		}
		var whole bool
		if seen, whole = storage.UnpackSightings(seen, line.Seen); !whole {
			break
		}
		if line.Letter != nil {
			letters = append(letters, *line.Letter)
		}
		if line.Total != nil && *line.Total == len(seen) && line.TotalLetters == len(letters) &&
			!slices.ContainsFunc(seen, undated) && !slices.ContainsFunc(letters, unusable) {
			return head, seen, letters, nil
		}
	}
	return head, nil, nil, errors.New("the export is cut off or damaged")
}

// undated reports a sighting that a store would refuse, when the old state is already gone.
func undated(s storage.Sighting) bool { return s.At == 0 }

// unusable reports a letter that nobody could name, or an event that would spoil a chunk of Fluent Bit.
func unusable(l deadletter.Letter) bool {
	if l.Kind == deadletter.Event {
		if _, _, err := deadletter.DecodeEvent(l.Data); err != nil {
			return true
		}
	}
	return l.ID == "" || l.Kind == ""
}

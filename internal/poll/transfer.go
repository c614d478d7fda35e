package poll

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"http_loader/storage"
)

// exportFormat is the version of an export: JSON lines, of which the first has the position, the last
// the number of ids, and those between the ids.
const exportFormat = 1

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
}

// ErrHasCredentials is why Export refuses, when it may not include a token.
var ErrHasCredentials = errors.New("the state holds a token from the server, which is never sent over the admin API; " +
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
		// Only the secrets of the config are sealed. A link may also repeat an access token.
		if !withCredentials && (len(credentials) > 0 || s.config.Secrets.Contains(string(saved.Position))) {
			return ErrHasCredentials
		}
		lines, total := json.NewEncoder(to), 0
		err = lines.Encode(exportLine{
			Format: exportFormat, Source: s.config.Name, Origin: saved.Origin, SavedAt: saved.SavedAt,
			Position: s.config.Secrets.Reseal(string(saved.Position)), Credentials: credentials,
		})
		if err != nil {
			return err
		}
		err = store.EachSeen(ctx, func(batch []storage.Sighting) error {
			total += len(batch)
			return lines.Encode(exportLine{Seen: storage.PackSightings(batch)})
		})
		if err != nil {
			return err
		}
		return lines.Encode(exportLine{Total: &total})
	})
}

// ErrBadState is wrapped when what is given to Import or SetPosition cannot be used. Nothing has changed.
var ErrBadState = errors.New("that is not a state of this source")

// Import replaces the state by what Export wrote. All of that is checked before anything is changed.
func (s *Source) Import(ctx context.Context, from io.Reader) error {
	head, seen, err := readExport(from)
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

func readExport(from io.Reader) (head exportLine, seen []storage.Sighting, err error) {
	lines := json.NewDecoder(from)
	switch err := lines.Decode(&head); {
	case err != nil || head.Format == 0:
		return head, nil, errors.New("it was not written by state export")
	case head.Format > exportFormat:
		return head, nil, storage.ErrNewer
	}
	for len(seen) <= storage.MaxSeen {
		var line exportLine
		if lines.Decode(&line) != nil {
			break
		}
		var whole bool
		if seen, whole = storage.UnpackSightings(seen, line.Seen); !whole {
			break
		}
		if line.Total != nil && *line.Total == len(seen) && !slices.ContainsFunc(seen, undated) {
			return head, seen, nil
		}
	}
	return head, nil, errors.New("the export is cut off or damaged")
}

// undated reports a sighting that a store would refuse, when the old state is already gone.
func undated(s storage.Sighting) bool { return s.At == 0 }

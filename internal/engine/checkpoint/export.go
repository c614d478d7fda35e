package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/deadletter"
	"http_loader/internal/source"
	"http_loader/storage"
)

// Saved is a source's saved position, and where it is kept.
type Saved struct {
	Place    string          `json:"place"`
	SavedAt  time.Time       `json:"saved_at,omitzero"`
	Position json.RawMessage `json:"position"` // null when there is none
	// DeadLetters is how many there are.
	DeadLetters int `json:"dead_letters,omitempty"`
}

// Saved returns the position that a restart would go on from. It is not masked, and is empty if there is none.
func (s *State) Saved(ctx context.Context) (Saved, error) {
	if s.member == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return Saved{Place: s.place(), SavedAt: s.savedAt, Position: s.position, DeadLetters: s.Letters.Len()}, nil
	}
	stored, err := s.member.Peek().Load(ctx)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return Saved{}, err
	}
	letters, err := s.member.Peek().DeadLetters(ctx)
	if err != nil {
		return Saved{}, err
	}
	position := []byte(s.config.Secrets.Unseal(string(stored.Position)))
	return Saved{Place: s.place(), SavedAt: stored.SavedAt, Position: position, DeadLetters: len(letters)}, nil
}

// PeekLetters reads the dead letters of a Clustered state, whichever node holds it.
func (s *State) PeekLetters(ctx context.Context) ([]deadletter.Letter, error) {
	return deadletter.Read(ctx, s.member.Peek())
}

// An export is JSON lines. The first has the position and the coverage, the last the totals, and those between the dead letters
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
	Coverage    coverage.Ledger   `json:"coverage,omitempty"`
	Evicted     uint32            `json:"evicted,omitempty"`

	Seen  []byte `json:"seen,omitempty"`
	Total *int   `json:"total_seen,omitempty"`

	Letter       *deadletter.Letter `json:"dead_letter,omitempty"`
	TotalLetters int                `json:"total_dead_letters,omitempty"`
}

// ErrHasCredentials is why Export refuses, when it may not include a token.
var ErrHasCredentials = errors.New("the state holds a token from the server or an event with a secret, which is never sent over the admin API; " +
	"stop the process that polls this source, then export")

// Export writes the whole state, for ReadExport. Call it within Edit.
func (s *State) Export(ctx context.Context, to io.Writer, withCredentials bool) error {
	saved, err := s.store.Load(ctx)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	credentials, err := s.store.Credentials(ctx)
	if err != nil {
		return err
	}
	letters, err := deadletter.Read(ctx, s.store)
	if err != nil {
		return err
	}
	ledger, err := s.store.Coverage(ctx)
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
		Coverage: ledger, Evicted: s.store.Evicted(),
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
	err = s.store.EachSeen(ctx, func(batch []storage.Sighting) error {
		total += len(batch)
		return lines.Encode(exportLine{Seen: storage.PackSightings(batch)})
	})
	if err != nil {
		return err
	}
	return lines.Encode(exportLine{Total: &total, TotalLetters: len(letters)})
}

// ErrBadState is wrapped when what is given as an export or a position cannot be used. Nothing has changed.
var ErrBadState = errors.New("that is not a state of this source")

// An Export is what State.Export wrote, read and checked.
type Export struct {
	head    exportLine
	seen    []storage.Sighting
	letters []deadletter.Letter
}

// Import replaces the state by an export whose position the planner accepts, and adds its dead letters to those
// that are there. Hours that it lacks, and losses, stay on record. Call it within Edit.
func (s *State) Import(ctx context.Context, e *Export, planner source.Planner) error {
	head := e.head
	if head.Position != "" {
		if err := planner.Restore([]byte(s.config.Secrets.Unseal(head.Position))); err != nil {
			return fmt.Errorf("%w: %w", ErrBadState, err)
		}
	}
	if err := addLetters(ctx, s.store, e.letters); err != nil {
		return err
	}
	for name, value := range head.Credentials {
		if err := s.store.SetCredential(ctx, name, value); err != nil {
			return err
		}
	}
	if err := s.store.Clear(ctx); err != nil {
		return err
	}
	err := s.ChangeCoverage(ctx, func(ours coverage.Ledger) map[string][]byte { return ours.Import(head.Coverage) })
	if err != nil {
		return err
	}
	state := storage.State{Origin: head.Origin, SavedAt: head.SavedAt, Position: []byte(head.Position)}
	if head.Position != "" {
		// A commit of millions of ids would hold up a store that others share.
		for batch := range slices.Chunk(e.seen, 100_000) {
			if _, err := s.store.Commit(ctx, storage.Change{State: state, Seen: batch, Evicted: head.Evicted}); err != nil {
				return fmt.Errorf("the import is incomplete, so run it again: %w", err)
			}
		}
		if _, err := s.store.Commit(ctx, storage.Change{State: state, Evicted: head.Evicted}); err != nil {
			return err
		}
	}
	s.log.Warn(fmt.Sprintf("the state has been replaced by an export of %.100q", head.Source))
	return nil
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

// ReadExport reads an export. It refuses one that is damaged or of another server, with ErrBadState.
func (s *State) ReadExport(from io.Reader) (*Export, error) {
	var e Export
	lines := json.NewDecoder(from)
	switch err := lines.Decode(&e.head); {
	case err != nil || e.head.Format == 0:
		return nil, fmt.Errorf("%w: it was not written by state export", ErrBadState)
	case e.head.Format > lettersExportFormat:
		return nil, fmt.Errorf("%w: %w", ErrBadState, storage.ErrNewer)
	case e.head.Origin != "" && e.head.Origin != s.originHash():
		return nil, fmt.Errorf("%w: %w", ErrBadState, errOtherOrigin)
	}
	for len(e.seen) <= storage.MaxSeen && len(e.letters) <= deadletter.MaxLetters {
		var line exportLine
		if lines.Decode(&line) != nil {
			break
		}
		var whole bool
		e.seen, whole = storage.UnpackSightings(e.seen, line.Seen)
		if !whole {
			break
		}
		if line.Letter != nil {
			e.letters = append(e.letters, *line.Letter)
		}
		if line.Total != nil && *line.Total == len(e.seen) && line.TotalLetters == len(e.letters) &&
			!slices.ContainsFunc(e.seen, undated) && !slices.ContainsFunc(e.letters, unusable) {
			return &e, nil
		}
	}
	return nil, fmt.Errorf("%w: the export is cut off or damaged", ErrBadState)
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

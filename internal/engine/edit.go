package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"http_loader/internal/secret"
	"http_loader/internal/source"
	"http_loader/storage"
)

// Saved is a source's saved position, fit to be shown.
type Saved struct {
	Place    string          `json:"place"`
	SavedAt  time.Time       `json:"saved_at,omitzero"`
	Position json.RawMessage `json:"position"` // null when there is none
	// DeadLetters is how many there are.
	DeadLetters int `json:"dead_letters,omitempty"`
}

// Saved returns the position that a restart would go on from, with its secrets masked.
func (s *Source) Saved(ctx context.Context) (Saved, error) {
	st := s.state
	st.mu.Lock()
	saved, position := Saved{Place: st.place(), SavedAt: st.savedAt}, string(st.position)
	st.mu.Unlock()
	saved.DeadLetters = st.letters.Len()
	if st.member != nil {
		stored, err := st.member.Peek().Load(ctx)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return saved, s.mask(err)
		}
		saved.SavedAt, position = stored.SavedAt, s.config.Secrets.Unseal(string(stored.Position))
		letters, err := st.member.Peek().DeadLetters(ctx)
		if err != nil {
			return saved, s.mask(err)
		}
		saved.DeadLetters = len(letters)
	}
	if position = source.MaskPosition(s.config.Secrets.Mask(position)); position == "" {
		position = "null"
	}
	saved.Position = asJSON(position)
	return saved, nil
}

// asJSON quotes a masked text that is no longer JSON, as a secret stood in it as a number.
func asJSON(masked string) json.RawMessage {
	if json.Valid([]byte(masked)) {
		return json.RawMessage(masked)
	}
	quoted, _ := json.Marshal(masked) // a string always marshals
	return quoted
}

// Edit runs f on the source's store while nothing polls, whether or not Run is running. The source then
// goes on from what f has left there. In a cluster, it fails if another node holds the lease.
func (s *Source) Edit(ctx context.Context, f func(storage.Store) error) error {
	return s.mask(s.control.between(ctx, func() error { return s.state.edit(ctx, f) }))
}

// Reset forgets the position and the seen ids, and keeps a rotated token and the dead letters.
func (s *Source) Reset(ctx context.Context) error {
	err := s.Edit(ctx, func(store storage.Store) error { return store.Clear(ctx) })
	if err == nil {
		s.log.Warn("the position has been reset")
	}
	return err
}

// SetPosition replaces the position by a JSON text like Saved's. The seen ids stay.
func (s *Source) SetPosition(ctx context.Context, position []byte) error {
	var given map[string]json.RawMessage
	if json.Unmarshal(position, &given) != nil || given == nil {
		return fmt.Errorf("%w: a position is a JSON object", ErrBadState)
	}
	if bytes.Contains(position, []byte(secret.Hidden)) {
		return fmt.Errorf("%w: it holds %s where a secret was masked; put the secret back", ErrBadState, secret.Hidden)
	}
	err := s.Edit(ctx, func(storage.Store) error {
		if err := s.planner.Restore(position); err != nil {
			return fmt.Errorf("%w: %w", ErrBadState, err)
		}
		if err := checkKept(given, s.planner.Position()); err != nil {
			return fmt.Errorf("%w: %w", ErrBadState, err)
		}
		return s.state.save(ctx, mark{position: s.planner.Position()})
	})
	if err == nil {
		s.log.Warn("the position has been set by hand")
	}
	return err
}

// checkKept refuses a position that the planner has understood only in part. A misspelt one would
// otherwise be a reset.
func checkKept(given map[string]json.RawMessage, position source.Position) error {
	text, err := position()
	if err != nil {
		return err
	}
	var kept map[string]json.RawMessage
	if err := json.Unmarshal(text, &kept); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if kept[name] == nil && !slices.Contains([]string{"null", "[]", "{}", `""`}, string(given[name])) {
			return fmt.Errorf("its position has no use for %.40q", name)
		}
	}
	return nil
}

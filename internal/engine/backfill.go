package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"http_loader/internal/source"
	"http_loader/storage"
)

const (
	// MaxRepairs bounds the events that one backfill is to repair, as they are kept among the seen ids.
	MaxRepairs = 2_000_000
	// repairsACommit keeps a store that others share from being held up.
	repairsACommit = 100_000
)

var (
	// ErrNoRange is wrapped when a source cannot read a past range, or not that one.
	ErrNoRange = errors.New("that range cannot be read")
	// ErrNoBackfill is wrapped when none with an id is waiting or running. Nothing has changed.
	ErrNoBackfill = errors.New("there is no such backfill")
)

// A BackfillState says how far a backfill has come.
type BackfillState string

// The states.
const (
	BackfillQueued    BackfillState = "queued"
	BackfillRunning   BackfillState = "running"
	BackfillDone      BackfillState = "done"
	BackfillCancelled BackfillState = "cancelled"
)

// A Backfill is one of a source's, fit to be shown.
type Backfill struct {
	source.Backfill
	State BackfillState `json:"state"`
	Estimate
}

// An Estimate is how much of a range has been read.
type Estimate struct {
	// Share is from 0 to 1.
	Share float64 `json:"share"`
	// SecondsLeft is 0 when it is not known.
	SecondsLeft int64 `json:"seconds_left,omitempty"`
}

func estimate(read, all time.Duration, since time.Time) Estimate {
	share := min(max(read.Seconds()/all.Seconds(), 0), 1)
	if share == 0 || share == 1 {
		return Estimate{Share: share}
	}
	return Estimate{share, 1 + int64(time.Since(since).Seconds()*(1-share)/share)}
}

func describeBackfill(b source.Backfill) Backfill {
	shown := Backfill{b, BackfillRunning, estimate(b.Done.Sub(b.From), b.To.Sub(b.From), b.StartedAt)}
	switch {
	case !b.EndedAt.IsZero() && b.Done.Before(b.To):
		shown.State, shown.SecondsLeft = BackfillCancelled, 0
	case !b.EndedAt.IsZero():
		shown.State = BackfillDone
	case b.StartedAt.IsZero():
		shown.State = BackfillQueued
	}
	return shown
}

// backfiller returns the kind of a source that can read a past range.
func (s *Source) backfiller() (source.Backfiller, error) {
	c := s.options.Config
	kind, ok := c.Kind.(source.Backfiller)
	switch {
	case c.Local:
		return nil, fmt.Errorf("%w: the input follows files, and only an API can be asked for a time again", ErrNoRange)
	case !ok || !c.Windowed:
		return nil, fmt.Errorf("%w: the input has no time window to ask for it with; it needs since_param, or a template that reads .Window", ErrNoRange)
	}
	if err := kind.CheckRange(c); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoRange, err)
	}
	return kind, nil
}

// pastRange returns the part of a range that lies behind us.
func pastRange(from, to time.Time) (time.Time, time.Time, error) {
	now := time.Now()
	switch {
	case !from.Before(to):
		return from, to, fmt.Errorf("%w: it must start before it ends", ErrNoRange)
	case !from.Before(now):
		return from, to, fmt.Errorf("%w: it lies ahead", ErrNoRange)
	case from.Unix() < 0:
		return from, to, fmt.Errorf("%w: it starts before 1970", ErrNoRange)
	case to.After(now):
		to = now
	}
	return from.UTC(), to.UTC(), nil
}

// Backfills returns those that are saved, oldest first. Polling goes on meanwhile.
func (s *Source) Backfills(ctx context.Context) ([]Backfill, error) {
	kind, err := s.backfiller()
	if err != nil {
		return nil, err
	}
	saved, err := s.state.Saved(ctx)
	if err != nil || len(saved.Position) == 0 {
		return []Backfill{}, s.secrets.MaskError(err)
	}
	all, err := kind.Backfills(saved.Position)
	shown := make([]Backfill, len(all))
	for i, b := range all {
		shown[i] = describeBackfill(b)
	}
	return shown, s.secrets.MaskError(err)
}

// AddBackfill has a range read beside the polls. With repairs it delivers just those events, and else all whose
// ids are not known.
func (s *Source) AddBackfill(ctx context.Context, from, to time.Time, repairs []storage.ID) (Backfill, error) {
	kind, err := s.backfiller()
	if err == nil {
		from, to, err = pastRange(from, to)
	}
	if err == nil && len(repairs) > MaxRepairs {
		err = fmt.Errorf("%w: at most %d events can be repaired at once, so take a shorter one", ErrNoRange, MaxRepairs)
	}
	if err != nil {
		return Backfill{}, err
	}
	b := source.Backfill{ID: strings.ToLower(rand.Text()[:10]), From: from, To: to, Done: from, Repairs: len(repairs) > 0}
	err = s.editPosition(ctx, func(store storage.Store, before storage.State, position []byte) ([]byte, error) {
		position, err := kind.WithBackfill(position, b)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoRange, err)
		}
		return position, saveWanted(ctx, store, before, &b, repairs)
	})
	if err != nil {
		return Backfill{}, err
	}
	s.log.Info(fmt.Sprintf("the backfill %s, from %s to %s, has been added by hand", b.ID, from.Format(time.RFC3339), to.Format(time.RFC3339)))
	return describeBackfill(b), nil
}

// saveWanted comes before the backfill is saved, which would otherwise end without them after a crash.
func saveWanted(ctx context.Context, store storage.Store, state storage.State, b *source.Backfill, repairs []storage.ID) error {
	now := uint32(time.Now().Unix())
	for some := range slices.Chunk(repairs, repairsACommit) {
		wanted := make([]storage.Sighting, len(some))
		for i, id := range some {
			wanted[i] = storage.Sighting{ID: b.WantedID(id), At: now}
		}
		if _, err := store.Commit(ctx, storage.Change{State: state, Seen: wanted}); err != nil {
			return err
		}
	}
	return nil
}

// CancelBackfill ends one where it stands.
func (s *Source) CancelBackfill(ctx context.Context, id string) error {
	kind, err := s.backfiller()
	if err != nil {
		return err
	}
	err = s.editPosition(ctx, func(_ storage.Store, _ storage.State, position []byte) ([]byte, error) {
		all, err := kind.Backfills(position)
		if err == nil && !slices.ContainsFunc(all, func(b source.Backfill) bool { return b.ID == id && b.EndedAt.IsZero() }) {
			return nil, fmt.Errorf("%w waiting or running: %.40q", ErrNoBackfill, id)
		}
		return kind.WithoutBackfill(position, id)
	})
	if err == nil {
		s.log.Info("the backfill " + id + " has been cancelled by hand")
	}
	return err
}

// editPosition replaces the saved position, which stays that of the server that it came from.
func (s *Source) editPosition(ctx context.Context, edit func(store storage.Store, before storage.State, position []byte) ([]byte, error)) error {
	return s.Edit(ctx, func(store storage.Store) error {
		state, err := store.Load(ctx)
		if errors.Is(err, storage.ErrNotFound) {
			state = storage.State{SavedAt: time.Now(), Position: []byte("{}")}
		} else if err != nil {
			return err
		}
		position, err := edit(store, state, []byte(s.secrets.Unseal(string(state.Position))))
		if err != nil {
			return err
		}
		state.Position = []byte(s.secrets.Seal(string(position)))
		_, err = store.Commit(ctx, storage.Change{State: state})
		return err
	})
}

package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/internal/engine/cluster"
	"http_loader/internal/source"
	"http_loader/storage"
	"http_loader/storage/bolt"
)

// state is a source's saved position. Only whoever has the control's turn changes it.
type state struct {
	config  *source.Config
	log     *slog.Logger
	stats   *stats
	keeping Keeping
	origin  string // empty for files

	dir    storage.Dir
	given  storage.Store   // in place of a file
	member *cluster.Member // likewise
	store  storage.Store   // nil while it is not held
	err    error           // why it could not be had at first
	loaded bool

	letters   deadletter.Queue
	unsaved   unsavedIDs
	evictedAt time.Time
	announced bool

	mu sync.Mutex
	// position is the one last saved, or nil. Going back uses it, so a secret that only this process
	// knows is still in it.
	position []byte
	savedAt  time.Time
}

var errOtherOrigin = errors.New("the saved position belongs to another server")

// originHash is what is stored of the origin, as the host may be a secret.
func (s *state) originHash() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.origin))) }

func (s *state) setPosition(position []byte, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.position, s.savedAt = position, at
}

func (s *state) load(ctx context.Context) error {
	saved, err := s.store.Load(ctx)
	var position []byte
	switch age := time.Since(saved.SavedAt); {
	case errors.Is(err, storage.ErrNotFound):
	case err != nil:
		return err
	case !s.announced && s.config.DataExp > 0 && age > s.config.DataExp:
		s.log.Warn(fmt.Sprintf("the saved position is %s old, which is over data_exp, so it is dropped", age.Round(time.Second)))
	case saved.Origin != s.originHash() && saved.Origin != "":
		return fmt.Errorf("%w than %s; give this input an alias of its own, or reset its state in %s to start afresh",
			errOtherOrigin, s.origin, s.place())
	default:
		position = []byte(s.config.Secrets.Unseal(string(saved.Position)))
	}
	if err := s.loadLetters(ctx); err != nil {
		return err
	}
	s.setPosition(position, saved.SavedAt)
	s.loaded = true
	return nil
}

func (s *state) loadLetters(ctx context.Context) error {
	var store deadletter.Store = s.store
	if s.keeping == ReadOnly {
		store = unchangingLetters{s.store}
	}
	if err := s.letters.Load(ctx, store); err != nil {
		return err
	}
	if !s.announced {
		s.letters.Hurry()
	}
	return nil
}

// unchangingLetters lets a trial change its queue in memory alone.
type unchangingLetters struct{ deadletter.Reader }

func (unchangingLetters) ChangeDeadLetters(context.Context, map[string][]byte) error { return nil }

// restore puts a planner at the saved position. The store is held.
func (s *state) restore(ctx context.Context, planner source.Planner) error {
	if !s.loaded {
		if err := s.load(ctx); err != nil {
			return err
		}
	}
	s.unsaved.clear()
	if err := planner.Restore(s.position); err != nil {
		return fmt.Errorf("%s: %w: %w; reset it to start afresh", s.place(), storage.ErrCorrupt, err)
	}
	if !s.announced && s.keeping != Throwaway {
		s.announced = true
		s.announce()
	}
	if s.position == nil && s.config.Anchored {
		// start_from must not slide while the API is down. No server has had a say in this position yet,
		// so it may be kept when a wrong URL is put right.
		return s.commit(ctx, "", mark{position: planner.Position()})
	}
	return nil
}

// announce says where the source starts. It is left until polling begins, when every other input of
// this process has claimed its file.
func (s *state) announce() {
	if s.position != nil {
		s.log.Info("resuming from " + s.place())
		return
	}
	message := "starting with no saved position; it will be kept in " + s.place()
	if s.keeping == ReadOnly {
		message = "starting with no saved position"
	} else if others := bolt.Unclaimed(s.dir); len(others) > 0 && s.member == nil {
		s.log.Warn(message + "; no running input claims " + strings.Join(others[:min(len(others), 20)], ", ") +
			" there: if one of them was this input's, stop and rename it")
		return
	}
	s.log.Info(message)
}

func (s *state) save(ctx context.Context, m mark) error { return s.commit(ctx, s.originHash(), m) }

func (s *state) commit(ctx context.Context, origin string, m mark) error {
	text, err := m.position()
	if err != nil || s.keeping == ReadOnly {
		return err
	}
	now := time.Now()
	evicted, err := s.store.Commit(ctx, storage.Change{
		State: storage.State{Origin: origin, SavedAt: now, Position: []byte(s.config.Secrets.Seal(string(text)))},
		Seen:  m.seen, ForgetBefore: m.forgetBefore,
	})
	if err != nil {
		return fmt.Errorf("cannot save the position: %w", err)
	}
	s.setPosition(text, now)
	s.unsaved.saved(m.seen)
	if err := s.letters.Remove(ctx, m.redelivered...); err != nil {
		return err
	}
	if evicted > 0 && time.Since(s.evictedAt) >= reminder {
		s.evictedAt = now
		s.log.Warn(fmt.Sprintf("the store of seen ids is full, so %d that are still needed were dropped; their events "+
			"may be delivered again; shorten sweep or overlap", evicted))
	}
	if lease, ok := s.store.(storage.Lease); ok && lease.Restored() {
		s.log.Warn("the store had lost this source's state, and the position was written back; " +
			"seen ids were not, so some events may be delivered again")
	}
	return nil
}

var errThrowaway = errors.New("this run keeps no state, so it must not spend a token that the server may replace; " +
	"stop the running input first, or sign in another way")

// Credentials implements client.Vault.
func (s *state) Credentials(ctx context.Context) (map[string][]byte, error) {
	if s.keeping == Throwaway {
		return nil, errThrowaway
	}
	if s.store == nil {
		return nil, errors.New("this node does not hold the lease")
	}
	return s.store.Credentials(ctx)
}

// SetCredential implements client.Vault.
func (s *state) SetCredential(ctx context.Context, name string, value []byte) error {
	return s.store.SetCredential(ctx, name, value)
}

package poll

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"http_loader/internal/client"
	"http_loader/internal/config"
	"http_loader/internal/paging"
	"http_loader/storage"
)

// state is a source's claim on its saved position.
type state struct {
	config *config.Source
	log    *slog.Logger
	home   *url.URL
	origin string // a hash, as the host may be a secret

	dir   storage.Dir
	given storage.Store // in place of a file
	store storage.Store // nil until it could be read
	err   error         // why it could not
	// position is the one last saved, or nil. Going back uses it, so a secret that only this process
	// knows is still in it.
	position  []byte
	unsaved   unsavedIDs
	evictedAt time.Time
	announced bool
	// throwaway says that the state lasts only for this run.
	throwaway bool
}

var errOtherOrigin = errors.New("the saved position belongs to another server")

func newState(o Options, home *url.URL, log *slog.Logger) *state {
	return &state{
		config: o.Config, log: log, home: home, given: o.Store, throwaway: o.Range != nil,
		origin: fmt.Sprintf("%x", sha256.Sum256([]byte(client.Origin(home)))),
	}
}

// claim refuses what the config must cure. A damaged file or a full disk is instead left in err, so
// that it does not keep Fluent Bit and its other inputs from starting.
func (s *state) claim(ctx context.Context) error {
	var err error
	if s.throwaway {
		s.dir.Path, err = os.MkdirTemp("", "http_loader-")
		s.announced = true
	} else {
		s.dir, err = storage.OpenDir(s.config.DataDir)
	}
	if err != nil && !storage.IsFull(err) {
		return &config.Error{Key: "data_dir", Err: err}
	}
	if s.dir.Temporary {
		s.log.Warn("the state is kept in " + s.dir.Path + ", which may not outlive a reboot or a container; set data_dir")
	}
	switch s.err = s.open(ctx); {
	case errors.Is(s.err, storage.ErrInUse):
		return fmt.Errorf("%w by another input or process; give each input an alias of its own", s.err)
	case errors.Is(s.err, errOtherOrigin):
		return s.err
	case errors.Is(s.err, fs.ErrPermission):
		return &config.Error{Key: "data_dir", Err: s.err}
	}
	return nil
}

func (s *state) path() string { return s.dir.File(s.config.ID) }

func (s *state) open(ctx context.Context) error {
	store := s.given
	if store == nil {
		if _, err := storage.OpenDir(s.dir.Path); err != nil {
			return err
		}
		file, err := storage.OpenFile(s.path())
		if err != nil {
			return err
		}
		store = file
	}
	if err := s.load(ctx, store); err != nil {
		return errors.Join(err, store.Close())
	}
	s.store = store
	return nil
}

func (s *state) load(ctx context.Context, store storage.Store) error {
	saved, err := store.Load(ctx)
	switch age := time.Since(saved.SavedAt); {
	case errors.Is(err, storage.ErrNotFound):
	case err != nil:
		return err
	case s.config.DataExp > 0 && age > s.config.DataExp:
		s.log.Warn(fmt.Sprintf("the saved position is %s old, which is over data_exp, so it is dropped", age.Round(time.Second)))
	case saved.Origin != s.origin && saved.Origin != "":
		return fmt.Errorf("%w than %s; give this input an alias of its own, or remove %s to start afresh",
			errOtherOrigin, client.Origin(s.home), s.path())
	default:
		s.position = []byte(s.config.Secrets.Unseal(string(saved.Position)))
	}
	return nil
}

// restore puts a planner at the saved position.
func (s *state) restore(ctx context.Context, planner paging.Planner) error {
	if s.store == nil {
		if s.err = s.open(ctx); s.err != nil {
			return s.err
		}
	}
	s.unsaved.clear()
	if err := planner.Restore(s.position); err != nil {
		return fmt.Errorf("%s: %w: %w; remove the file and restart to start afresh", s.path(), storage.ErrCorrupt, err)
	}
	if !s.announced {
		s.announced = true
		s.announce()
	}
	if s.position == nil && s.config.Windows.On {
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
		s.log.Info("resuming from " + s.path())
		return
	}
	message := "starting with no saved position; it will be kept in " + s.path()
	if others := s.dir.Unclaimed(); len(others) > 0 {
		s.log.Warn(message + "; no input claims " + strings.Join(others[:min(len(others), 20)], ", ") +
			" there: if one of them was this input's, stop and rename it")
		return
	}
	s.log.Info(message)
}

func (s *state) save(ctx context.Context, m mark) error { return s.commit(ctx, s.origin, m) }

func (s *state) commit(ctx context.Context, origin string, m mark) error {
	text, err := m.position()
	if err != nil {
		return err
	}
	evicted, err := s.store.Commit(ctx, storage.Change{
		State: storage.State{Origin: origin, SavedAt: time.Now(), Position: []byte(s.config.Secrets.Seal(string(text)))},
		Seen:  m.seen, ForgetBefore: m.forgetBefore,
	})
	if err != nil {
		return fmt.Errorf("cannot save the position: %w", err)
	}
	s.position = text
	s.unsaved.saved(m.seen)
	if evicted > 0 && time.Since(s.evictedAt) >= reminder {
		s.evictedAt = time.Now()
		s.log.Warn(fmt.Sprintf("the store of seen ids is full, so %d that are still needed were dropped; their events "+
			"may be delivered again; shorten sweep or overlap", evicted))
	}
	return nil
}

var errThrowaway = errors.New("a rotating token cannot be used by a run that keeps no state")

// Credentials implements client.Vault.
func (s *state) Credentials(ctx context.Context) (map[string][]byte, error) {
	if s.throwaway {
		return nil, errThrowaway
	}
	return s.store.Credentials(ctx)
}

// SetCredential implements client.Vault.
func (s *state) SetCredential(ctx context.Context, name string, value []byte) error {
	return s.store.SetCredential(ctx, name, value)
}

func (s *state) close() (err error) {
	if s.store != nil {
		err = s.store.Close()
	}
	if s.throwaway {
		err = errors.Join(err, os.RemoveAll(s.dir.Path))
	}
	return err
}

package poll

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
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
	announced bool
}

var errOtherOrigin = errors.New("the saved position belongs to another server")

// openState refuses what the config must cure. A damaged file or a full disk is instead left in err, so
// that it does not keep Fluent Bit and its other inputs from starting.
func openState(ctx context.Context, c *config.Source, home *url.URL, given storage.Store, log *slog.Logger) (*state, error) {
	s := &state{config: c, log: log, home: home, given: given}
	s.origin = fmt.Sprintf("%x", sha256.Sum256([]byte(client.Origin(home))))
	var err error
	if s.dir, err = storage.OpenDir(c.DataDir); err != nil && !storage.IsFull(err) {
		return nil, &config.Error{Key: "data_dir", Err: err}
	}
	if s.dir.Temporary {
		log.Warn("the state is kept in " + s.dir.Path + ", which may not outlive a reboot or a container; set data_dir")
	}
	switch s.err = s.open(ctx); {
	case errors.Is(s.err, storage.ErrInUse):
		return nil, fmt.Errorf("%w by another input or process; give each input an alias of its own", s.err)
	case errors.Is(s.err, errOtherOrigin):
		return nil, s.err
	case errors.Is(s.err, fs.ErrPermission):
		return nil, &config.Error{Key: "data_dir", Err: s.err}
	}
	return s, nil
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
	case saved.Origin != s.origin:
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
	if err := planner.Restore(s.position); err != nil {
		return fmt.Errorf("%s: %w: %w; remove the file and restart to start afresh", s.path(), storage.ErrCorrupt, err)
	}
	if !s.announced {
		s.announced = true
		s.announce()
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

func (s *state) save(ctx context.Context, position paging.Position) error {
	text, err := position()
	if err != nil {
		return err
	}
	sealed := s.config.Secrets.Seal(string(text))
	if _, err := s.store.Commit(ctx, storage.Change{State: storage.State{Origin: s.origin, SavedAt: time.Now(), Position: []byte(sealed)}}); err != nil {
		return err
	}
	s.position = text
	return nil
}

func (s *state) close() error {
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"http_loader/internal/config"
	"http_loader/internal/engine/cluster"
	"http_loader/internal/engine/status"
	"http_loader/internal/httpclient/live"
	"http_loader/storage"
	"http_loader/storage/bolt"
)

// A file is held from Claim to Close. In a cluster, the lease is held while this node polls, or for one Edit.

// Claim opens and loads the state of a source whose server is origin. It fails only if the config must change. A
// damaged file or a full disk is left to Err, so that it does not keep Fluent Bit and its other inputs from starting.
func (s *State) Claim(ctx context.Context, origin string) error {
	s.origin = origin
	if err := s.chooseDir(); err != nil && (!storage.IsFull(err) || s.mode == Ephemeral) {
		return &config.Error{Key: "data_dir", Err: err}
	}
	if c := s.config.Cluster; c.URL.IsSet() && s.mode != Ephemeral && s.given == nil {
		return s.join(c)
	}
	if s.dir.Temporary {
		s.log.Warn("the state is kept in " + s.dir.Path + ", which may not outlive a reboot or a container; set data_dir")
	}
	s.err = s.open(ctx)
	if s.err == nil {
		s.err = s.load(ctx)
	}
	switch {
	case errors.Is(s.err, storage.ErrInUse) && s.mode == ReadOnly:
		return s.becomeEphemeral(ctx)
	case errors.Is(s.err, storage.ErrInUse):
		return fmt.Errorf("%w by another input or process; stop that process, or give each input an alias of its own", s.err)
	case errors.Is(s.err, errOtherOrigin) && s.mode != Repair:
		return s.err
	case errors.Is(s.err, fs.ErrPermission):
		return &config.Error{Key: "data_dir", Err: s.err}
	}
	return nil
}

func (s *State) chooseDir() (err error) {
	if s.mode == Ephemeral {
		s.dir.Path, err = os.MkdirTemp("", "http_loader-")
	} else {
		s.dir, err = storage.OpenDir(s.config.DataDir)
	}
	return err
}

func (s *State) join(c config.Cluster) (err error) {
	url := func() (string, error) { return c.URL.GetEscaped(live.EscapeInURL) }
	s.member, err = cluster.Join(url, s.config.ID, c.LeaseTTL)
	switch {
	case errors.Is(err, cluster.ErrShared):
		return fmt.Errorf("%w; give each input an alias of its own", err)
	case err != nil:
		return &config.Error{Key: "state_url", Err: err}
	}
	return nil
}

// becomeEphemeral lets a ReadOnly run go on beside the running input, from no position.
func (s *State) becomeEphemeral(ctx context.Context) error {
	s.log.Info("the saved state is in use, so this run starts from no position")
	err := s.Close()
	s.mode, s.member, s.dir = Ephemeral, nil, storage.Dir{}
	return errors.Join(err, s.Claim(ctx, s.origin))
}

// place says where the state is.
func (s *State) place() string {
	if s.member != nil {
		return "the store at state_url, as " + s.config.ID
	}
	return bolt.Path(s.dir, s.config.ID)
}

// open gets hold of the store, if it is to be had now.
func (s *State) open(ctx context.Context) (err error) {
	switch {
	case s.store != nil:
	case s.given != nil:
		s.store = s.given
	case s.member != nil:
		s.store, err = s.member.Acquire(ctx)
	default:
		file, err := bolt.Open(s.dir, s.config.ID, s.log)
		if err != nil {
			return err
		}
		if s.config.OneOfMany {
			file.AllowRest()
		}
		s.store = file
	}
	return err
}

// Acquire gets hold of the store. In a cluster, all but a single poll wait for this node's turn.
func (s *State) Acquire(ctx context.Context) error {
	if s.member != nil && !s.once {
		return s.awaitLease(ctx)
	}
	err := s.open(ctx)
	if errors.Is(err, storage.ErrInUse) && s.mode == ReadOnly {
		return s.becomeEphemeral(ctx)
	}
	return err
}

func (s *State) awaitLease(ctx context.Context) (err error) {
	outage := s.tracker.NewOutage(status.Leasing, status.StateFault)
	standby := false
	s.store, err = s.member.Await(ctx, func(why error) {
		if !errors.Is(why, cluster.ErrStandby) {
			outage.Report(fmt.Errorf("polling waits for the store: %w", why), "")
			return
		}
		outage.End("the store answers")
		s.tracker.StandBy()
		if !standby {
			standby = true
			s.log.Info("standing by: " + why.Error())
		}
	})
	if err == nil {
		outage.End("the store answers")
		if s.announced || standby {
			s.log.Info("this node, " + cluster.Name() + ", now polls this source")
		}
	}
	return err
}

// KeepLease renews the lease, or watches the file, until release is called. It calls lose if the position
// that was loaded can no longer be relied on.
func (s *State) KeepLease(ctx context.Context, handOver func(), lose func(error)) (release func()) {
	if file, ok := s.store.(*bolt.File); ok {
		var stop func() error
		if s.config.OneOfMany {
			stop = file.WatchResting(lose)
		} else {
			stop = watch(ctx, file.Watch, lose)
		}
		return func() {
			if stop() != nil {
				s.loaded = false
			}
		}
	}
	lease, ok := s.store.(storage.Lease)
	if !ok || s.member == nil {
		return func() {}
	}
	stop := watch(ctx, func(ctx context.Context) error { return s.member.Keep(ctx, lease, handOver) }, lose)
	return func() {
		_ = stop()        // lose has been told
		_ = lease.Close() // one that cannot be released runs out
		s.store, s.loaded = nil, false
	}
}

// watch calls run in the background until stop is called, and passes its error to lose and to stop's caller.
func watch(ctx context.Context, run func(context.Context) error, lose func(error)) (stop func() error) {
	// A lease must outlive ctx by the last save.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error, 1)
	go func() {
		err := run(ctx)
		if err != nil {
			lose(err)
		}
		done <- err
	}()
	return func() error {
		cancel()
		return <-done
	}
}

// Edit runs f on the store, and then loads what it has left there.
func (s *State) Edit(ctx context.Context, f func(storage.Store) error) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	defer s.KeepLease(ctx, nil, func(error) {})() // its writes are fenced, and fail by themselves
	s.loaded = false
	if err := f(s.store); err != nil {
		return err
	}
	if err := s.load(ctx); !errors.Is(err, errOtherOrigin) {
		return err
	}
	return nil // the next Restore reports it
}

// Close releases the state to others.
func (s *State) Close() (err error) {
	if s.store != nil {
		err = s.store.Close()
	}
	if s.member != nil {
		err = errors.Join(err, s.member.Leave())
	}
	if s.mode == Ephemeral && s.dir.Path != "" {
		err = errors.Join(err, os.RemoveAll(s.dir.Path))
	}
	s.store = nil
	return err
}

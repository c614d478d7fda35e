package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"http_loader/storage"
	"http_loader/storage/server"
)

// releaseTimeout bounds Close. A lease that could not be released runs out by itself.
const releaseTimeout = 2 * time.Second

// A lease implements storage.Lease. It reads ids through its View.
type lease struct {
	View
	node             string
	token            int64
	ttl              time.Duration
	closed, restored atomic.Bool
	evicted          storage.HighWater

	lock    chan struct{}  // guards what follows; a channel, so that the wait can be cancelled
	sent    int64          // the serial of the last write tried
	saved   server.Record  // as the server last acknowledged
	entries server.Entries // likewise; the values are replaced and never changed, so that they can be shared
}

// locked runs work under the lock.
func (l *lease) locked(ctx context.Context, work func() error) error {
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// whileOpen runs work under the lock, unless the lease is closed by then.
func (l *lease) whileOpen(ctx context.Context, work func() error) error {
	return l.locked(ctx, func() error {
		if l.closed.Load() {
			return storage.ErrClosed
		}
		return work()
	})
}

// send makes a write, and makes it again together with our copy if the server is behind.
func (l *lease) send(ctx context.Context, w server.Write) (evicted int, err error) {
	result, err := l.attempt(ctx, w)
	if err == nil && result.Verdict == server.Behind {
		w.Restore = true
		if w.State == nil {
			w.State = append([]byte{}, l.saved.State...)
		}
		if w.Credentials == nil {
			w.Credentials = append([]byte{}, l.saved.Credentials...)
		}
		if !w.ClearSeen {
			w.Evicted = max(w.Evicted, l.evicted.Load())
		}
		w.Entries = server.Entries{Stamp: rand.Text(), Values: storage.WithChanges(l.entries.Values, w.Entries.Values)}
		l.restored.Store(true)
		result, err = l.attempt(ctx, w)
	}
	switch {
	case err != nil || result.Verdict == server.Accepted:
		return result.Evicted, err
	case result.Verdict == server.Taken:
		return 0, storage.ErrLeaseLost
	}
	return 0, unexpected(result.Verdict)
}

func (l *lease) attempt(ctx context.Context, w server.Write) (server.WriteReply, error) {
	l.sent++
	w.Source, w.Node, w.Token, w.Serial = l.source, l.node, l.token, l.sent
	w.Acknowledged, w.Limit = l.saved.Serial, l.cluster.SeenLimit
	if !l.closed.Load() {
		w.TTL = l.ttl
	}
	result, err := call(ctx, l.cluster, func(ctx context.Context, s server.Server) (server.WriteReply, error) { return s.Apply(ctx, w) })
	if err != nil && w.Entries.Stamp != "" {
		l.entries.Stamp = unknownStamp // the write may have arrived
	}
	if err != nil || result.Verdict != server.Accepted {
		return result, err
	}
	// A server may lose a bare renewal without having lost anything.
	if w.State != nil {
		l.saved.Serial, l.saved.State = w.Serial, w.State
	}
	if w.Credentials != nil {
		l.saved.Serial, l.saved.Credentials = w.Serial, w.Credentials
	}
	if w.Entries.Stamp != "" {
		l.saved.Serial, l.entries = w.Serial, entriesAfter(l.entries, w)
	}
	if w.ClearSeen {
		l.evicted.Store(0)
	}
	l.evicted.Raise(result.Through)
	return result, nil
}

func (l *lease) write(ctx context.Context, w server.Write) (evicted int, err error) {
	err = l.whileOpen(ctx, func() error {
		evicted, err = l.send(ctx, w)
		return err
	})
	return evicted, err
}

// refresh brings the copy and the server together. The server is ahead after a write whose answer was lost.
func (l *lease) refresh(ctx context.Context) error {
	r, err := l.read(ctx)
	switch {
	case err != nil:
	case r.Token == l.token && r.Serial >= l.saved.Serial:
		l.saved.State, l.saved.Credentials = r.State, r.Credentials
	default:
		_, err = l.send(ctx, server.Write{})
	}
	return err
}

func (l *lease) current(ctx context.Context) (r server.Record, err error) {
	err = l.whileOpen(ctx, func() error {
		err := l.refresh(ctx)
		r = l.saved
		return err
	})
	return r, err
}

func (l *lease) Load(ctx context.Context) (storage.State, error) {
	r, err := l.current(ctx)
	if err != nil {
		return storage.State{}, err
	}
	return decodeState(r)
}

func (l *lease) Credentials(ctx context.Context) (map[string][]byte, error) {
	r, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	return decodeCredentials(r)
}

func (l *lease) Commit(ctx context.Context, change storage.Change) (int, error) {
	if err := change.Check(); err != nil {
		return 0, err
	}
	state, err := encodeState(change.State)
	if err != nil {
		return 0, err
	}
	return l.write(ctx, server.Write{
		Record:       server.Record{State: state},
		Seen:         storage.PackSightings(newestOfEach(change.Seen)),
		ForgetBefore: change.ForgetBefore,
		Evicted:      change.Evicted,
		Entries:      coverageShelf.change(change.Coverage),
	})
}

func (l *lease) Seen(ctx context.Context, ids []storage.ID) ([]uint32, error) {
	found, err := l.lookup(ctx, ids)
	l.evicted.Raise(found.Evicted)
	return found.Dates, err
}

func (l *lease) Evicted() uint32 { return l.evicted.Load() }

// newestOfEach returns one sighting for each id, as a server wants them.
func newestOfEach(sightings []storage.Sighting) []storage.Sighting {
	sorted := slices.Clone(sightings)
	slices.SortFunc(sorted, func(a, b storage.Sighting) int {
		return cmp.Or(bytes.Compare(a.ID[:], b.ID[:]), cmp.Compare(b.At, a.At))
	})
	return slices.CompactFunc(sorted, func(a, b storage.Sighting) bool { return a.ID == b.ID })
}

func (l *lease) Clear(ctx context.Context) error {
	_, err := l.write(ctx, server.Write{Record: server.Record{State: []byte{}}, ClearSeen: true})
	return err
}

func (l *lease) SetCredential(ctx context.Context, name string, value []byte) error {
	return l.whileOpen(ctx, func() error {
		if err := l.refresh(ctx); err != nil {
			return err
		}
		credentials, err := decodeCredentials(l.saved)
		if err != nil {
			return err
		}
		credentials[name] = value
		encoded, err := json.Marshal(credentials)
		if err == nil {
			_, err = l.send(ctx, server.Write{Record: server.Record{Credentials: encoded}})
		}
		return err
	})
}

func (l *lease) Renew(ctx context.Context) error {
	_, err := l.write(ctx, server.Write{})
	return err
}

func (l *lease) Restored() bool { return l.restored.Swap(false) }

func (l *lease) Close() error {
	if l.closed.Swap(true) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	return l.release(ctx)
}

// abandon ends a lease that was never handed out. Unlike release, it puts nothing back.
func (l *lease) abandon(ctx context.Context) {
	l.closed.Store(true)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, _ = l.attempt(ctx, server.Write{}) // otherwise it runs out
}

// release ends a closed lease on the server. It may be repeated.
func (l *lease) release(ctx context.Context) error {
	return l.locked(ctx, func() error {
		if _, err := l.send(ctx, server.Write{}); !errors.Is(err, storage.ErrLeaseLost) {
			return err
		}
		return nil
	})
}

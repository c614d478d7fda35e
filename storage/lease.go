package storage

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"
)

// releaseLimit bounds Close. A lease that could not be released runs out by itself.
const releaseLimit = 2 * time.Second

// A Lease is a Store that one node holds for a time. Once another has acquired the source, every write,
// Renew, Load, Credentials and DeadLetters gives ErrLeaseLost. Until then it works, even after it has run
// out. Close releases it at once.
//
// A lease keeps a copy of the state, the credentials and the dead letters. If the server turns out to have
// lost writes, as a Redis without persistence does in a restart, the next of those calls puts the copy back.
type Lease interface {
	Store
	// Renew starts the lease's time again. So does every write.
	Renew(ctx context.Context) error
	// Restored reports whether the copy was put back since it was last asked. Seen ids are not in the copy,
	// so some events may then be repeated.
	Restored() bool
}

type lease struct {
	View
	node             string
	token            int64
	ttl              time.Duration
	closed, restored atomic.Bool

	turn    chan struct{} // a lock on what follows, whose wait can be cancelled
	sent    int64         // the serial of the last write tried
	saved   record        // as the server last acknowledged
	letters letters       // likewise; the entries are replaced and never changed, so that they can be shared
}

func newLease(c *Cluster, b bid, r record) *lease {
	return &lease{View: View{c, b.source}, node: b.node, token: r.token, ttl: b.ttl, turn: make(chan struct{}, 1), saved: r}
}

func (l *lease) inTurn(ctx context.Context, work func() error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// whileOpen runs work in turn, unless the lease is closed by then.
func (l *lease) whileOpen(ctx context.Context, work func() error) error {
	return l.inTurn(ctx, func() error {
		if l.closed.Load() {
			return errClosed
		}
		return work()
	})
}

// send makes a write, and makes it again together with our copy if the server is behind.
func (l *lease) send(ctx context.Context, w write) (evicted int, err error) {
	result, err := l.attempt(ctx, w)
	if err == nil && result.verdict == behind {
		w.restore = true
		if w.state == nil {
			w.state = append([]byte{}, l.saved.state...)
		}
		if w.credentials == nil {
			w.credentials = append([]byte{}, l.saved.credentials...)
		}
		w.letters = letters{stamp: rand.Text(), entries: withChanges(l.letters.entries, w.letters.entries)}
		l.restored.Store(true)
		result, err = l.attempt(ctx, w)
	}
	switch {
	case err != nil || result.verdict == accepted:
		return result.evicted, err
	case result.verdict == taken:
		return 0, ErrLeaseLost
	}
	return 0, result.verdict.unexpected()
}

func (l *lease) attempt(ctx context.Context, w write) (outcome, error) {
	l.sent++
	w.source, w.node, w.token, w.serial = l.source, l.node, l.token, l.sent
	w.acknowledged, w.limit = l.saved.serial, l.cluster.seenLimit
	if !l.closed.Load() {
		w.ttl = l.ttl
	}
	result, err := call(ctx, l.cluster, func(ctx context.Context, s server) (outcome, error) { return s.apply(ctx, w) })
	if err != nil && w.letters.stamp != "" {
		l.letters.stamp = unknownStamp // the write may have arrived
	}
	if err != nil || result.verdict != accepted {
		return result, err
	}
	// A server may lose a bare renewal without having lost anything.
	if w.state != nil {
		l.saved.serial, l.saved.state = w.serial, w.state
	}
	if w.credentials != nil {
		l.saved.serial, l.saved.credentials = w.serial, w.credentials
	}
	if w.letters.stamp != "" {
		l.saved.serial, l.letters = w.serial, l.letters.after(w)
	}
	return result, nil
}

func (l *lease) write(ctx context.Context, w write) (evicted int, err error) {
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
	case r.token == l.token && r.serial >= l.saved.serial:
		l.saved.state, l.saved.credentials = r.state, r.credentials
	default:
		_, err = l.send(ctx, write{})
	}
	return err
}

func (l *lease) current(ctx context.Context) (r record, err error) {
	err = l.whileOpen(ctx, func() error {
		err := l.refresh(ctx)
		r = l.saved
		return err
	})
	return r, err
}

func (l *lease) Load(ctx context.Context) (State, error) {
	r, err := l.current(ctx)
	if err != nil {
		return State{}, err
	}
	return r.decodeState()
}

func (l *lease) Credentials(ctx context.Context) (map[string][]byte, error) {
	r, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	return r.decodeCredentials()
}

func (l *lease) Commit(ctx context.Context, change Change) (int, error) {
	if err := change.check(); err != nil {
		return 0, err
	}
	state, err := encodeState(change.State)
	if err != nil {
		return 0, err
	}
	newest := heapTable(len(change.Seen))
	newest.raiseAll(change.Seen)
	return l.write(ctx, write{
		record:       record{state: state},
		seen:         PackSightings(newest.sightings()),
		forgetBefore: change.ForgetBefore,
	})
}

func (l *lease) Clear(ctx context.Context) error {
	_, err := l.write(ctx, write{record: record{state: []byte{}}, clearSeen: true})
	return err
}

func (l *lease) SetCredential(ctx context.Context, name string, value []byte) error {
	return l.whileOpen(ctx, func() error {
		if err := l.refresh(ctx); err != nil {
			return err
		}
		credentials, err := l.saved.decodeCredentials()
		if err != nil {
			return err
		}
		credentials[name] = value
		encoded, err := json.Marshal(credentials)
		if err == nil {
			_, err = l.send(ctx, write{record: record{credentials: encoded}})
		}
		return err
	})
}

func (l *lease) Renew(ctx context.Context) error {
	_, err := l.write(ctx, write{})
	return err
}

func (l *lease) Restored() bool { return l.restored.Swap(false) }

func (l *lease) Close() error {
	if l.closed.Swap(true) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	return l.release(ctx)
}

// abandon ends a lease that was never handed out. Unlike release, it puts nothing back.
func (l *lease) abandon(ctx context.Context) {
	l.closed.Store(true)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
	defer cancel()
	_, _ = l.attempt(ctx, write{}) // otherwise it runs out
}

// release ends a closed lease on the server. It may be repeated.
func (l *lease) release(ctx context.Context) error {
	return l.inTurn(ctx, func() error {
		if _, err := l.send(ctx, write{}); !errors.Is(err, ErrLeaseLost) {
			return err
		}
		return nil
	})
}

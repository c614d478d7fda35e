package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/storage"
)

// A Member is one source of this node.
type Member struct {
	node     *node
	source   string
	ttl      time.Duration
	enlisted bool // under the node's lock
}

// Leave ends the membership. Its lease must be closed.
func (m *Member) Leave() error { return m.node.leave(m.source) }

// Peek returns the source's state, for reading only.
func (m *Member) Peek() storage.Store { return m.node.store.Peek(m.source) }

// Acquire takes the lease if it is free, whichever node ought to have it.
func (m *Member) Acquire(ctx context.Context) (storage.Lease, error) {
	return m.node.store.Acquire(ctx, m.source, Name(), leaseTime(m.ttl))
}

// Await takes the lease once it is this node's to take. Until then it tells waiting why not, again
// and again: ErrStandby, or what is wrong with the store.
func (m *Member) Await(ctx context.Context, waiting func(why error)) (storage.Lease, error) {
	for {
		ours, known, next, err := m.node.advice(m)
		if err == nil && known && ours {
			var lease storage.Lease
			if lease, err = m.Acquire(ctx); err == nil {
				return lease, nil
			}
		}
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, storage.ErrInUse), err == nil && known:
			waiting(ErrStandby)
		case err != nil:
			waiting(err)
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Keep renews a lease until ctx is done, or returns why it cannot be relied on any longer. With
// handOver set, it calls that once if another node ought to have the source.
func (m *Member) Keep(ctx context.Context, lease storage.Lease, handOver func()) error {
	life := leaseTime(m.ttl)
	renew := time.NewTimer(life / 4)
	defer renew.Stop()
	var beat <-chan struct{}
	for renewed := time.Now(); ; {
		if handOver != nil {
			var ours, known bool
			if ours, known, beat, _ = m.node.advice(m); known && !ours {
				handOver()
				handOver, beat = nil, nil
			}
		}
		select {
		case <-beat:
			continue
		case <-renew.C:
		case <-ctx.Done():
			return nil
		}
		// A lease that has run out is still good if no other node has taken it, so a late renewal is tried.
		asked := time.Now()
		call, cancel := context.WithTimeout(ctx, max(life-asked.Sub(renewed), life/4))
		err := lease.Renew(call)
		cancel()
		switch {
		case err == nil:
			renewed = asked
		case errors.Is(err, storage.ErrLeaseLost):
			return err
		case time.Since(renewed) >= life && ctx.Err() == nil:
			return fmt.Errorf("the lease cannot be renewed: %w", err)
		}
		renew.Reset(life / 4)
	}
}

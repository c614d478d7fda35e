package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/storage"
	"http_loader/storage/remote"
)

// A Member is one source of this node. Acquire, Await and Keep are called one at a time.
type Member struct {
	node   *node
	url    URL
	source string
	ttl    time.Duration
	active bool // heartbeats announce it; under the node's lock
	// sawHolder says that the last Acquire found another node holding the lease.
	sawHolder bool
}

// Peek returns the source's state, for reading only.
func (m *Member) Peek() remote.View { return m.node.store.Peek(m.source) }

// Acquire takes the lease if it is free, whichever node ought to have it.
func (m *Member) Acquire(ctx context.Context) (storage.Lease, error) {
	lease, err := m.node.store.Acquire(ctx, m.source, Name(), leaseTime(m.ttl))
	if taken := errors.Is(err, storage.ErrInUse); taken || err == nil {
		m.sawHolder = taken
	}
	return lease, err
}

// probeEvery is how many heartbeats a standby leaves the other node to take the lease.
const probeEvery = 4

// Await takes the lease once it is this node's to take. Until then it tells waiting why not, again
// and again: ErrStandby, or what is wrong with the store.
func (m *Member) Await(ctx context.Context, waiting func(why error)) (storage.Lease, error) {
	for beats := 0; ; {
		a, next, why := m.node.watch(m)
		switch {
		case why != nil:
			beats = 0
		case a == ours:
			lease, err := m.Acquire(ctx)
			if err == nil {
				return lease, nil
			}
			why = err
			if errors.Is(err, storage.ErrInUse) {
				why = ErrStandby
			}
		case a == theirs:
			why = ErrStandby
			beats++
			if !m.sawHolder && beats%probeEvery == 0 {
				m.probe(ctx)
			}
		}
		if why != nil && ctx.Err() == nil {
			waiting(why)
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// probe asks for a lease that another node ought to have. A refusal tells this process that the source
// has a state, and that its own copy is stale: should the store lose its data, this node then neither starts
// afresh nor goes back. If the store has lost it already and this node was the last holder, asking restores it.
func (m *Member) probe(ctx context.Context) {
	if lease, err := m.Acquire(ctx); err == nil {
		_ = lease.Close() // one that cannot be released runs out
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
			var a assignment
			a, beat, _ = m.node.watch(m)
			if a == theirs {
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
			return fmt.Errorf("polling waits for the store, as the lease cannot be renewed: %w", err)
		}
		renew.Reset(life / 4)
	}
}

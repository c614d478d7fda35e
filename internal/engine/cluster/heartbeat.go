package cluster

import (
	"context"
	"slices"
	"time"

	"http_loader/storage/remote"
)

// gatherTime lets the inputs of a starting process enlist before its first announcement.
const gatherTime = 100 * time.Millisecond

// heartbeat announces the node until ctx is done, and then takes that back.
func (n *node) heartbeat(ctx context.Context) {
	defer close(n.stopped)
	// An announcement that was abandoned could reach the store after the farewell, and undo it.
	patient := context.WithoutCancel(ctx)
	for rest := gatherTime; ; {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			call, cancel := context.WithTimeout(patient, farewellTime)
			defer cancel()
			_ = n.store.Leave(call, Name()) // otherwise the announcement runs out
			return
		}
		sources, ttl := n.enlisted()
		call, cancel := context.WithTimeout(patient, leaseTime(ttl))
		roster, err := n.store.Announce(call, Name(), sources, leaseTime(ttl))
		cancel()

		n.mu.Lock()
		n.view.update(roster, err, leaseTime(ttl))
		close(n.beat)
		n.beat = make(chan struct{})
		n.mu.Unlock()
		rest = min(ttl/10, time.Second)
	}
}

// enlisted returns the sources to announce, sorted, and the shortest lease_ttl among them.
func (n *node) enlisted() (sources []string, ttl time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ttl = time.Hour
	for source, m := range n.members {
		if m.enlisted {
			sources, ttl = append(sources, source), min(ttl, m.ttl)
		}
	}
	slices.Sort(sources)
	return sources, ttl
}

// A view is what a node believes of the others.
type view struct {
	roster remote.Roster
	err    error // of the last heartbeat
	// Until then, nodes that are missing after an outage are expected back.
	expectUntil time.Time
}

// update takes in a heartbeat's outcome. The first node back after an outage finds itself alone. It keeps
// to its old share for a while, as the others may hold positions and tokens that the store has not.
func (v *view) update(roster remote.Roster, err error, patience time.Duration) {
	recovered := v.err != nil
	if v.err = err; err != nil {
		return
	}
	if recovered && v.expectUntil.IsZero() {
		v.expectUntil = time.Now().Add(patience)
	}
	for name := range v.roster.Nodes {
		if _, back := roster.Nodes[name]; !back && time.Now().Before(v.expectUntil) {
			return
		}
	}
	v.roster, v.expectUntil = roster, time.Time{}
}

// An advice says which node should poll a source.
type advice int

const (
	undecided advice = iota // the source is not in the roster yet
	ours
	theirs
)

// advise has a source announced from the next heartbeat on. It returns the advice so far, a channel that
// is closed when there may be news, and what is wrong with the store.
func (n *node) advise(m *Member) (a advice, next <-chan struct{}, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	m.enlisted = true
	if n.stop == nil {
		var ctx context.Context
		ctx, n.stop = context.WithCancel(context.Background())
		go n.heartbeat(ctx)
	}
	switch _, announced := slices.BinarySearch(n.view.roster.Nodes[Name()], m.source); {
	case !announced:
	case n.view.roster.Prefers(Name(), m.source):
		a = ours
	default:
		a = theirs
	}
	return a, n.beat, n.view.err
}

package cluster

import (
	"context"
	"slices"
	"time"

	"http_loader/storage/remote"
)

// startDelay lets the inputs of a starting process join before its first announcement.
const startDelay = 100 * time.Millisecond

// heartbeat announces the node until ctx is done, and then takes that back.
func (n *node) heartbeat(ctx context.Context) {
	defer close(n.stopped)
	// An announcement that was abandoned could reach the store after Leave, and undo it.
	uncancelled := context.WithoutCancel(ctx)
	for wait := startDelay; ; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			call, cancel := context.WithTimeout(uncancelled, leaveTimeout)
			defer cancel()
			_ = n.store.Leave(call, Name()) // otherwise the announcement runs out
			return
		}
		sources, ttl := n.activeSources()
		call, cancel := context.WithTimeout(uncancelled, leaseTime(ttl))
		roster, err := n.store.Announce(call, Name(), sources, leaseTime(ttl))
		cancel()

		n.mu.Lock()
		n.view.update(roster, err, leaseTime(ttl))
		close(n.beat)
		n.beat = make(chan struct{})
		n.mu.Unlock()
		wait = min(ttl/10, time.Second)
	}
}

// activeSources returns the sources to announce, sorted, and the shortest lease_ttl among them.
func (n *node) activeSources() (sources []string, ttl time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ttl = time.Hour
	for source, m := range n.members {
		if m.active {
			sources, ttl = append(sources, source), min(ttl, m.ttl)
		}
	}
	slices.Sort(sources)
	return sources, ttl
}

// A view is what a node last learnt of the others.
type view struct {
	roster remote.Roster
	err    error // of the last heartbeat
	// Until then, nodes that are missing after an outage are expected back.
	expectUntil time.Time
}

// update takes in a heartbeat's outcome. The first node back after an outage finds itself alone. It keeps
// to its old share for a while, as the others may hold positions and tokens that the store has not.
func (v *view) update(roster remote.Roster, err error, grace time.Duration) {
	recovered := v.err != nil
	v.err = err
	if err != nil {
		return
	}
	if recovered && v.expectUntil.IsZero() {
		v.expectUntil = time.Now().Add(grace)
	}
	for name := range v.roster.Nodes {
		if _, back := roster.Nodes[name]; !back && time.Now().Before(v.expectUntil) {
			return
		}
	}
	v.roster, v.expectUntil = roster, time.Time{}
}

// An assignment says which node should poll a source.
type assignment int

const (
	undecided assignment = iota // the source is not in the roster yet
	ours
	theirs
)

// watch has a source announced from the next heartbeat on. It returns the assignment so far, a channel that
// is closed when there may be a change, and what is wrong with the store.
func (n *node) watch(m *Member) (a assignment, next <-chan struct{}, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	m.active = true
	if n.stop == nil {
		var ctx context.Context
		ctx, n.stop = context.WithCancel(context.Background())
		go n.heartbeat(ctx)
	}
	return n.view.assignmentOf(m.source), n.beat, n.view.err
}

func (v *view) assignmentOf(source string) assignment {
	if _, announced := slices.BinarySearch(v.roster.Nodes[Name()], source); !announced {
		return undecided
	}
	if v.roster.Prefers(Name(), source) {
		return ours
	}
	return theirs
}

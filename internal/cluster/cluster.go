// Package cluster decides which node polls a source, among those that share a store.
//
// Nodes announce the sources that they are configured for, and from that all agree on one node for
// each. That is only advice, which spreads the work: the lease is what keeps two from polling at once.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"http_loader/internal/secret"
	"http_loader/storage"
)

// Name is this process among the nodes.
var Name = sync.OnceValue(func() string {
	host, _ := os.Hostname() // the random part alone is unique
	return fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:6]))
})

// A node is this process on one store. Its sources share the connections and the heartbeat.
type node struct {
	key   string
	store *storage.Cluster
	stop  context.CancelFunc
	done  chan struct{}

	mu      sync.Mutex
	members map[string]*Member
	roster  storage.Roster
	err     error         // of the last heartbeat
	beat    chan struct{} // closed after each one
}

// nodes is global because inputs have no other way to meet.
var (
	nodesMu sync.Mutex
	nodes   = map[string]*node{}
)

// ErrShared means that two inputs of this process would have the same state.
var ErrShared = fmt.Errorf("%w by another input", storage.ErrInUse)

// Join makes a source known on the store at url. It connects to nothing yet.
func Join(url secret.Text, source string, ttl time.Duration) (*Member, error) {
	key, err := url.Get()
	if err != nil {
		return nil, err
	}
	nodesMu.Lock()
	defer nodesMu.Unlock()
	n := nodes[key]
	if n == nil {
		store, err := storage.OpenCluster(url.Get)
		if err != nil {
			return nil, err
		}
		n = &node{key: key, store: store, members: map[string]*Member{}, beat: make(chan struct{})}
		nodes[key] = n
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.members[source] != nil {
		return nil, ErrShared
	}
	m := &Member{node: n, source: source, ttl: ttl}
	n.members[source] = m
	return m, nil
}

// leave removes a source. After the last, the other nodes are told at once.
func (n *node) leave(source string) error {
	nodesMu.Lock()
	n.mu.Lock()
	delete(n.members, source)
	last, stop := len(n.members) == 0, n.stop
	if last {
		delete(nodes, n.key)
	}
	n.mu.Unlock()
	nodesMu.Unlock()
	if !last {
		return nil
	}
	if stop != nil {
		stop()
		<-n.done
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = n.store.Leave(ctx, Name()) // otherwise the announcement runs out
	}
	return n.store.Close()
}

// enlist has a source announced, from the next heartbeat on. The caller holds the lock.
func (n *node) enlist(m *Member) {
	if m.enlisted {
		return
	}
	m.enlisted = true
	if n.stop == nil {
		var ctx context.Context
		ctx, n.stop = context.WithCancel(context.Background())
		n.done = make(chan struct{})
		go n.heartbeat(ctx)
	}
}

// gatherTime lets the inputs of a starting process enlist before its first announcement.
const gatherTime = 100 * time.Millisecond

func (n *node) heartbeat(ctx context.Context) {
	defer close(n.done)
	for rest := gatherTime; ; {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return
		}
		sources, ttl := n.enlisted()
		call, cancel := context.WithTimeout(ctx, leaseTime(ttl))
		roster, err := n.store.Announce(call, Name(), sources, leaseTime(ttl))
		cancel()

		n.mu.Lock()
		if n.err = err; err == nil {
			n.roster = roster
		}
		close(n.beat)
		n.beat = make(chan struct{})
		n.mu.Unlock()
		rest = min(ttl/10, time.Second)
	}
}

// enlisted returns the sources to announce, and the shortest lease_ttl among them.
func (n *node) enlisted() (sources []string, ttl time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ttl = time.Hour
	for _, source := range slices.Sorted(maps.Keys(n.members)) {
		if m := n.members[source]; m.enlisted {
			sources, ttl = append(sources, source), min(ttl, m.ttl)
		}
	}
	return sources, ttl
}

// advice reports whether this node should poll a source, and returns a channel that is closed when
// there may be news. Until the source is in the roster, there is no advice.
func (n *node) advice(m *Member) (ours, known bool, next <-chan struct{}, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.enlist(m)
	_, known = slices.BinarySearch(n.roster.Nodes[Name()], m.source)
	return n.roster.Prefers(Name(), m.source), known, n.beat, n.err
}

// leaseTime is what is asked of the store: the rest of lease_ttl is for another node to notice.
func leaseTime(ttl time.Duration) time.Duration { return ttl * 7 / 10 }

// ErrStandby means that another node polls the source.
var ErrStandby = errors.New("another node polls this source")

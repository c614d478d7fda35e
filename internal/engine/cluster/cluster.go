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
	"os"
	"strings"
	"sync"
	"time"

	"http_loader/storage"
	"http_loader/storage/remote"
)

var (
	// ErrShared means that two inputs of this process would have the same state.
	ErrShared = fmt.Errorf("%w by another input", storage.ErrInUse)
	// ErrStandby means that another node polls the source.
	ErrStandby = errors.New("another node polls this source")
)

// Name is this process among the nodes.
var Name = sync.OnceValue(func() string {
	host, _ := os.Hostname() // the random part alone is unique
	return fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:6]))
})

// A URL gives the store's address as it is now, as its password may be rotated.
type URL func() (string, error)

// A node is this process on one store. Its sources share the connections and the heartbeat.
type node struct {
	key   string
	store *remote.Cluster

	mu      sync.Mutex
	members map[string]*Member
	url     URL                // a member's
	stop    context.CancelFunc // of the heartbeat; nil until it starts
	stopped chan struct{}
	view    view
	beat    chan struct{} // closed after each heartbeat
}

// nodes is global because inputs have no other way to meet.
var (
	nodesMu sync.Mutex
	nodes   = map[string]*node{}
)

// Join makes a source known on the store at url. It connects to nothing yet.
func Join(url URL, source string, ttl time.Duration) (*Member, error) {
	key, err := url()
	if err != nil {
		return nil, err
	}
	nodesMu.Lock()
	defer nodesMu.Unlock()
	n := nodes[key]
	if n == nil {
		n = &node{key: key, url: url, members: map[string]*Member{}, stopped: make(chan struct{}), beat: make(chan struct{})}
		n.store, err = remote.Open(n.address)
		if err != nil {
			return nil, err
		}
		nodes[key] = n
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.members[source] != nil {
		return nil, ErrShared
	}
	m := &Member{node: n, url: url, source: source, ttl: ttl}
	n.members[source] = m
	return m, nil
}

func (n *node) address() (string, error) {
	n.mu.Lock()
	url := n.url
	n.mu.Unlock()
	return url()
}

// leaveTimeout is how long a node waits to take back its announcement, which otherwise runs out.
const leaveTimeout = 2 * time.Second

// Leave ends the membership, whose lease must be closed. After the last, the other nodes are told at once.
func (m *Member) Leave() error {
	n := m.node
	nodesMu.Lock()
	n.mu.Lock()
	delete(n.members, m.source)
	for _, other := range n.members {
		n.url = other.url // reading a secret may write to its input's log, which ends with the input
		break
	}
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
		select {
		case <-n.stopped:
		case <-time.After(leaveTimeout):
		}
	}
	return n.store.Close()
}

// leaseTime is what is asked of the store: the rest of lease_ttl is for another node to notice.
func leaseTime(ttl time.Duration) time.Duration { return ttl * 7 / 10 }

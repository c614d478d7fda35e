package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"http_loader/storage/server"
)

// A Roster says which nodes are alive, and which of them should poll each source. It is only advice:
// the lease decides.
type Roster struct {
	// Nodes has the sources that each live node is configured for.
	Nodes     map[string][]string
	preferred map[string]string
}

// Prefers reports whether node should poll source. It does when no live node has announced the source.
// Nodes that hold the same Nodes agree on it.
func (r Roster) Prefers(node, source string) bool {
	preferred, ok := r.preferred[source]
	return !ok || preferred == node
}

// Announce says that node is alive, for ttl by the server's clock, and can poll these sources.
func (c *Cluster) Announce(ctx context.Context, node string, sources []string, ttl time.Duration) (Roster, error) {
	note, err := json.Marshal(sources)
	if err != nil {
		return Roster{}, err
	}
	notes, err := call(ctx, c, func(ctx context.Context, s server.Server) (map[string]string, error) {
		return s.Announce(ctx, node, note, ttl)
	})
	if err != nil {
		return Roster{}, err
	}
	nodes := make(map[string][]string, len(notes))
	for name, note := range notes {
		var sources []string
		// A note that cannot be read must not stop the other nodes.
		if json.Unmarshal([]byte(note), &sources) == nil {
			nodes[name] = sources
		}
	}
	return Roster{Nodes: nodes, preferred: assign(nodes)}, nil
}

// Leave takes back a node's announcement at once.
func (c *Cluster) Leave(ctx context.Context, node string) error {
	_, err := c.Announce(ctx, node, nil, 0)
	return err
}

// assign is rendezvous hashing with bounded loads: a source goes to the node that it ranks highest among
// those below their share. Plain hashing would often give one of three nodes half of thirty sources.
func assign(nodes map[string][]string) map[string]string {
	candidates := map[string][]string{}
	for node, sources := range nodes {
		for _, source := range slices.Compact(slices.Sorted(slices.Values(sources))) {
			candidates[source] = append(candidates[source], node)
		}
	}
	// A share is counted in whole parts of a source, so that every node rounds alike.
	const parts = 1 << 30
	room := map[string]int64{}
	for _, nodes := range candidates {
		for _, node := range nodes {
			room[node] += parts / int64(len(nodes))
		}
	}
	// The sources with the least choice go first.
	order := slices.SortedFunc(maps.Keys(candidates), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(candidates[a]), len(candidates[b])), cmp.Compare(a, b))
	})
	preferred := make(map[string]string, len(order))
	for _, source := range order {
		best := slices.MaxFunc(candidates[source], func(a, b string) int {
			if room[a] <= 0 || room[b] <= 0 {
				return cmp.Or(cmp.Compare(room[a], room[b]), cmp.Compare(a, b))
			}
			return cmp.Compare(affinity(source, a), affinity(source, b))
		})
		preferred[source] = best
		room[best] -= parts
	}
	return preferred
}

func affinity(source, node string) uint64 {
	sum := sha256.Sum256([]byte(source + "\x00" + node))
	return binary.BigEndian.Uint64(sum[:])
}

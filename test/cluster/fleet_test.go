// Package cluster tests several hosts that share their state in Redis or PostgreSQL.
package cluster

import (
	"fmt"
	"net/http"
	"testing"

	"http_loader/storage/remote"
	"http_loader/test/harness"
	"http_loader/test/servers"
)

func TestMain(m *testing.M) { harness.Main(m) }

type keys = harness.Keys

const (
	// nodeHeader tells a ledger which node asks.
	nodeHeader = "X-Node"
	// longLease outlasts every wait, so a takeover under it owes nothing to an expiry.
	longLease = "10m"
	// shortLease may also run out by itself on a busy machine, which repeats events and loses none.
	shortLease = "3s"

	waitsForStore = "polling waits for the store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func redis(t testing.TB) *servers.Database { return servers.Redis(t) }

// A fleet is ledgers, the nodes that poll them, their store and one receiver.
type fleet struct {
	*testing.T
	host     harness.Host
	db       *servers.Database
	store    *remote.Cluster
	receiver *harness.Receiver
	ledgers  []*harness.Ledger
	keys     keys // of every input
	service  keys
	control  keys // one more input of every node, if set
}

// A node is a running host.
type node struct {
	*harness.Process
	name string
}

// onEachStore runs a test with each store, in each of the hosts.
func onEachStore(t *testing.T, test func(*fleet), hosts ...harness.Host) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *servers.Database{"redis": redis, "postgres": servers.Postgres} {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h harness.Host) { test(newFleet(t, h, start(t))) }, hosts...)
		})
	}
}

// everywhere runs a test with each store, in the stand-in and in Fluent Bit.
func everywhere(t *testing.T, test func(*fleet)) {
	onEachStore(t, test, harness.StandIn, harness.FluentBit)
}

func newFleet(t *testing.T, h harness.Host, db *servers.Database) *fleet {
	store, err := remote.Open(func() (string, error) { return db.URL, nil })
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return &fleet{
		T: t, host: h, db: db, store: store, receiver: harness.NewReceiver(t),
		keys: keys{"state_url": db.URL, "lease_ttl": shortLease, "pull_interval": "1s"},
	}
}

func (f *fleet) addLedger(events, pageSize int) *harness.Ledger {
	l := harness.NewLedger(f, harness.Book{Name: fmt.Sprint("source-", len(f.ledgers)), Events: events, PageSize: pageSize})
	f.ledgers = append(f.ledgers, l)
	return l
}

// addControl adds an input that has no events and none of the fleet's keys. What it does shows when the other
// inputs have had the time to do the same, so that a test can check that they did not.
func (f *fleet) addControl(more keys) *harness.Ledger {
	l := harness.NewLedger(f, harness.Book{Name: "control"})
	f.control = l.Input().With(more)
	return l
}

// awaitPolls waits until a node has polled a ledger so many more times.
func (n *node) awaitPolls(l *harness.Ledger, polls int) {
	before := len(l.Requests())
	n.Await(fmt.Sprint(polls, " polls of ", l.Name), func() bool {
		count := 0
		for _, r := range l.Requests()[before:] {
			if r.Header.Get(nodeHeader) == n.name {
				count++
			}
		}
		return count >= polls
	})
}

// addThirty adds sources that have a new page at every poll.
func (f *fleet) addThirty() {
	for range 30 {
		f.addLedger(harness.Endless, 5)
	}
}

// start runs a node, whose inputs get some more keys.
func (f *fleet) start(name string, more keys) *node {
	pipeline := harness.Pipeline{Service: f.service, Outputs: []keys{f.receiver.Output("*")}}
	own := keys{"header": nodeHeader + ": " + name, "data_dir": f.TempDir()}
	for _, l := range f.ledgers {
		pipeline.Inputs = append(pipeline.Inputs, l.Input().With(f.keys).With(own).With(more))
	}
	if f.control != nil {
		pipeline.Inputs = append(pipeline.Inputs, f.control.With(own))
	}
	return &node{f.host.Start(f, pipeline), name}
}

// awaitSpread waits until the nodes, and no others, poll equal shares.
func (f *fleet) awaitSpread(nodes ...*node) {
	f.Helper()
	before := f.requestCounts()
	nodes[0].Await(fmt.Sprintf("%d nodes to poll equal shares", len(nodes)), func() bool {
		shares := map[string]int{}
		for i, l := range f.ledgers {
			if requests := l.Requests(); len(requests) > before[i] {
				shares[requests[len(requests)-1].Header.Get(nodeHeader)]++
			}
		}
		for _, n := range nodes {
			if shares[n.name] != len(f.ledgers)/len(nodes) {
				return false
			}
		}
		return true
	})
}

func (f *fleet) requestCounts() (counts []int) {
	for _, l := range f.ledgers {
		counts = append(counts, len(l.Requests()))
	}
	return counts
}

// awaitSaved waits until every source has a position in the store.
func (f *fleet) awaitSaved(n *node) {
	f.Helper()
	for _, l := range f.ledgers {
		n.Await("a position for "+l.Name, func() bool {
			_, err := f.store.Peek(l.Name).Load(f.Context())
			return err == nil
		})
	}
}

// forbidFreshStarts fails the test if a first page is asked for from now on.
func (f *fleet) forbidFreshStarts() {
	for _, l := range f.ledgers {
		l.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Get("after") == "0" {
				f.Errorf("node %s started %s from scratch", r.Header.Get(nodeHeader), l.Name)
			}
			return false
		})
	}
}

// finish ends the ledgers, waits until no event is missing, and stops the nodes. It returns the repeats.
func (f *fleet) finish(nodes ...*node) int {
	f.Helper()
	total := 0
	for _, l := range f.ledgers {
		l.End()
		total += l.Total()
	}
	nodes[0].AwaitAll(f.receiver, f.ledgers...)
	for _, n := range nodes {
		n.Stop()
	}
	repeats := f.receiver.Repeats(f.ledgers...)
	f.Logf("measured: %d repeats among %d events", repeats, total)
	return repeats
}

// finishExactly is finish where every event must have arrived once.
func (f *fleet) finishExactly(nodes ...*node) {
	f.Helper()
	if repeats := f.finish(nodes...); repeats > 0 {
		f.Errorf("%d events were repeated", repeats)
	}
}

package cluster

import (
	"syscall"
	"testing"

	"http_loader/test/harness"
)

// Two nodes that polled one source at once would repeat its events.
func TestSourcesFollowNodesThatJoinReloadAndStop(t *testing.T) {
	everywhere(t, func(f *fleet) {
		f.addThirty()
		f.keys["lease_ttl"] = longLease
		a := f.start("a", nil)
		f.awaitSpread(a)
		b, c := f.start("b", nil), f.start("c", nil)
		f.awaitSpread(a, b, c)
		a.AwaitMore(f.receiver, f.ledgers...)
		if repeats := f.receiver.Repeats(f.ledgers...); repeats > 0 {
			f.Errorf("handing over repeated %d events", repeats)
		}

		b.Reload()
		f.awaitSpread(a, b, c)

		a.Stop()
		f.awaitSpread(b, c)
		f.finish(b, c)
		// Under steady load, records can leave in the last moment of a stop.
		for _, l := range f.ledgers {
			if repeats := f.receiver.Repeats(l); repeats > 2*l.PageSize {
				f.Errorf("a reload and a stop repeated %d events of %s", repeats, l.Name)
			}
		}
	})
}

func TestFaultsLoseNothing(t *testing.T) {
	everywhere(t, func(f *fleet) {
		f.addThirty()
		line, control := f.newLine(), f.addControl(keys{"pull_interval": f.keys["pull_interval"]})
		a, b, c := f.start("a", nil), f.start("b", nil), f.start("c", keys{"state_url": line.url})
		f.awaitSaved(a)
		f.awaitSpread(a, b, c)
		f.forbidFreshStarts()

		f.Log("b is frozen")
		b.Signal(syscall.SIGSTOP)
		f.awaitSpread(a, c)
		b.Signal(syscall.SIGCONT)
		b.AwaitLog("the lease has passed to another node")
		f.awaitSpread(a, b, c)

		f.Log("c is cut off")
		line.setCut(true)
		f.awaitSpread(a, b)
		c.AwaitLog(waitsForStore)
		line.setCut(false)
		f.awaitSpread(a, b, c)
		c.AwaitLog("the store answers again")

		f.Log("the store crashes; Redis comes back empty")
		f.crashStore(control, a, b, c)
		f.awaitSpread(a, b, c)
		f.awaitSaved(a)

		f.Log("a is killed")
		a.Kill()
		f.awaitSpread(b, c)
		f.finish(b, c)
	})
}

// crashStore keeps the store down until every input has said so, and checks that polling has paused.
func (f *fleet) crashStore(control *harness.Ledger, nodes ...*node) {
	said := func(n *node, source string) int { return n.Logged(source+"]", waitsForStore) }
	before := map[string]int{}
	for _, n := range nodes {
		for _, l := range f.ledgers {
			before[n.name+l.Name] = said(n, l.Name)
		}
	}
	f.db.Crash()
	for _, n := range nodes {
		for _, l := range f.ledgers {
			n.Await(l.Name+" to wait for the store", func() bool { return said(n, l.Name) > before[n.name+l.Name] })
		}
	}
	paused := f.requestCounts()
	nodes[0].awaitPolls(control, 4) // its state is in a file
	for i, count := range f.requestCounts() {
		if count > paused[i]+1 { // one may have been on its way
			f.Errorf("%s was polled %d times without a store", f.ledgers[i].Name, count-paused[i])
		}
	}
	f.db.Start()
}

// No other node runs when the frozen one wakes, so a stale position that it saved would stand.
func TestAFrozenNodeSavesNothingOnWaking(t *testing.T) {
	everywhere(t, func(f *fleet) {
		const backlog = 2000
		l := f.addLedger(50, 50)
		a := f.start("a", nil)
		a.AwaitAll(f.receiver, l)
		a.Signal(syscall.SIGSTOP)

		l.Add(backlog)
		b := f.start("b", keys{"pull_interval": "20ms", "lease_ttl": longLease})
		b.AwaitAll(f.receiver, l)
		b.Stop()

		l.Add(50)
		a.Signal(syscall.SIGCONT)
		if repeats := f.finish(a); repeats >= backlog {
			f.Errorf("%d events were repeated: the node went on from its stale position", repeats)
		}
	})
}

package cluster

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"http_loader/test/harness"
)

func TestLongTakeoverTimes(t *testing.T) {
	harness.Long(t)
	onEachStore(t, func(f *fleet) {
		f.addThirty()
		f.keys["lease_ttl"] = nil
		a, b, c := f.start("a", nil), f.start("b", nil), f.start("c", nil)
		f.awaitSpread(a, b, c)
		a.Kill()
		f.Logf("measured: all sources are polled %.1f s after kill -9", f.awaitAllPolled(b, c))

		a = f.start("a", nil)
		f.awaitSpread(a, b, c)
		signalled := time.Now()
		a.Signal(syscall.SIGTERM)
		a.Wait()
		exiting := time.Since(signalled).Seconds()
		f.Logf("measured: all sources are polled %.1f s after a clean exit, which took %.1f s", f.awaitAllPolled(b, c), exiting)
		f.finish(b, c)
	}, harness.FluentBit)
}

// awaitAllPolled returns the seconds until each source has been polled by one of two nodes.
func (f *fleet) awaitAllPolled(a, b *node) float64 {
	start := time.Now()
	for i, before := range f.requestCounts() {
		a.Await("a poll of "+f.ledgers[i].Name, func() bool {
			for _, r := range f.ledgers[i].Requests()[before:] {
				if by := r.Header.Get(nodeHeader); by == a.name || by == b.name {
					return true
				}
			}
			return false
		})
	}
	return time.Since(start).Seconds()
}

// Each source has ten new events with ids a minute.
func TestLongLoadOfAThousandSources(t *testing.T) {
	harness.Long(t)
	onEachStore(t, func(f *fleet) {
		for range 1000 {
			f.addLedger(harness.Endless, 10)
		}
		f.keys = f.keys.With(keys{"lease_ttl": nil, "pull_interval": "60s", "id_path": ".n"})
		nodes := []*node{f.start("a", nil), f.start("b", nil), f.start("c", nil)}
		nodes[0].Patience = 5 * time.Minute
		f.awaitSaved(nodes[0])
		f.awaitRound(nodes[0]) // in which the hand-overs of the start end

		calls, cpu, start := f.storeCalls(), f.cpuSeconds(f.db.PID()), time.Now()
		f.awaitRound(nodes[0])
		seconds := time.Since(start).Seconds()
		f.Logf("measured: the store answers %.0f calls a second, with %.1f%% of a core",
			(f.storeCalls()-calls)/seconds, 100*(f.cpuSeconds(f.db.PID())-cpu)/seconds)
		for _, n := range nodes {
			f.Logf("measured: node %s peaked at %d MiB, and lost %d leases", n.name, n.PeakRSS()>>20, n.Logged("the lease has passed"))
		}
		f.finish(nodes...)
	}, harness.FluentBit)
}

// awaitRound waits until every source has been polled again.
func (f *fleet) awaitRound(n *node) {
	for i, before := range f.requestCounts() {
		n.Await("a poll of "+f.ledgers[i].Name, func() bool { return len(f.ledgers[i].Requests()) > before })
	}
}

var redisCalls = regexp.MustCompile(`cmdstat_evalsha:calls=(\d+)`)

// storeCalls counts the scripts that Redis has run, or PostgreSQL's transactions.
func (f *fleet) storeCalls() float64 {
	if f.db.IsRedis() {
		return f.number(redisCalls.FindStringSubmatch(f.db.Do("INFO", "commandstats"))[1])
	}
	return f.number(f.db.Do("SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()"))
}

// cpuSeconds is the time that a process and its children, living or not, have used.
func (f *fleet) cpuSeconds(pid int) (seconds float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0 // a child that has just ended
	}
	_, rest, _ := strings.Cut(string(stat), ") ")
	for _, ticks := range strings.Fields(rest)[11:15] {
		seconds += f.number(ticks) / 100
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)) // likewise
	for child := range strings.FieldsSeq(string(children)) {
		seconds += f.cpuSeconds(int(f.number(child)))
	}
	return seconds
}

func (f *fleet) number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	must(f.T, err)
	return n
}

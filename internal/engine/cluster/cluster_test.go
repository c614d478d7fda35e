package cluster

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/storage/remote"
	"http_loader/test/servers"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A pair is a member of this process, and a rival that the test moves by hand.
type pair struct {
	*testing.T
	db     *servers.Database
	member *Member
	rival  *remote.Cluster
}

func newPair(t *testing.T) *pair {
	t.Parallel()
	p := &pair{T: t, db: servers.Redis(t)}
	url := func() (string, error) { return p.db.URL, nil }
	var err error
	p.member, err = Join(url, "source", time.Second)
	must(t, err)
	p.rival, err = remote.Open(url)
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(p.member.Leave(), p.rival.Close())) })
	return p
}

// outrank announces rivals until one of them ought to have the source.
func (p *pair) outrank() {
	_, err := p.rival.Announce(p.Context(), Name(), []string{"source"}, time.Hour)
	must(p.T, err)
	for i, preferred := 0, true; preferred; i++ {
		roster, err := p.rival.Announce(p.Context(), fmt.Sprint("rival-", i), []string{"source"}, time.Hour)
		must(p.T, err)
		preferred = roster.Prefers(Name(), "source") || roster.Nodes[Name()] == nil
	}
}

// waitUntil has the member wait, without getting the lease, until enough says so.
func (p *pair) waitUntil(enough func(why error) bool) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), time.Minute)
	defer cancel()
	_, err := p.member.Await(ctx, func(why error) {
		if enough(why) {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		p.Fatalf("the wait ended with %v", err)
	}
}

func TestAStandbyDoesNotStartAfreshOnAnEmptiedStore(t *testing.T) {
	p := newPair(t)
	_, err := p.rival.Acquire(t.Context(), "source", "rival", time.Hour)
	must(t, err)
	p.outrank()
	p.waitUntil(func(error) bool { return p.member.sawHolder })

	p.db.Do("FLUSHALL")
	p.waitUntil(func(why error) bool { return errors.Is(why, remote.ErrStateLost) })
}

func TestTheLastHolderWritesBackWhatIsNoLongerItsToPoll(t *testing.T) {
	p := newPair(t)
	lease, err := p.member.Acquire(t.Context())
	must(t, err)
	_, err = lease.Commit(t.Context(), storage.Change{State: storage.State{Position: []byte("far")}})
	must(t, errors.Join(err, lease.Close()))

	p.db.Do("FLUSHALL")
	p.outrank()
	p.waitUntil(func(error) bool {
		state, _ := p.member.Peek().Load(t.Context())
		return string(state.Position) == "far"
	})
}

func TestTwoInputsCannotShareASource(t *testing.T) {
	url := func() (string, error) { return "redis://127.0.0.1:1", nil } // joining does not connect
	m, err := Join(url, "source", time.Second)
	must(t, err)
	if _, err := Join(url, "source", time.Second); !errors.Is(err, ErrShared) {
		t.Errorf("the second got %v", err)
	}
	must(t, m.Leave())
}

func TestNodesAreExpectedBackOnlyAfterAnOutage(t *testing.T) {
	both := remote.Roster{Nodes: map[string][]string{"a": nil, "b": nil}}
	alone := remote.Roster{Nodes: map[string][]string{"a": nil}}
	var v view
	for i, step := range []struct {
		roster remote.Roster
		err    error
		grace  time.Duration
		want   int
	}{
		{roster: both, want: 2},
		{err: errors.New("down"), want: 2},
		{roster: alone, grace: time.Hour, want: 2},
		{roster: both, grace: time.Hour, want: 2},
		{roster: alone, grace: time.Hour, want: 1},
		{roster: both, want: 2},
		{err: errors.New("down"), want: 2},
		{roster: alone, want: 1},
	} {
		v.update(step.roster, step.err, step.grace)
		if len(v.roster.Nodes) != step.want {
			t.Errorf("after step %d there are %d nodes, want %d", i, len(v.roster.Nodes), step.want)
		}
	}
}

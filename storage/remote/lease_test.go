package remote

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/storage/server"
	"http_loader/test/storetest"

	"http_loader/test/servers"
)

// instant is a lease that has run out by the time anyone asks.
const instant = time.Millisecond

func TestLeases(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		// First, so that the nodes also race to set the server up.
		t.Run("go to one of many", func(t *testing.T) { goesToOne(t, db) })
		for name, test := range map[string]func(*testing.T, *servers.Database){
			"exclude others until released": excludesOthers,
			"fence a node that was frozen":  fences,
			"run on when renewed":           renews,
			"refuse a write that is late":   refusesLateWrite,
			"are not needed to peek":        peeks,
			"outlast a cut connection":      outlastsCut,
			"outlast a lost answer":         outlastsLostAnswer,
			"outlast a restart":             outlastsRestart,
			"spread over live nodes":        announces,
			"work over TLS":                 usesTLS,
		} {
			t.Run(name, func(t *testing.T) { test(t, db) })
		}
	})
}

// takeOver acquires a source as soon as it is free.
func takeOver(t *testing.T, c *Cluster, source, node string) (l storage.Lease) {
	t.Helper()
	storetest.Eventually(t, func() (err error) {
		l, err = c.Acquire(t.Context(), source, node, time.Minute)
		return err
	})
	return l
}

func goesToOne(t *testing.T, db *servers.Database) {
	source := storetest.NewSource()
	var winners atomic.Int32
	var nodes sync.WaitGroup
	for node := range 6 {
		c := connect(t, db.URL)
		nodes.Go(func() {
			if _, err := c.Acquire(t.Context(), source, strconv.Itoa(node), time.Minute); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, storage.ErrInUse) {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	if winners.Load() != 1 {
		t.Fatalf("%d nodes hold the lease", winners.Load())
	}
}

func excludesOthers(t *testing.T, db *servers.Database) {
	source, a, b := storetest.NewSource(), connect(t, db.URL), connect(t, db.URL)
	held := acquire(t, a, source, "alpha", time.Minute)
	storetest.Commit(t, held, "a")
	for c, node := range map[*Cluster]string{a: "alpha", b: "beta"} {
		_, err := c.Acquire(t.Context(), source, node, time.Minute)
		storetest.WantError(t, err, storage.ErrInUse)
		storetest.WantMessage(t, err, "node alpha")
	}
	must(t, held.Close())
	storetest.WantPosition(t, acquire(t, b, source, "beta", time.Minute), "a")
	_, err := a.Acquire(t.Context(), source, "alpha", time.Minute)
	storetest.WantMessage(t, err, "node beta")
}

func fences(t *testing.T, db *servers.Database) {
	source, ctx := storetest.NewSource(), t.Context()
	frozen := acquire(t, connect(t, db.URL), source, "alpha", instant)
	storetest.Commit(t, frozen, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	next := takeOver(t, connect(t, db.URL), source, "beta")

	_, commitErr := frozen.Commit(ctx, storage.Change{State: storetest.StateAt("stale"), Seen: []storage.Sighting{{ID: storetest.ID(2), At: 2}}, ForgetBefore: 2})
	_, loadErr := frozen.Load(ctx)
	_, lettersErr := frozen.DeadLetters(ctx)
	for _, err := range []error{
		commitErr, loadErr, lettersErr, frozen.Renew(ctx), frozen.Clear(ctx),
		frozen.SetCredential(ctx, "refresh", []byte("stale")), frozen.ChangeDeadLetters(ctx, storetest.Letter("a", "stale")),
	} {
		storetest.WantError(t, err, storage.ErrLeaseLost)
	}
	must(t, frozen.Close())
	_, err := connect(t, db.URL).Acquire(ctx, source, "gamma", time.Minute)
	storetest.WantError(t, err, storage.ErrInUse)
	storetest.WantPosition(t, next, "a")
	storetest.WantSeen(t, next, storage.Sighting{ID: storetest.ID(1), At: 1})
	storetest.WantCredential(t, next, "refresh", "")
	storetest.WantLetters(t, next, nil)
}

func renews(t *testing.T, db *servers.Database) {
	source := storetest.NewSource()
	l := acquire(t, connect(t, db.URL), source, "alpha", instant)
	// Once a later lease of the same length has run out by the server's clock, so has this one.
	later := storetest.NewSource()
	acquire(t, connect(t, db.URL), later, "alpha", instant)
	takeOver(t, connect(t, db.URL), later, "beta")

	l.(*lease).ttl = time.Minute
	must(t, l.Renew(t.Context()))
	_, err := connect(t, db.URL).Acquire(t.Context(), source, "beta", time.Minute)
	storetest.WantError(t, err, storage.ErrInUse)
}

func refusesLateWrite(t *testing.T, db *servers.Database) {
	c := connect(t, db.URL)
	l := acquire(t, c, storetest.NewSource(), "alpha", time.Minute).(*lease)
	storetest.Commit(t, l, "first")
	late := server.Write{Record: l.saved, Source: l.source, Node: l.node, TTL: time.Minute}
	storetest.Commit(t, l, "second")
	_, err := c.pool.conn.Apply(t.Context(), late)
	must(t, err)
	storetest.WantPosition(t, l, "second")
}

func peeks(t *testing.T, db *servers.Database) {
	source, ctx := storetest.NewSource(), t.Context()
	view := connect(t, db.URL).Peek(source)
	_, err := view.Load(ctx)
	storetest.WantError(t, err, storage.ErrNotFound)
	l := acquire(t, connect(t, db.URL), source, "alpha", time.Minute)
	storetest.Commit(t, l, "a")
	storetest.WantPosition(t, view, "a")
}

// wantUnreachable checks that nothing takes an outage for an answer.
func wantUnreachable(t *testing.T, c *Cluster, l storage.Lease) {
	t.Helper()
	ctx := t.Context()
	_, loadErr := l.Load(ctx)
	_, peekErr := c.Peek(storetest.NewSource()).Load(ctx)
	_, seenErr := l.Seen(ctx, []storage.ID{storetest.ID(1)})
	_, credentialsErr := l.Credentials(ctx)
	_, commitErr := l.Commit(ctx, storage.Change{State: storetest.StateAt("unsaved")})
	_, acquireErr := c.Acquire(ctx, storetest.NewSource(), "alpha", time.Minute)
	eachErr := l.EachSeen(ctx, func([]storage.Sighting) error { return nil })
	for i, err := range []error{loadErr, peekErr, seenErr, credentialsErr, commitErr, acquireErr, eachErr, l.Renew(ctx)} {
		storetest.WantMessage(t, err, c.pool.name())
		if errors.Is(err, storage.ErrNotFound) || errors.Is(err, storage.ErrLeaseLost) || errors.Is(err, storage.ErrInUse) || strings.Contains(err.Error(), servers.Password) {
			t.Fatalf("call %d gave %v", i, err)
		}
	}
}

func outlastsCut(t *testing.T, db *servers.Database) {
	line, source := newRelay(t, db), storetest.NewSource()
	c := connect(t, line.url)
	l := acquire(t, c, source, "alpha", time.Hour)
	storetest.Commit(t, l, "a")
	line.cut()
	wantUnreachable(t, c, l)
	line.mend()
	storetest.Eventually(t, func() error { return l.Renew(t.Context()) })
	storetest.WantPosition(t, l, "a")

	// A release that failed does not keep its own node waiting.
	line.cut()
	storetest.WantMessage(t, l.Close(), c.pool.name())
	line.mend()
	storetest.WantPosition(t, takeOver(t, c, source, "alpha"), "a")
}

func outlastsLostAnswer(t *testing.T, db *servers.Database) {
	line, source := newRelay(t, db), storetest.NewSource()
	l := acquire(t, connect(t, line.url), source, "alpha", time.Minute)
	storetest.Commit(t, l, "a")
	_, err := l.Commit(line.loseAnswers(t), storage.Change{State: storetest.StateAt("b"), Seen: []storage.Sighting{{ID: storetest.ID(1), At: 1}}})
	storetest.WantError(t, err, context.Canceled)
	line.mend()
	storetest.Eventually(t, func() error { return l.Renew(t.Context()) })

	// Whether it arrived is not known, but it is whole either way.
	if len(storetest.Export(t, l)) == 0 {
		storetest.WantPosition(t, l, "a")
	} else {
		storetest.WantPosition(t, l, "b")
	}
	storetest.Commit(t, l, "c")
}

func outlastsRestart(t *testing.T, db *servers.Database) {
	c := connect(t, db.URL)
	l := acquire(t, c, storetest.NewSource(), "alpha", time.Minute)
	storetest.Commit(t, l, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	must(t, l.Renew(t.Context()))
	db.Crash()
	wantUnreachable(t, c, l)
	db.Start()
	storetest.Eventually(t, func() error { return l.Renew(t.Context()) })
	storetest.WantPosition(t, l, "a")
	storetest.WantSeen(t, l, storage.Sighting{ID: storetest.ID(1), At: 1})
	if l.Restored() {
		t.Fatal("a loss was reported")
	}
}

func announces(t *testing.T, db *servers.Database) {
	c, ctx := connect(t, db.URL), t.Context()
	announce := func(node string, ttl time.Duration) Roster {
		roster, err := c.Announce(ctx, node, []string{"one", "two"}, ttl)
		must(t, err)
		return roster
	}
	announce("crashed", instant)
	storetest.Eventually(t, func() error {
		if _, alive := announce("beta", time.Minute).Nodes["crashed"]; alive {
			return errors.New("the announcement of the crashed node does not run out")
		}
		return nil
	})
	if r := announce("alpha", time.Minute); len(r.Nodes) != 2 || r.Prefers("alpha", "one") == r.Prefers("alpha", "two") {
		t.Fatalf("got %v", r)
	}
	must(t, c.Leave(ctx, "beta"))
	if r := announce("alpha", time.Minute); len(r.Nodes) != 1 || !r.Prefers("alpha", "one") || !r.Prefers("alpha", "two") {
		t.Fatalf("got %v", r)
	}
}

func usesTLS(t *testing.T, db *servers.Database) {
	storetest.Commit(t, acquire(t, connect(t, db.TLSURL), storetest.NewSource(), "alpha", time.Minute), "a")
	base, _, _ := strings.Cut(db.TLSURL, "sslrootcert=")
	_, err := connect(t, base+"sslrootcert="+servers.NewCA(t).File).Peek("a").Load(t.Context())
	storetest.WantMessage(t, err, "unknown authority")
}

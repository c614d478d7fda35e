package storage

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"http_loader/test/servers"
)

// The fixtures were written by the first release. Several nodes meet the old layout at once.
func TestServerOfFormat1AlwaysOpens(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *servers.Database) {
		format := []string{"GET", redisFormatKey}
		if db.IsRedis() {
			db.Do("EVAL", string(readFile(t, "testdata/format1.lua")), "0")
		} else {
			db.Do(string(readFile(t, "testdata/format1.sql")))
			format = []string{"SELECT version FROM http_loader_format"}
		}
		var nodes sync.WaitGroup
		for node := range 8 {
			c := connect(t, db.URL)
			nodes.Go(func() {
				if _, err := c.Acquire(t.Context(), strconv.Itoa(node), "node", time.Minute); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()

		c := connect(t, db.URL)
		l := acquire(t, c, "source", "beta", time.Minute)
		wantPosition(t, l, `{"cursor":"abc"}`)
		wantSeen(t, l, slices.Concat(sighted(0, 5, 100), sighted(5, 3, 200))...)
		wantCredential(t, l, "refresh", "token")
		wantLetters(t, l, nil)
		must(t, l.ChangeDeadLetters(t.Context(), letter("a", "event")))
		commit(t, l, "next", sighted(8, 1, 300)...)
		wantLetters(t, c.Peek("source"), letter("a", "event"))
		if version := db.Do(format...); version != "1" {
			t.Fatalf("the format is %s, which would stop the nodes of the first release", version)
		}
	})
}

// The first release reads format 1, and takes any other bucket than its three for damage.
func TestFileHasANewFormatOnlyWhileItHoldsLetters(t *testing.T) {
	f := openFile(t, statePath(t))
	wantLayout := func(version string, hasBucket bool) {
		t.Helper()
		must(t, f.db.view(func(tx *bolt.Tx) error {
			got, err := get(tx.Bucket(stateBucket), formatKey)
			if found := tx.Bucket(letterBucket) != nil; string(got) != version || found != hasBucket {
				t.Errorf("the format is %s and the bucket's presence %t, want %s and %t", got, found, version, hasBucket)
			}
			return err
		}))
	}
	wantLayout("1", false)
	queue := fullQueue(10)
	must(t, f.ChangeDeadLetters(t.Context(), queue))
	for id := range queue {
		queue[id] = nil
	}
	delete(queue, "9999")
	must(t, f.ChangeDeadLetters(t.Context(), queue))
	wantLayout("2", true)
	must(t, f.ChangeDeadLetters(t.Context(), map[string][]byte{"9999": nil}))
	wantLayout("1", false)
}

func TestFullQueueIsNotCarriedToAndFro(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *servers.Database) {
		line, ctx, queue := newRelay(t, db), t.Context(), fullQueue(2400)
		holder, standby := connect(t, line.url), connect(t, line.url)
		l := acquire(t, holder, "source", "alpha", time.Minute)
		must(t, l.ChangeDeadLetters(ctx, queue))

		line.carried.Store(0)
		must(t, l.Renew(ctx))
		commit(t, l, "a")
		wantPosition(t, l, "a")
		must(t, l.ChangeDeadLetters(ctx, letter("0", "again")))
		queue["0"] = []byte("again")
		_, err := standby.Acquire(ctx, "source", "beta", time.Minute)
		wantError(t, err, ErrInUse)
		must(t, l.Close())
		l = acquire(t, holder, "source", "alpha", time.Minute)
		wantLetters(t, l, queue)
		if carried := line.carried.Load(); carried > 50_000 {
			t.Fatalf("%d bytes were carried", carried)
		}

		// The first node's copy is stale once another has changed the queue.
		must(t, l.Close())
		l = acquire(t, standby, "source", "beta", time.Minute)
		must(t, errors.Join(l.ChangeDeadLetters(ctx, map[string][]byte{"1": nil}), l.Close()))
		delete(queue, "1")
		l = acquire(t, holder, "source", "alpha", time.Minute)
		db.Do(choresFor(db).wipe...)
		eventually(t, func() error { return l.Renew(ctx) })
		wantLetters(t, standby.Peek("source"), queue)
	})
}

func TestLettersOutlastALostAnswer(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *servers.Database) {
		line, view := newRelay(t, db), connect(t, db.URL).Peek("source")
		l := acquire(t, connect(t, line.url), "source", "alpha", time.Minute)
		commit(t, l, "a")
		line.deaf.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		wantError(t, l.ChangeDeadLetters(ctx, letter("unsure", "event")), context.DeadlineExceeded)
		line.mend()
		eventually(t, func() error { return l.ChangeDeadLetters(t.Context(), letter("sure", "event")) })

		// Whether the first arrived is not known, but the lease and the server agree.
		stored, err := view.DeadLetters(t.Context())
		must(t, err)
		wantLetters(t, l, stored)
		if stored["sure"] == nil {
			t.Fatal("the second letter is missing")
		}
	})
}

func TestLongLargestLetter(t *testing.T) {
	needLong(t)
	eachStore(t, func(t *testing.T, open opener) {
		want := map[string][]byte{"a": bytes.Repeat([]byte("event\x00\xff..."), 9_000_000)}
		s := open(t, "source", MaxSeen)
		must(t, errors.Join(s.ChangeDeadLetters(t.Context(), want), s.Close()))
		wantLetters(t, open(t, "source", MaxSeen), want)
	})
}

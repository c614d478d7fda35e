package remote

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"

	"http_loader/test/servers"
)

// The fixtures were written by the first release. Several nodes meet the old layout at once.
func TestServerOfFormat1AlwaysOpens(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		format := []string{"GET", redisFormatKey}
		if db.IsRedis() {
			db.Do("EVAL", string(storetest.ReadFile(t, "testdata/format1.lua")), "0")
		} else {
			db.Do(string(storetest.ReadFile(t, "testdata/format1.sql")))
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
		storetest.WantPosition(t, l, `{"cursor":"abc"}`)
		storetest.WantSeen(t, l, slices.Concat(storetest.Sighted(0, 5, 100), storetest.Sighted(5, 3, 200))...)
		storetest.WantCredential(t, l, "refresh", "token")
		storetest.WantLetters(t, l, nil)
		must(t, l.ChangeDeadLetters(t.Context(), storetest.Letter("a", "event")))
		storetest.Commit(t, l, "next", storetest.Sighted(8, 1, 300)...)
		storetest.WantLetters(t, c.Peek("source"), storetest.Letter("a", "event"))
		if version := db.Do(format...); version != "1" {
			t.Fatalf("the format is %s, which would stop the nodes of the first release", version)
		}
	})
}

func TestFullQueueIsNotCarriedToAndFro(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		line, ctx, queue := newRelay(t, db), t.Context(), storetest.FullQueue(2400)
		holder, standby := connect(t, line.url), connect(t, line.url)
		l := acquire(t, holder, "source", "alpha", time.Minute)
		must(t, l.ChangeDeadLetters(ctx, queue))

		line.carried.Store(0)
		must(t, l.Renew(ctx))
		storetest.Commit(t, l, "a")
		storetest.WantPosition(t, l, "a")
		must(t, l.ChangeDeadLetters(ctx, storetest.Letter("0", "again")))
		queue["0"] = []byte("again")
		_, err := standby.Acquire(ctx, "source", "beta", time.Minute)
		storetest.WantError(t, err, storage.ErrInUse)
		must(t, l.Close())
		l = acquire(t, holder, "source", "alpha", time.Minute)
		storetest.WantLetters(t, l, queue)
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
		storetest.Eventually(t, func() error { return l.Renew(ctx) })
		storetest.WantLetters(t, standby.Peek("source"), queue)
	})
}

func TestLettersOutlastALostAnswer(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		line, view := newRelay(t, db), connect(t, db.URL).Peek("source")
		l := acquire(t, connect(t, line.url), "source", "alpha", time.Minute)
		storetest.Commit(t, l, "a")
		storetest.WantError(t, l.ChangeDeadLetters(line.loseAnswers(t), storetest.Letter("unsure", "event")), context.Canceled)
		line.mend()
		storetest.Eventually(t, func() error { return l.ChangeDeadLetters(t.Context(), storetest.Letter("sure", "event")) })

		// Whether the first arrived is not known, but the lease and the server agree.
		stored, err := view.DeadLetters(t.Context())
		must(t, err)
		storetest.WantLetters(t, l, stored)
		if stored["sure"] == nil {
			t.Fatal("the second letter is missing")
		}
	})
}

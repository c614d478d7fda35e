package remote

import (
	"net"
	"strings"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"

	"http_loader/test/servers"
)

// The replica is promoted before the last writes, so it also lacks them.
func TestLeaseFollowsAFailover(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		line, ctx := newRelay(t, db), t.Context()
		l := acquire(t, connect(t, line.url), "source", "alpha", time.Minute)
		storetest.Commit(t, l, "replicated", storage.Sighting{ID: storetest.ID(1), At: 1})
		replica := db.Replica()
		replica.Promote()
		must(t, l.ChangeDeadLetters(ctx, storetest.Letter("a", "event")))
		storetest.Commit(t, l, "last")

		line.target.Store(replica)
		db.Demote(replica)
		storetest.Eventually(t, func() error { return l.Renew(ctx) })
		view := connect(t, replica.URL).Peek("source")
		storetest.WantPosition(t, view, "last")
		storetest.WantLetters(t, view, storetest.Letter("a", "event"))
		storetest.WantSeen(t, l, storage.Sighting{ID: storetest.ID(1), At: 1})
	})
}

func TestConnectionsLeaveARedisThatRefuses(t *testing.T) {
	for refusal, cause := range map[string]func(old *servers.Database, nowhere []string){
		"READONLY": func(old *servers.Database, nowhere []string) { old.Do(nowhere...) },
		"MASTERDOWN": func(old *servers.Database, nowhere []string) {
			old.Do("CONFIG", "SET", "replica-serve-stale-data", "no")
			old.Do(nowhere...)
		},
		"NOREPLICAS": func(old *servers.Database, _ []string) { old.Do("CONFIG", "SET", "min-replicas-to-write", "1") },
	} {
		t.Run(refusal, func(t *testing.T) {
			t.Parallel()
			old, next := servers.Redis(t), servers.Redis(t)
			line := newRelay(t, old)
			l := acquire(t, connect(t, line.url), "source", "alpha", time.Minute)
			storetest.Commit(t, l, "a")
			host, port, _ := net.SplitHostPort(servers.FreeAddress(t))
			cause(old, []string{"REPLICAOF", host, port})
			storetest.WantMessage(t, l.Renew(t.Context()), refusal)
			line.target.Store(next)
			storetest.Eventually(t, func() error { return l.Renew(t.Context()) })
			storetest.WantPosition(t, connect(t, next.URL).Peek("source"), "a")
		})
	}
}

func TestPostgresStandbyIsPassedOver(t *testing.T) {
	db := servers.Postgres(t)
	standby := db.Replica()
	_, err := connect(t, standby.URL).Acquire(t.Context(), "source", "alpha", time.Minute)
	storetest.WantMessage(t, err, "read only")
	both := strings.Replace(db.URL, db.Addr, standby.Addr+","+db.Addr, 1)
	storetest.Commit(t, acquire(t, connect(t, both), "source", "alpha", time.Minute), "a")
}

func TestRedisClusterIsRefused(t *testing.T) {
	db := servers.RedisCluster(t)
	_, err := connect(t, db.URL).Acquire(t.Context(), "source", "alpha", time.Minute)
	storetest.WantMessage(t, err, "Redis Cluster, which is not supported")
	if keys := db.Do("DBSIZE"); keys != "0" {
		t.Fatalf("%s keys were written", keys)
	}
}

package storage

import (
	"net"
	"strings"
	"testing"
	"time"

	"http_loader/test/servers"
)

// The replica is promoted before the last writes, so it also lacks them.
func TestLeaseFollowsAFailover(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *servers.Database) {
		line, ctx := newRelay(t, db), t.Context()
		l := acquire(t, connect(t, line.url), "source", "alpha", time.Minute)
		commit(t, l, "replicated", Sighting{id(1), 1})
		replica := db.Replica()
		replica.Promote()
		must(t, l.ChangeDeadLetters(ctx, letter("a", "event")))
		commit(t, l, "last")

		line.target.Store(replica)
		db.Demote(replica)
		eventually(t, func() error { return l.Renew(ctx) })
		view := connect(t, replica.URL).Peek("source")
		wantPosition(t, view, "last")
		wantLetters(t, view, letter("a", "event"))
		wantSeen(t, l, Sighting{id(1), 1})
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
			commit(t, l, "a")
			host, port, _ := net.SplitHostPort(servers.FreeAddress(t))
			cause(old, []string{"REPLICAOF", host, port})
			wantMessage(t, l.Renew(t.Context()), refusal)
			line.target.Store(next)
			eventually(t, func() error { return l.Renew(t.Context()) })
			wantPosition(t, connect(t, next.URL).Peek("source"), "a")
		})
	}
}

func TestPostgresStandbyIsPassedOver(t *testing.T) {
	db := servers.Postgres(t)
	standby := db.Replica()
	_, err := connect(t, standby.URL).Acquire(t.Context(), "source", "alpha", time.Minute)
	wantMessage(t, err, "read only")
	both := strings.Replace(db.URL, db.Addr, standby.Addr+","+db.Addr, 1)
	commit(t, acquire(t, connect(t, both), "source", "alpha", time.Minute), "a")
}

func TestRedisClusterIsRefused(t *testing.T) {
	db := servers.RedisCluster(t)
	_, err := connect(t, db.URL).Acquire(t.Context(), "source", "alpha", time.Minute)
	wantMessage(t, err, "Redis Cluster, which is not supported")
	if keys := db.Do("DBSIZE"); keys != "0" {
		t.Fatalf("%s keys were written", keys)
	}
}

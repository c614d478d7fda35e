package remote

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"

	"http_loader/test/servers"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB, url string) *Cluster {
	t.Helper()
	c, err := Open(func() (string, error) { return url, nil })
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func acquire(t testing.TB, c *Cluster, source, node string, ttl time.Duration) storage.Lease {
	t.Helper()
	l, err := c.Acquire(t.Context(), source, node, ttl)
	must(t, err)
	return l
}

func TestBadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://u:hunter2@127.0.0.1:1":                      "must start with",
		"host=127.0.0.1 password=hunter2":                    "must start with",
		"redis://:hunter2@":                                  "no host",
		"redis://:hunter2%zz@127.0.0.1:1":                    "malformed",
		"redis://:12/hunter2@127.0.0.1:1":                    "malformed",
		"redis://u:12?hunter2@127.0.0.1:1":                   "malformed",
		"postgres://u:12#hunter2@127.0.0.1:1":                "malformed",
		"redis://:hunter2@127.0.0.1:1/zero":                  "database number",
		"redis://127.0.0.1:1?password=hunter2":               "not one of",
		"redis://:hunter2@127.0.0.1:1?sslrootcert=ca.pem":    "needs rediss://",
		"rediss://:hunter2@127.0.0.1:1?sslrootcert=none.pem": "no such file",
		"rediss://:hunter2@127.0.0.1:1?sslrootcert=url.go":   "no certificate",
		"rediss://:hunter2@127.0.0.1:1?sslcert=none.pem":     "sslcert and sslkey",
		"postgres://u:hunter2@127.0.0.1:1?sslmode=maybe":     "sslmode",
		"postgres://127.0.0.1:1?password=hunter2&sslmode=no": "sslmode",
	} {
		_, err := Open(func() (string, error) { return text, nil })
		storetest.WantMessage(t, err, want)
		if strings.Contains(fmt.Sprintf("%v %+v %#v", err, err, err), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// chores are what an administrator does to a server, in its own language.
type chores struct {
	wipe, upgrade, garble, setPassword []string
}

const (
	newPassword    = "p@ss/w?rd#%"
	redisFormatKey = "http_loader:format"
)

func choresFor(db *servers.Database) chores {
	if db.IsRedis() {
		return chores{
			wipe:        []string{"FLUSHALL"},
			upgrade:     []string{"SET", redisFormatKey, "2"},
			garble:      []string{"HSET", "http_loader:source:garbled", "state", "{}", "credentials", "null"},
			setPassword: []string{"CONFIG", "SET", "requirepass", newPassword},
		}
	}
	return chores{
		wipe:        []string{"DROP SCHEMA public CASCADE; CREATE SCHEMA public"},
		upgrade:     []string{"UPDATE http_loader_format SET version = 2"},
		garble:      []string{"UPDATE http_loader_sources SET state = '{}', credentials = 'null' WHERE name = 'garbled'"},
		setPassword: []string{"ALTER USER " + servers.User + " PASSWORD '" + newPassword + "'"},
	}
}

func TestServerChanges(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		do := choresFor(db)
		t.Run("the holder writes back what is lost", func(t *testing.T) {
			writesBack(t, db, func() { db.Do(do.wipe...) })
		})
		t.Run("a garbled state", func(t *testing.T) {
			l := acquire(t, connect(t, db.URL), "garbled", "alpha", time.Minute)
			db.Do(do.garble...)
			_, err := l.Load(t.Context())
			storetest.WantError(t, err, storage.ErrCorrupt)
			storetest.WantError(t, l.SetCredential(t.Context(), "refresh", nil), storage.ErrCorrupt)
		})
		t.Run("a newer layout", func(t *testing.T) {
			db.Do(do.upgrade...)
			defer db.Do(do.wipe...)
			_, err := connect(t, db.URL).Acquire(t.Context(), storetest.NewSource(), "alpha", time.Minute)
			storetest.WantError(t, err, storage.ErrNewer)
		})
		t.Run("a rotated password", func(t *testing.T) { picksUpPassword(t, db, do) })
	})
}

func TestRedisRestartedWithoutPersistence(t *testing.T) {
	db := servers.Redis(t)
	writesBack(t, db, func() {
		db.Crash()
		db.Start()
	})
}

func writesBack(t *testing.T, db *servers.Database, lose func()) {
	source, ctx := storetest.NewSource(), t.Context()
	holder, standby := connect(t, db.URL), connect(t, db.URL)
	l := acquire(t, holder, source, "alpha", time.Minute)
	_, err := l.Commit(ctx, storage.Change{State: storetest.StateAt("a"), Seen: storetest.Sighted(1, 1, 9), Evicted: 7, Coverage: storetest.Day("counted")})
	must(t, err)
	must(t, l.SetCredential(ctx, "refresh", []byte("token")))
	must(t, l.ChangeDeadLetters(ctx, storetest.Letter("a", "event")))
	_, err = standby.Acquire(ctx, source, "beta", time.Minute)
	storetest.WantError(t, err, storage.ErrInUse)
	wantRestored := func(position string) {
		t.Helper()
		if !l.Restored() || l.Restored() {
			t.Fatal("the loss was not reported once")
		}
		view := connect(t, db.URL).Peek(source)
		storetest.WantPosition(t, view, position)
		wantStoredCredential(t, view, "refresh", "token")
		storetest.WantLetters(t, view, storetest.Letter("a", "event"))
		storetest.WantCoverage(t, view, storetest.Day("counted"))
		storetest.WantEvicted(t, l, 7)
	}

	lose()
	storetest.Eventually(t, func() error {
		if _, err := standby.Acquire(ctx, source, "beta", time.Minute); !errors.Is(err, ErrStateLost) {
			return fmt.Errorf("the standby got %w", err)
		}
		return nil
	})
	storetest.Eventually(t, func() error { return l.Renew(ctx) })
	wantRestored("a")

	lose()
	storetest.Eventually(t, func() error { _, err := l.Load(ctx); return err })
	wantRestored("a")

	lose()
	storetest.Eventually(t, func() error { _, err := l.Commit(ctx, storage.Change{State: storetest.StateAt("b")}); return err })
	wantRestored("b")

	must(t, l.Close())
	lose()
	l = takeOver(t, holder, source, "alpha")
	wantRestored("b")
	must(t, l.Close())

	// A new holder has its copy before anyone asks it for the letters.
	l = takeOver(t, standby, source, "beta")
	lose()
	storetest.Eventually(t, func() error { return l.Renew(ctx) })
	wantRestored("b")
}

func TestRedisRestartedFromAnOldSnapshot(t *testing.T) {
	db, source := servers.Redis(t), storetest.NewSource()
	c := connect(t, db.URL)
	l := acquire(t, c, source, "alpha", time.Minute)
	storetest.Commit(t, l, "old")
	must(t, l.ChangeDeadLetters(t.Context(), storetest.Letter("delivered", "event")))
	db.Do("SAVE")
	must(t, l.ChangeDeadLetters(t.Context(), map[string][]byte{"delivered": nil, "new": []byte("event")}))
	must(t, l.SetCredential(t.Context(), "refresh", []byte("new")))
	storetest.Commit(t, l, "new")
	db.Crash()
	db.Start()
	storetest.Eventually(t, func() error { return l.Renew(t.Context()) })
	storetest.WantPosition(t, c.Peek(source), "new")
	wantStoredCredential(t, c.Peek(source), "refresh", "new")
	storetest.WantLetters(t, c.Peek(source), storetest.Letter("new", "event"))
}

func picksUpPassword(t *testing.T, db *servers.Database, do chores) {
	current := db.URL
	c, err := Open(func() (string, error) { return current, nil })
	must(t, err)
	defer c.Close()
	l := acquire(t, c, storetest.NewSource(), "alpha", time.Minute)
	db.Do(do.setPassword...)
	_, err = connect(t, db.URL).Peek("a").Load(t.Context())
	storetest.WantMessage(t, err, "password")
	if strings.Contains(err.Error(), servers.Password) {
		t.Fatal(err)
	}
	current = strings.Replace(db.URL, servers.Password, url.QueryEscape(newPassword), 1)
	storetest.Commit(t, l, "a")
	storetest.WantPosition(t, l, "a")
}

func TestRedisThatMayEvictIsRefused(t *testing.T) {
	db := servers.Redis(t, "maxmemory-policy allkeys-lru")
	c := connect(t, db.URL)
	_, err := c.Acquire(t.Context(), "source", "alpha", time.Minute)
	storetest.WantMessage(t, err, "maxmemory-policy is allkeys-lru")
	db.Do("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
	storetest.Commit(t, acquire(t, c, "source", "alpha", time.Minute), "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	if keyspace := db.Do("INFO", "keyspace"); !strings.Contains(keyspace, "expires=0") {
		t.Fatalf("a volatile policy could evict some of %s", keyspace)
	}
}

func TestFullRedisRefusesAllOfACommit(t *testing.T) {
	db := servers.Redis(t)
	l := acquire(t, connect(t, db.URL), "source", "alpha", time.Minute)
	storetest.Commit(t, l, "a", storage.Sighting{ID: storetest.ID(1), At: 1})
	db.Do("CONFIG", "SET", "maxmemory", "1")
	_, err := l.Commit(t.Context(), storage.Change{State: storetest.StateAt("b"), Seen: storetest.Sighted(2, 10, 2), ForgetBefore: 2})
	storetest.WantMessage(t, err, "maxmemory")
	db.Do("CONFIG", "SET", "maxmemory", "0")
	storetest.WantPosition(t, l, "a")
	storetest.WantSeen(t, l, storage.Sighting{ID: storetest.ID(1), At: 1})
}

func TestRedisTakesAClientCertificate(t *testing.T) {
	ca := servers.NewCA(t)
	db, cert := servers.Redis(t, "tls-auth-clients yes", "tls-ca-cert-file "+ca.File), ca.Issue(t, "node")
	if _, err := connect(t, db.TLSURL).Acquire(t.Context(), "source", "alpha", time.Minute); err == nil {
		t.Fatal("the server asked for no certificate")
	}
	acquire(t, connect(t, db.TLSURL+"&sslcert="+cert.File+"&sslkey="+cert.KeyFile), "source", "alpha", time.Minute)
}

func numbered(count int) []string {
	sources := make([]string, count)
	for i := range sources {
		sources[i] = "source-" + strconv.Itoa(i)
	}
	return sources
}

func TestSourcesSpreadEvenly(t *testing.T) {
	for _, test := range []struct {
		nodes map[string][]string
		want  map[string]int
	}{
		{map[string][]string{"a": numbered(30), "b": numbered(30), "c": numbered(30)}, map[string]int{"a": 10, "b": 10, "c": 10}},
		{map[string][]string{"a": numbered(30), "b": numbered(10), "c": nil}, map[string]int{"a": 25, "b": 5}},
	} {
		load := map[string]int{}
		for _, node := range assign(test.nodes) {
			load[node]++
		}
		if fmt.Sprint(load) != fmt.Sprint(test.want) {
			t.Errorf("got %v, want %v", load, test.want)
		}
	}
}

func TestFewSourcesMoveWhenANodeJoins(t *testing.T) {
	nodes := map[string][]string{"a": numbered(1000), "b": numbered(1000), "c": numbered(1000)}
	before := assign(nodes)
	nodes["d"] = numbered(1000)
	moved := 0
	for source, node := range assign(nodes) {
		if before[source] != node {
			moved++
		}
	}
	if moved > 330 {
		t.Fatalf("%d sources moved, where 250 must", moved)
	}
}

// wantStoredCredential looks at the server itself, where a lease would put its own copy back.
func wantStoredCredential(t *testing.T, v View, name, value string) {
	t.Helper()
	r, err := v.read(t.Context())
	must(t, err)
	if got, err := decodeCredentials(r); err != nil || string(got[name]) != value {
		t.Fatalf("the credential %s is %q (%v), want %q", name, got[name], err, value)
	}
}

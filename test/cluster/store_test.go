package cluster

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"http_loader/storage/remote"
	"http_loader/test/harness"
	"http_loader/test/servers"
)

func TestAPasswordFromASecretOverTLS(t *testing.T) {
	everywhere(t, func(f *fleet) {
		const canary = "Canary4Kp"
		password := canary + "/?#@: +%41&"
		if f.db.IsRedis() {
			f.db.Do("ACL", "SETUSER", "loader", "on", ">"+password, "~http_loader:*", "+@all")
		} else {
			f.db.Do("CREATE ROLE loader LOGIN PASSWORD '" + password + "'; GRANT CREATE ON SCHEMA public TO loader")
		}
		scheme, _, _ := strings.Cut(f.db.TLSURL, "://")
		_, server, _ := strings.Cut(f.db.TLSURL, "@")
		dir := f.TempDir()
		setSecret := func(value string) { must(f.T, os.WriteFile(filepath.Join(dir, "store"), []byte(value), 0o600)) }
		f.addLedger(120, 50)
		f.service = keys{"log_level": "debug"}

		setSecret(password + "outdated")
		a := f.start("a", keys{
			"state_url": scheme + "://loader:{{secrets.store}}@" + server, "secrets_dir": dir, "lease_ttl": longLease,
		})
		a.AwaitLog(waitsForStore, "password")
		setSecret(password)
		f.finishExactly(a)
		if a.Logged(canary) > 0 {
			f.Error("the password is in the log")
		}
	})
}

func TestAStoreWithAnUnknownCertificateIsRefused(t *testing.T) {
	onEachStore(t, func(f *fleet) {
		url, _, _ := strings.Cut(f.db.TLSURL, "sslrootcert=")
		f.addLedger(1, 1)
		f.wantRefusal(f.start("a", keys{"state_url": url + "sslrootcert=" + servers.NewCA(f).File}), "certificate")
	}, harness.StandIn)
}

func TestAnEvictingRedisIsRefusedUntilItIsPutRight(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		f := newFleet(t, h, servers.Redis(t, "maxmemory-policy allkeys-lru"))
		f.addLedger(120, 50)
		a := f.start("a", keys{"lease_ttl": longLease})
		f.wantRefusal(a, "allkeys-lru")
		f.db.Do("CONFIG", "SET", "maxmemory-policy", "noeviction")
		f.finishExactly(a)
	})
}

func TestRedisClusterIsRefusedBeforeAnyRequest(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		f := newFleet(t, h, servers.RedisCluster(t))
		f.addLedger(120, 50)
		f.wantRefusal(f.start("a", nil), "Redis Cluster, which is not supported")
	})
}

func TestNodesShareAPgBouncer(t *testing.T) {
	harness.Each(t, func(t *testing.T, h harness.Host) {
		f := newFleet(t, h, servers.Postgres(t))
		f.keys = f.keys.With(keys{"state_url": servers.PgBouncer(t, f.db), "lease_ttl": longLease, "id_path": ".n"})
		for range 4 {
			f.addLedger(harness.Endless, 5)
		}
		a, b := f.start("a", nil), f.start("b", nil)
		f.awaitSpread(a, b)
		f.awaitSaved(a)
		f.finish(a, b)
		if errors := a.Logged("SQLSTATE") + b.Logged("SQLSTATE"); errors > 0 {
			t.Errorf("%d errors of the database were logged", errors)
		}
	})
}

func TestPollingFollowsAFailoverOfTheStore(t *testing.T) {
	everywhere(t, func(f *fleet) {
		l, line, replica := f.addLedger(harness.Endless, 5), f.newLine(), f.db.Replica()
		a := f.start("a", keys{"state_url": line.url})
		f.awaitSaved(a)
		f.forbidFreshStarts()

		replica.Promote()
		line.leadTo(replica.Addr)
		f.db.Demote(replica)
		promoted, err := remote.Open(func() (string, error) { return replica.URL, nil })
		must(f.T, err)
		defer promoted.Close()
		demotedAt := time.Now()
		a.Await("a save to the new primary", func() bool {
			state, err := promoted.Peek(l.Name).Load(f.Context())
			return err == nil && state.SavedAt.After(demotedAt)
		})
		f.finish(a)
	})
}

func TestAStandbyIsReadyWhateverFailedWhileItPolled(t *testing.T) {
	harness.On(t, func(t *testing.T, h harness.Host) {
		f := newFleet(t, h, servers.Redis(t))
		l := f.addLedger(1, 1)
		l.SetFault(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(http.StatusForbidden)
			return true
		})
		a := f.start("a", keys{"lease_ttl": longLease, "admin_listen": "127.0.0.1:0"})
		a.AwaitLog("admin API are at")
		admin := regexp.MustCompile(`admin API are at (http://127[^/]*)`).FindStringSubmatch(a.Log())[1]
		awaitReadiness := func(status int) {
			a.Await("/readyz to give "+http.StatusText(status), func() bool {
				response, err := http.Get(admin + "/readyz")
				must(t, err)
				response.Body.Close()
				return response.StatusCode == status
			})
		}
		awaitReadiness(http.StatusServiceUnavailable)
		f.outrank(l)
		awaitReadiness(http.StatusOK)
	}, harness.StandIn)
}

func (f *fleet) wantRefusal(n *node, reason string) {
	f.Helper()
	n.AwaitLog(waitsForStore, reason)
	if count := f.requestCounts()[0]; count > 0 {
		f.Errorf("%d requests were sent without a store", count)
	}
}

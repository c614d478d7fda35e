package cluster

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

func TestAPasswordFromASecretOverTLS(t *testing.T) {
	everywhere(t, func(f *fleet) {
		const canary = "Canary4Kp"
		password := canary + "/?#@: +%41&"
		if f.isRedis() {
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

package httpclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type memoryVault struct {
	mu       sync.Mutex
	values   map[string][]byte
	readOnly atomic.Bool
}

func (v *memoryVault) Credentials(context.Context) (map[string][]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.values), nil
}

func (v *memoryVault) SetCredential(ctx context.Context, name string, value []byte) error {
	if v.readOnly.Load() {
		return errors.New("disk full")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if ctx.Err() == nil {
		v.values[name] = value
	}
	return ctx.Err()
}

func (v *memoryVault) holds(token string) bool {
	saved, _ := v.Credentials(context.Background())
	return slices.ContainsFunc(slices.Collect(maps.Values(saved)), func(value []byte) bool { return string(value) == token })
}

// A rotator voids each refresh token as it takes it, and answers a second later. Its API answers with
// the number of the access token, provided that the refresh token issued with it is in the vault.
type rotator struct {
	vault  memoryVault
	number atomic.Int32 // of the one good refresh token
}

func (p *rotator) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/token" {
		if n := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer access-"); p.vault.holds("refresh-" + n) {
			say(w, n)
		}
		return
	}
	if token := r.PostFormValue("refresh_token"); token != fmt.Sprint("refresh-", p.number.Load()) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"%s is spent"}`, token)
		return
	}
	n := p.number.Add(1)
	time.Sleep(time.Second)
	fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":60}`, n)
}

// withRotator gives a test a function that starts another Client on the same vault.
func withRotator(t *testing.T, test func(t *testing.T, p *rotator, node func(keys ...string) *fixture)) {
	p := &rotator{vault: memoryVault{values: map[string][]byte{}}}
	inMemory(t, p.serve, func(t *testing.T, network *fixture) {
		test(t, p, func(keys ...string) *fixture {
			f := newFixture(t, "http://api.test")
			f.Dial, f.Vault = network.Dial, &p.vault
			f.setSecret("refresh", "refresh-0")
			return f.configure(append(keys, "oauth2_token_url", "http://id.test/token", "oauth2_refresh_token", "{{secrets.refresh}}",
				"oauth2_client_id", "app", "oauth2_client_secret", canary)...).start()
		})
	})
}

func TestNodesTakeTurnsWithARotatingToken(t *testing.T) {
	withRotator(t, func(_ *testing.T, _ *rotator, node func(...string) *fixture) {
		a, b := node(), node()
		together(8, func() { a.get("/", "1") })
		b.get("/", "2")
		time.Sleep(time.Minute)
		a.get("/", "3")
	})
}

func TestANewRefreshTokenInTheConfigTakesOver(t *testing.T) {
	withRotator(t, func(_ *testing.T, p *rotator, node func(...string) *fixture) {
		f := node()
		f.get("/", "1")
		p.number.Store(70)
		time.Sleep(time.Minute)
		_ = f.fails(f.request("/", ""), "no token was granted for oauth2_refresh_token: status 400 Bad Request: invalid_grant: *** is spent")
		f.setSecret("refresh", "refresh-70")
		f.get("/", "71")
	})
}

func TestAFailedSaveStrandsNothing(t *testing.T) {
	withRotator(t, func(t *testing.T, p *rotator, node func(...string) *fixture) {
		f := node()
		p.vault.readOnly.Store(true)
		for range 3 {
			_ = f.fails(f.request("/", ""), "not saved yet")
		}
		equal(t, "refreshes", p.number.Load(), 1)
		p.vault.readOnly.Store(false)
		f.get("/", "2")

		time.Sleep(time.Minute)
		p.vault.readOnly.Store(true)
		_ = f.fails(f.request("/", ""), "disk full")
		p.vault.readOnly.Store(false)
		f.Close()
		node().get("/", "4")
	})
}

func TestARefreshOutlivesItsAttempt(t *testing.T) {
	withRotator(t, func(t *testing.T, _ *rotator, node func(...string) *fixture) {
		f, start := node("timeout", "100ms"), time.Now()
		_ = f.fails(f.request("/", ""), "timeout of 100ms")
		equal(t, "the attempt took", time.Since(start), 100*time.Millisecond)
		f.Close()
		node().get("/", "2")
	})
}

func TestCloseGivesUpOnARefreshThatHangs(t *testing.T) {
	inMemory(t, func(_ http.ResponseWriter, r *http.Request) {
		bodyOf(r)
		<-r.Context().Done()
	}, func(t *testing.T, f *fixture) {
		f.Vault = &memoryVault{}
		f.configure("oauth2_token_url", "http://id.test", "oauth2_refresh_token", canary, "timeout", "1s").start()
		_ = f.fails(f.request("/", ""), "timeout")
		start := time.Now()
		f.Close()
		equal(t, "Close took", time.Since(start), 2*time.Second)
	})
}

func TestARefreshTokenIsNotSpentWithoutAVault(t *testing.T) {
	inMemory(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }, func(_ *testing.T, f *fixture) {
		f.configure("oauth2_token_url", "http://id.test", "oauth2_refresh_token", canary).start()
		_ = f.fails(f.request("/", ""), "no state in which to save")
	})
}

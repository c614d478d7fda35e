package httpclient

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// slowAPI behaves as its path says.
func slowAPI(w http.ResponseWriter, r *http.Request) {
	bodyOf(r)
	pause := func(d time.Duration) bool {
		select {
		case <-time.After(d):
			return true
		case <-r.Context().Done():
			return false
		}
	}
	drip := func(size, times int) {
		for i := 0; i < times && http.NewResponseController(w).Flush() == nil && pause(time.Second); i++ {
			say(w, strings.Repeat("x", size))
		}
	}
	switch r.URL.Path {
	case "/silent":
		pause(time.Hour)
	case "/late":
		pause(5 * time.Minute)
	case "/stall":
		drip(2048, 1)
		_ = http.NewResponseController(w).Flush()
		pause(time.Hour)
	case "/trickle":
		drip(1, 3600)
	case "/steady":
		drip(100, 600)
	}
}

func TestTimeLimits(t *testing.T) {
	mute := func(context.Context, string, string) (net.Conn, error) {
		near, _ := net.Pipe()
		return near, nil
	}
	unreachable := func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	for name, tc := range map[string]struct {
		url, want string
		after     time.Duration
		set       func(*fixture)
	}{
		"connect": {"/", "no connection within 30s", 30 * time.Second, func(f *fixture) { f.Dial = unreachable }},
		"TLS":     {"https://api.test", "no connection within 30s", 30 * time.Second, func(f *fixture) { f.Dial = mute }},
		"SOCKS": {"/", "proxy socks5://proxy.test:1080: no connection within 30s", 30 * time.Second, func(f *fixture) {
			f.Dial, f.Config.Proxy = mute, f.text("socks5://proxy.test")
		}},
		"sending": {"/", "no response headers within 2m", 2 * time.Minute, func(f *fixture) { f.Dial = mute }},
		"headers": {"/silent", "no response headers within 2m", 2 * time.Minute, func(*fixture) {}},
		"stall":   {"/stall", "reading the body: stalled", 61 * time.Second, func(*fixture) {}},
		"trickle": {"/trickle", "reading the body: stalled", time.Minute, func(*fixture) {}},
		"token": {"/", "oauth2_token_url http://id.test/silent: no response headers", 2 * time.Minute, func(f *fixture) {
			f.useOAuth2("http://id.test/silent")
		}},
		"login": {"/", "auth_cookie_url http://id.test/trickle: reading the body: stalled", time.Minute, func(f *fixture) {
			f.signIn("auth_cookie_url", "http://id.test/trickle")
		}},
		"timeout in the body": {"/steady", "the timeout of 1m30s", 90 * time.Second, func(f *fixture) { f.Config.Timeout = 90 * time.Second }},
		"timeout in a login": {"/", "the timeout of 5s", 5 * time.Second, func(f *fixture) {
			f.useOAuth2("http://id.test/silent")
			f.Config.Timeout = 5 * time.Second
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, "http://api.test")
				f.serveInMemory(slowAPI)
				tc.set(f)
				start := time.Now()
				err := f.start().fails(f.request(tc.url, ""), tc.want)
				equal(t, "time taken", time.Since(start), tc.after)
				equal(t, "is a deadline", errors.Is(err, context.DeadlineExceeded), true)
			})
		})
	}
}

func TestASlowBodyOrReaderIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "http://api.test")
		f.serveInMemory(slowAPI)
		f.start().get("/steady", strings.Repeat("x", 60_000))

		resp, err := f.Do(t.Context(), f.request("/steady", ""))
		must(t, err)
		defer resp.Body.Close()
		for range 5 {
			time.Sleep(time.Hour)
			_, err := io.ReadFull(resp.Body, make([]byte, 10))
			must(t, err)
		}
	})
}

func TestTimeoutReplacesTheBuiltInLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "http://api.test")
		f.serveInMemory(slowAPI)
		f.Config.Timeout = 2 * time.Hour
		f.start().get("/late", "")
		f.get("/trickle", strings.Repeat("x", 3600))
	})
}

func TestCancellingEndsAnAttemptAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "http://api.test")
		f.serveInMemory(slowAPI)
		f.start()
		for _, path := range []string{"/silent", "/stall"} {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(3*time.Second, cancel)
			start := time.Now()
			_, _, err := f.fetch(ctx, f.request(path, ""))
			equal(t, path+" is cancelled", errors.Is(err, context.Canceled), true)
			equal(t, path+" took", time.Since(start), 3*time.Second)
		}
	})
}

package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A provider takes a second to issue numbered tokens, and guards an API that takes the newest only.
type provider struct {
	extra           string // more fields for a token reply
	issued, revoked atomic.Int32
	calls           atomic.Int32 // to the API
}

func (p *provider) serve(w http.ResponseWriter, r *http.Request) {
	body := bodyOf(r)
	if r.URL.Path == "/token" {
		time.Sleep(time.Second)
		w.WriteHeader(http.StatusCreated)
		say(w, fmt.Sprintf(`{"access_token":"access-%d"%s}`, p.issued.Add(1), p.extra))
		return
	}
	p.calls.Add(1)
	switch n := p.issued.Load(); {
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "/", http.StatusFound)
	case n <= p.revoked.Load() || r.Header.Get("Authorization") != fmt.Sprint("Bearer access-", n):
		w.WriteHeader(http.StatusUnauthorized)
		say(w, "denied")
	default:
		say(w, fmt.Sprint(n, body))
	}
}

func withProvider(t *testing.T, test func(*testing.T, *fixture, *provider)) {
	synctest.Test(t, func(t *testing.T) {
		f, p := newFixture(t, "http://api.test"), &provider{}
		f.serveInMemory(p.serve)
		f.useOAuth2("http://id.test/token")
		test(t, f.start(), p)
	})
}

func together(n int, do func()) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(do)
	}
	wg.Wait()
}

func TestATokenIsKeptUntilJustBeforeItExpires(t *testing.T) {
	withProvider(t, func(t *testing.T, f *fixture, p *provider) {
		p.extra = `,"expires_in":3600`
		f.get("/", "1")
		time.Sleep(3569 * time.Second)
		f.get("/", "1")
		time.Sleep(time.Second)
		p.extra = ""
		f.get("/", "2")
		time.Sleep(1000 * time.Hour)
		f.get("/", "2")
		equal(t, "API calls", p.calls.Load(), 4)
		equal(t, "masked tokens", f.Secrets.Mask("access-1 access-2"), "*** ***")
	})
}

func TestARevokedTokenCostsOneLogin(t *testing.T) {
	withProvider(t, func(_ *testing.T, f *fixture, p *provider) {
		together(8, func() { f.get("/", "1") })
		p.revoked.Store(1)
		together(8, func() { f.expect(f.request("/", " query"), 200, "2 query") })
	})
}

func TestTokensThatNeverWorkCostOneLoginAnAttempt(t *testing.T) {
	withProvider(t, func(t *testing.T, f *fixture, p *provider) {
		p.revoked.Store(1000)
		for attempt := range int32(3) {
			f.expect(f.request("/moved", ""), 401, "denied")
			equal(t, "tokens issued", p.issued.Load(), attempt+1)
		}
	})
}

func TestWaitingForAnotherLogin(t *testing.T) {
	withProvider(t, func(t *testing.T, f *fixture, _ *provider) {
		var wg sync.WaitGroup
		giveUpAfter := func(d time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			start := time.Now()
			_, _, err := f.fetch(ctx, f.request("/", ""))
			equal(t, "gave up", errors.Is(err, context.DeadlineExceeded), true)
			equal(t, "waited", time.Since(start), d)
		}
		wg.Go(func() { giveUpAfter(500 * time.Millisecond) })
		synctest.Wait()
		wg.Go(func() { giveUpAfter(100 * time.Millisecond) })
		f.get("/", "2") // it takes over the login that the first abandoned
		wg.Wait()
	})
}

func TestAThrottledGrantIsAskedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		f := newFixture(t, "http://api.test")
		f.serveInMemory(func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			time.Sleep(time.Second)
			w.Header().Set("Retry-After", "42")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		f.useOAuth2("http://id.test/token")
		f.start()
		together(8, func() {
			_, _, err := f.fetch(t.Context(), f.request("/", ""))
			equal(t, "asked wait", AskedWait(err), 42*time.Second)
		})
		equal(t, "token calls", calls.Load(), 1)
		equal(t, "asked wait of another error", AskedWait(context.Canceled), 0)
	})
}

func TestTheGrantFindsWhereTheSecretGoesAndFollowsItsRotation(t *testing.T) {
	forms := make(chan string, 10)
	f := newFixture(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	f.useOAuth2(serve(t, func(w http.ResponseWriter, r *http.Request) {
		id, password, basic := r.BasicAuth()
		forms <- id + ":" + password + " " + bodyOf(r)
		if basic {
			w.WriteHeader(http.StatusUnauthorized)
		}
		say(w, `{"access_token":"t0ken"}`)
	}))
	f.setSecret("audience", "a&b")
	f.signIn("oauth2_scopes", "read  audit")
	f.signIn("oauth2_endpoint_params", "audience={{secrets.audience}}")
	f.start().expect(f.request("/", ""), 401, "")
	f.setSecret("client", "rotated")
	f.expect(f.request("/", ""), 401, "")

	equal(t, "first", <-forms, "app:"+canary+" audience=a%26b&grant_type=client_credentials&scope=read+audit")
	equal(t, "second", <-forms, ": audience=a%26b&client_id=app&client_secret="+canary+"&grant_type=client_credentials&scope=read+audit")
	equal(t, "third", <-forms, ": audience=a%26b&client_id=app&client_secret=rotated&grant_type=client_credentials&scope=read+audit")
}

func TestARefusedGrantGivesTheReasonsAndNoSecret(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		say(w, fmt.Sprintf(`{"error":"invalid_client","error_description":"unknown\n%s%s at %s"}`,
			r.Header.Get("Authorization"), r.FormValue("client_secret"), r.URL))
	})
	f := newFixture(t, "http://api.test")
	f.useOAuth2(endpoint + "/token?tenant=7")
	f.setSecret("client", "a+b/"+canary+"=")
	const refused = "no token was granted: status 400 Bad Request: invalid_client: unknown "
	_ = f.start().fails(f.request("/", ""),
		"oauth2_token_url "+endpoint+"/token: "+refused+"Basic *** at /token; with the secret in the form: "+refused+"*** at /token")
}

func TestARedirectedGrantKeepsItsSecret(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "what another host got", r.Header.Get("Authorization")+bodyOf(r), "grant_type=client_credentials")
		w.WriteHeader(http.StatusUnauthorized)
	})
	f := newFixture(t, "http://api.test")
	f.useOAuth2(serve(t, echo()) + "/?to=" + other)
	_ = f.start().fails(f.request("/", ""), "holds a secret")
}

package auth

import (
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"http_loader/test/rig"
)

var oauth2Pages = pages.With(rig.Keys{"oauth2_token_url": "http://id.test/token", "oauth2_client_id": "app", "oauth2_client_secret": "secret"})

// An issuer gives out tokens that live 2 s, of which only the newest counts. So does the refresh token.
type issuer struct {
	mu       sync.Mutex
	issued   int
	expiry   time.Time
	refusals int // by the API
}

func (p *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if token := r.PostFormValue("refresh_token"); token != "" && token != fmt.Sprint("refresh-", p.issued) {
		rig.Reply(400, `{"error": "invalid_grant"}`)(w, r)
		return
	}
	p.issued++
	p.expiry = time.Now().Add(2 * time.Second)
	fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 2}`, p.issued)
}

func (p *issuer) guard(api http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		good := r.Header.Get("Authorization") == fmt.Sprint("Bearer access-", p.issued) && time.Now().Before(p.expiry)
		if !good {
			p.refusals++
		}
		p.mu.Unlock()
		if good {
			api.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
}

func TestATokenThatExpiresInAWaitIsNotSent(t *testing.T) {
	for name, second := range map[string]http.Handler{
		"backoff": rig.Reply(429, "", "Retry-After", "3"),
		"quota":   rig.Reply(200, `{"n": 2}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "3"),
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				p, page := &issuer{}, http.HandlerFunc(nextPage)
				r.Serve("id.test", p)
				r.Serve("api.test", p.guard(rig.Script(page, second, page)))
				wantAllPages(r, r.Start(oauth2Pages))
				r.Equal([]int{p.issued, p.refusals}, []int{2, 0})
			})
		})
	}
}

func TestARevokedTokenCostsOneLoginAndNoError(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p, page := &issuer{}, http.HandlerFunc(nextPage)
		r.Serve("id.test", p)
		r.Serve("api.test", p.guard(rig.Script(page, rig.Reply(401, ""), page)))
		wantAllPages(r, r.Start(oauth2Pages))
		r.Equal(p.issued, 2)
		r.Equal(r.Logs("ERROR"), []string{})
	})
}

func TestWrongCredentialsCauseNoLoginStorm(t *testing.T) {
	for name, endpoint := range map[string]http.Handler{"refused grant": rig.Reply(401, `{"error": "invalid_client"}`), "useless token": &issuer{}} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve("id.test", endpoint)
				r.Serve("api.test", rig.Reply(401, ""))
				r.Start(oauth2Pages)
				r.Sleep(time.Hour)
				// The backoff allows 25 attempts at most, each of three requests at most.
				if n := len(r.Requests()); n > 75 {
					r.Errorf("%d requests in an hour", n)
				}
				r.WantLog("ERROR", "401")
			})
		})
	}
}

func TestASingleUseRefreshTokenSurvivesEverything(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		p := &issuer{}
		r.Serve("id.test", p)
		r.Serve("api.test", p.guard(http.HandlerFunc(nextPage)))
		s := r.Source(oauth2Pages.With(rig.Keys{"oauth2_refresh_token": "refresh-0", "data_exp": "1h", "pull_interval": "1s"}))
		r.Must(s.RunOnce())
		s.Start()
		s.Crash()
		s.Start()
		s.Sink.Lose() // makes the source go back
		r.Sleep(10 * time.Second)
		s.Sink.Heal()
		s.Stop()
		r.Sleep(2 * time.Hour) // the position expires
		s.Start()
		r.Until("the last page", s.Ended)

		r.Equal(r.Logs("invalid_grant"), []string{})
		file, err := os.Stat(s.StateFile())
		r.Must(err)
		r.Equal(file.Mode().Perm(), os.FileMode(0o600))
	})
}

func TestEveryAttemptIsSignedOverWhatIsSent(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		api := rig.Script(rig.JSON(`{"n": 1, "offset": "a+b c"}`), rig.Reply(503, "", "Retry-After", "30"),
			rig.Reply(307, "", "Location", "/moved?offset=2"), rig.JSON(`{"n": 50}`))
		r.ServeFunc("api.test", func(w http.ResponseWriter, req *http.Request) {
			if !signedBy("the key", req, time.Second) {
				r.Errorf("%s has a wrong or old signature", req.URL)
			}
			api(w, req)
		})
		s := r.Start(pages.With(rig.Keys{
			"url": "http://api.test/events?offset={{.Response.Body.offset}}", "auth_query": "key=added-late", "rate_limit": "0.1",
			"hmac_secret": "the key", "hmac_message": hmacMessage, "hmac_header": hmacHeader,
		}))
		r.Until("the last page", s.Ended)
		r.Equal(s.Sink.Field("n"), []string{"1", "50"})
		r.Equal(rig.URIs(r.Requests())[2:], []string{"/events?offset=a%2Bb%20c&key=added-late", "/moved?offset=2&key=added-late"})
	})
}

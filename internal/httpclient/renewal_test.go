package httpclient

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A doorman gives out numbered credentials in every form, and turns away all but the newest that is not revoked.
type doorman struct {
	refusal         int
	issued, revoked atomic.Int32
}

func (d *doorman) serve(w http.ResponseWriter, r *http.Request) {
	n := d.issued.Load()
	switch {
	case r.URL.Path == "/login":
		token := fmt.Sprint("pass-", d.issued.Add(1), "-long")
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: token})
		say(w, `{"access_token": "`+token+`"}`)
	case r.URL.Path == "/welcome":
		say(w, "please sign in")
	case strings.HasPrefix(r.URL.Path, "/forbidden"):
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Path == "/throttled":
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusForbidden)
	case n <= d.revoked.Load() || !strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("Cookie"), fmt.Sprint("pass-", n, "-long")):
		w.Header().Set("Location", "/welcome")
		w.WriteHeader(d.refusal)
	default:
		say(w, fmt.Sprint(n))
	}
}

func withEachLogin(t *testing.T, refusal int, test func(*testing.T, *fixture, *doorman)) {
	const login = "http://api.test/login"
	for name, keys := range map[string][]string{
		"client credentials": {"oauth2_token_url", login, "oauth2_client_id", "app", "oauth2_client_secret", canary},
		"refresh token":      {"oauth2_token_url", login, "oauth2_refresh_token", canary},
		"cookie":             {"auth_cookie_url", login},
		"token login":        {"auth_login_url", login, "auth_login_token_path", ".access_token"},
	} {
		t.Run(fmt.Sprint(name, " ", refusal), func(t *testing.T) {
			d := &doorman{refusal: refusal}
			inMemory(t, d.serve, func(t *testing.T, f *fixture) {
				f.Vault = &memoryVault{values: map[string][]byte{}}
				test(t, f.configure(keys...).start(), d)
			})
		})
	}
}

func TestEachEndOfASessionCostsOneLogin(t *testing.T) {
	for _, refusal := range []int{403, 440, 302} {
		withEachLogin(t, refusal, func(_ *testing.T, f *fixture, d *doorman) {
			for n := range int32(5) {
				d.revoked.Store(n)
				f.get("/", fmt.Sprint(n+1))
			}
		})
	}
}

func TestRequestsThatGetA403TogetherShareALogin(t *testing.T) {
	withEachLogin(t, 403, func(_ *testing.T, f *fixture, d *doorman) {
		f.get("/", "1")
		d.revoked.Store(1)
		together(8, func() { f.get("/", "2") })
	})
}

func TestALasting403CausesFewLoginsAndDelaysNoOther(t *testing.T) {
	withEachLogin(t, 403, func(t *testing.T, f *fixture, d *doorman) {
		for i := range 360 {
			f.expect(f.request(fmt.Sprint("/forbidden/", i), ""), 403, "")
			f.get("/", fmt.Sprint(d.issued.Load()))
			time.Sleep(10 * time.Second)
		}
		equal(t, "logins in an hour", d.issued.Load(), 9)
		d.revoked.Store(9)
		f.get("/", "10")
	})
}

func TestThrottlingCausesNoLogin(t *testing.T) {
	withEachLogin(t, 403, func(_ *testing.T, f *fixture, _ *doorman) {
		f.get("/", "1")
		f.expect(f.request("/throttled", ""), 403, "")
		f.get("/", "1")
	})
}

func TestThrottlingThatOnlyTheBodyShowsCausesOneLogin(t *testing.T) {
	withEachLogin(t, 403, func(_ *testing.T, f *fixture, _ *doorman) {
		f.get("/", "1")
		for range 60 {
			f.expect(f.request("/forbidden", ""), 403, "")
			f.Throttle(http.Header{})
			time.Sleep(time.Minute)
		}
		f.get("/", "2")
	})
}

func TestSigningInAgainIsPacedWhileItDoesNotHelp(t *testing.T) {
	withEachLogin(t, 403, func(t *testing.T, f *fixture, d *doorman) {
		f.SignInAgain() // there is nothing to drop yet
		for n := range 3 {
			f.get("/", fmt.Sprint(n+1))
			f.get("/", fmt.Sprint(n+1))
			f.SignInAgain()
		}
		for range 360 {
			_, _, err := f.fetch(t.Context(), f.request("/", ""))
			must(t, err)
			f.SignInAgain()
			time.Sleep(10 * time.Second)
		}
		equal(t, "logins", d.issued.Load(), 4+7)
	})
}

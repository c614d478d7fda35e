package httpclient

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/icholy/digest"
)

func TestDigestReusesAChallengeUntilItIsStale(t *testing.T) {
	var nonce, calls atomic.Int32
	f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		answer, err := digest.ParseCredentials(r.Header.Get("Authorization"))
		switch {
		case r.URL.Path == "/basic":
			w.WriteHeader(http.StatusUnauthorized)
			say(w, "no digest here")
		case err != nil || answer.Nonce != fmt.Sprint(nonce.Load()):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Digest realm="logs", qop="auth", nonce="%d"`, nonce.Load()))
			w.WriteHeader(http.StatusUnauthorized)
		default:
			say(w, fmt.Sprintf("%s %s %d %s", answer.Username, answer.URI, answer.Nc, bodyOf(r)))
		}
	}))
	f.signIn("auth_digest_username", "ann", "auth_digest_password", canary)
	f.start().expect(f.request("/a?b=c", "first"), 200, "ann /a?b=c 1 first")
	f.expect(f.request("/", "second"), 200, "ann / 2 second")
	nonce.Add(1)
	f.expect(f.request("/", "third"), 200, "ann / 1 third")
	f.expect(f.request("/basic", ""), 401, "no digest here")
	equal(t, "requests", calls.Load(), 6)
}

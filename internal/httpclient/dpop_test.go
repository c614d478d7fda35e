package httpclient

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"http_loader/internal/httpclient/auth/jwt"
)

func TestDPoPKeepsEachServersNonceAndCostsNoLogin(t *testing.T) {
	seen, nonces := make(chan string, 20), map[string]string{"/token": "t1", "/logs": "a1"}
	inMemory(t, func(w http.ResponseWriter, r *http.Request) {
		var proof jwt.Proof
		claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("DPoP"), ".")[1])
		must(t, json.Unmarshal(claims, &proof))
		seen <- strings.TrimSpace(proof.Method + " " + proof.URL + " " + proof.Nonce)
		w.Header().Set("DPoP-Nonce", nonces[r.URL.Path])
		switch {
		case proof.Nonce == nonces[r.URL.Path]:
			fmt.Fprintf(w, `{"access_token":"t0ken","token_type":"dpop","got":%q}`, r.Header.Get("Authorization"))
		case r.URL.Path == "/token":
			w.WriteHeader(http.StatusBadRequest)
			say(w, `{"error":"use_dpop_nonce"}`)
		default:
			w.Header().Set("WWW-Authenticate", `DPoP error="use_dpop_nonce"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}, func(t *testing.T, f *fixture) {
		f.useOAuth2("http://api.test/token")
		f.signIn("oauth2_dpop", "on")
		f.start()
		for _, nonce := range []string{"a1", "a1", "a2"} {
			nonces["/logs"] = nonce
			f.get("/logs?since=1", `{"access_token":"t0ken","token_type":"dpop","got":"DPoP t0ken"}`)
		}
		const token, logs = "POST http://api.test/token", "GET http://api.test/logs"
		for _, want := range []string{token, token + " t1", logs, logs + " a1", logs + " a1", logs + " a1", logs + " a2"} {
			equal(t, "proof", <-seen, want)
		}
	})
}

func TestDPoPTakesABearerTokenFromAServerWithoutIt(t *testing.T) {
	p := &provider{}
	inMemory(t, p.serve, func(_ *testing.T, f *fixture) {
		f.useOAuth2("http://id.test/token")
		f.signIn("oauth2_dpop", "on")
		f.start().get("/", "1")
	})
}

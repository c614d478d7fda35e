package auth

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"http_loader/internal/httpclient/auth/jwt"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/secret"
)

// useNonce is the error code by which a server asks for a proof with the nonce that it has just sent.
const useNonce = "use_dpop_nonce"

// dpop proves that we hold the key to which tokens are bound (RFC 9449).
type dpop struct {
	key *jwt.Key // for the next token; only a login touches it

	mu     sync.Mutex
	nonces map[nonceIssuer]string
}

// A nonceIssuer is a token endpoint or an API. Each has its own nonces, even at one origin.
type nonceIssuer struct {
	origin string
	api    bool
}

func newDPoP() *dpop {
	key, _ := jwt.ParseKey(jwt.NewPEM()) // a new key is valid
	return &dpop{key: key, nonces: map[nonceIssuer]string{}}
}

func (d *dpop) forGrants(next http.RoundTripper) http.RoundTripper {
	return httpx.RoundTripFunc(func(req *http.Request) (*http.Response, error) { return d.send(req, d.key, "", next) })
}

// send passes req on with a new proof, and keeps the nonce that comes back.
func (d *dpop) send(req *http.Request, key *jwt.Key, token string, next http.RoundTripper) (*http.Response, error) {
	issuer := nonceIssuer{httpx.Origin(req.URL), token != ""}
	target := &url.URL{Scheme: req.URL.Scheme, Host: cmp.Or(req.Host, req.URL.Host), Path: cmp.Or(req.URL.Path, "/"), RawPath: req.URL.RawPath}
	proof, err := key.Prove(jwt.Proof{Method: req.Method, URL: secret.Endpoint(target), Nonce: d.nonce(issuer, ""), AccessToken: token})
	if err != nil {
		return nil, err
	}
	req = httpx.Rewind(req)
	req.Header.Set("DPoP", proof)
	resp, err := next.RoundTrip(req)
	if err == nil {
		d.nonce(issuer, resp.Header.Get("DPoP-Nonce"))
	}
	return resp, err
}

// nonce stores fresh, unless that is empty, and returns the issuer's latest nonce.
func (d *dpop) nonce(issuer nonceIssuer, fresh string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if fresh != "" {
		d.nonces[issuer] = fresh
	}
	return d.nonces[issuer]
}

// A boundToken is an access token that counts only with a proof of its key.
type boundToken struct {
	accessToken
	dpop *dpop
	key  *jwt.Key
}

// send answers a demand for a nonce once. That is no refusal of the token, so it costs no login.
func (b boundToken) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	b.renewLink(req)
	req.Header.Set("Authorization", "DPoP "+b.token)
	resp, err := b.dpop.send(req, b.key, b.token, next)
	if err != nil || resp.StatusCode < http.StatusBadRequest || !strings.Contains(strings.Join(resp.Header.Values("WWW-Authenticate"), ","), useNonce) {
		return resp, err
	}
	httpx.Discard(resp)
	return b.dpop.send(req, b.key, b.token, next)
}

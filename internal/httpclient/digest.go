package httpclient

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/icholy/digest"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// digestAuth answers HTTP digest challenges. It needs no session: the challenge comes with the 401.
// The library's own transport would lose the body of a 401 that has no challenge, and would share a
// challenge between the ports of a host.
type digestAuth struct {
	config  config.Digest
	secrets *secret.Set
	next    http.RoundTripper

	mu     sync.Mutex
	nonces map[string]nonce // by origin
}

// A nonce is a challenge, and how many requests have answered it.
type nonce struct {
	challenge *digest.Challenge
	count     int
}

func newDigestAuth(c config.Digest, secrets *secret.Set, next http.RoundTripper) *digestAuth {
	return &digestAuth{config: c, secrets: secrets, next: next, nonces: map[string]nonce{}}
}

func (d *digestAuth) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := d.send(req, nil)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	if challenge, _ := digest.FindChallenge(resp.Header); challenge != nil { // else the 401 is the answer
		httpx.Discard(resp)
		return d.send(req, challenge)
	}
	return resp, nil
}

// send answers a new challenge or, given none, the origin's last.
func (d *digestAuth) send(req *http.Request, challenge *digest.Challenge) (*http.Response, error) {
	req = httpx.Rewind(req)
	if n := d.use(httpx.Origin(req.URL), challenge); n.challenge != nil {
		if err := d.sign(req, n); err != nil {
			return nil, err
		}
	}
	return d.next.RoundTrip(req)
}

func (d *digestAuth) use(origin string, challenge *digest.Challenge) nonce {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.nonces[origin]
	if challenge != nil {
		n = nonce{challenge: challenge}
	}
	n.count++
	d.nonces[origin] = n
	return n
}

func (d *digestAuth) sign(req *http.Request, n nonce) error {
	r := live.Reader{Secrets: d.secrets}
	o := digest.Options{
		Method: req.Method, URI: req.URL.RequestURI(), GetBody: req.GetBody, Count: n.count,
		Username: r.Plain("auth_digest_username", d.config.Username),
		Password: r.Secret("auth_digest_password", d.config.Password),
	}
	if r.Err != nil {
		return r.Err
	}
	answer, err := digest.Digest(n.challenge, o)
	if err != nil {
		return fmt.Errorf("answering the server's challenge: %w", err)
	}
	req.Header.Set("Authorization", answer.String())
	return nil
}

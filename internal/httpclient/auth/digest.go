package auth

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

// digestWay is HTTP digest authentication.
type digestWay struct {
	username, password secret.Text
}

func (*digestWay) traits() traits {
	return traits{name: "digest", key: "auth_digest_username", authorization: true}
}

func (w *digestWay) keys() config.Group {
	return config.Group{Title: "Digest", Keys: []config.Key{
		{Name: "auth_digest_username", Value: config.Live(&w.username), Help: "User name for HTTP digest authentication."},
		{Name: "auth_digest_password", Value: config.Credential(&w.password), Help: "Its password."},
	}}
}

func (*digestWay) check(p input) error {
	return p.Paired("auth_digest_username", "auth_digest_password")
}

func (w *digestWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return &digestAuth{way: w, secrets: o.Secrets, next: next, nonces: map[string]nonce{}}, nil
}

// digestAuth answers HTTP digest challenges. It needs no session: the challenge comes with the 401.
// The library's own transport would lose the body of a 401 that has no challenge, and would share a
// challenge between the ports of a host.
type digestAuth struct {
	way     *digestWay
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
	n := d.use(httpx.Origin(req.URL), challenge)
	if n.challenge != nil {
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
		Username: r.Plain("auth_digest_username", d.way.username),
		Password: r.Secret("auth_digest_password", d.way.password),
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

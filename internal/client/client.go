// Package client sends one attempt at a request: it connects, signs in, follows redirects and
// decodes the reply, within time limits, and keeps credentials from hosts that should not have them.
//
// A request passes down through these, each knowing only the next:
//
//	follower   redirects, and which hosts get credentials
//	auth       basicAuth, a session for cookies or OAuth2, digestAuth; left out for other hosts
//	decoder    Content-Encoding
//	proxies    the way out
//	limiter    time limits
//	pool       connections and TLS
//
// Login and token requests have a follower of their own, and join at the decoder.
package client

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

// Options is what a Client is made from.
type Options struct {
	Config  config.Client
	Home    *url.URL // the URL that the config yields with no response data
	Secrets *secret.Set
	Log     *slog.Logger // masks secrets already
	Vault   Vault        // nil keeps a rotated refresh token in memory only

	// Dial, if not nil, opens connections in place of the network.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// A Request is what to ask. The credentials in it are the caller's to add to Options.Secrets, as only
// the caller can tell them from a cursor or from the signature of a download link.
type Request struct {
	Method  string
	URL     *url.URL
	Header  http.Header // the user's
	Body    []byte
	Trusted bool // its origin was written in the config itself
}

// A Client sends the requests of one input. It is safe for concurrent use.
type Client struct {
	follower *follower
	pool     *pool
	timeout  time.Duration
	secrets  *secret.Set
}

// New returns a Client, and sends nothing. A fault in the config is a *config.Error.
func New(o Options) (*Client, error) {
	pool, err := newPool(o)
	if err != nil {
		return nil, err
	}
	proxies, err := newProxies(o, limiter{next: pool, hasTimeout: o.Config.Timeout > 0})
	if err != nil {
		return nil, err
	}
	guard, err := newGuard(o)
	if err != nil {
		return nil, err
	}
	wire := decoder{next: proxies}
	signed, err := withAuth(o, guard, wire)
	if err != nil {
		return nil, err
	}
	return &Client{
		follower: newFollower(guard, o.Home, signed, wire),
		pool:     pool,
		timeout:  o.Config.Timeout,
		secrets:  o.Secrets,
	}, nil
}

// withAuth wraps wire in the ways to sign in that the config asks for.
func withAuth(o Options, g *guard, wire http.RoundTripper) (http.RoundTripper, error) {
	signed := wire
	if o.Config.Digest.Username.IsSet() {
		signed = newDigestAuth(o.Config.Digest, signed)
	}
	if o.Config.OAuth2.TokenURL.IsSet() {
		grant, err := newClientCredentials(o.Config.OAuth2, g, wire)
		if err != nil {
			return nil, err
		}
		signed = &session{obtain: grant.obtain, next: signed}
	}
	if o.Config.Cookie.URL.IsSet() {
		login, err := newCookieLogin(o.Config.Cookie, g, wire)
		if err != nil {
			return nil, err
		}
		signed = &session{obtain: login.obtain, next: signed}
	}
	return signed, nil
}

// Do makes one attempt at r, which it leaves unchanged. Any status is a response, not an error. The
// caller reads and closes the body. The response's Request has the URL that answered, after redirects.
func (c *Client) Do(ctx context.Context, r *Request) (*http.Response, error) {
	ctx, cancel := c.attempt(ctx)
	what := r.Method + " " + secret.Endpoint(r.URL)
	resp, err := c.follower.follow(ctx, r)
	if err != nil {
		cancel()
		return nil, c.masked(what, err)
	}
	resp.Body = &attemptBody{ReadCloser: resp.Body, client: c, what: what, cancel: cancel}
	return resp, nil
}

func (c *Client) attempt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx = withLogins(ctx)
	if c.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, c.timeout, limitError(fmt.Sprintf("not finished within the timeout of %s", c.timeout)))
}

// Close closes the Client's connections, which ends their goroutines. The Client cannot be used again.
func (c *Client) Close() { c.pool.close() }

// masked is the one way out for errors, which may quote what a server said.
func (c *Client) masked(what string, err error) error {
	return &maskedError{text: c.secrets.Mask(what + ": " + err.Error()), cause: err}
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }

func (e *maskedError) Unwrap() error { return e.cause }

// An attemptBody ends its attempt when it is closed.
type attemptBody struct {
	io.ReadCloser
	client *Client
	what   string
	cancel context.CancelFunc
}

func (b *attemptBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare value is a clean end
		err = b.client.masked(b.what+": reading the body", err)
	}
	return n, err
}

func (b *attemptBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

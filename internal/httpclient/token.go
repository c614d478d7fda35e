package httpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/secret"
)

// A tokenSource exchanges grants for access tokens, one at a time.
type tokenSource struct {
	read  func() (*grant, error)
	guard *guard
	wire  http.RoundTripper
	dpop  *dpop // nil for plain bearer tokens

	style oauth2.AuthStyle // where the endpoint takes the client's secret, once that is known
}

func (s *tokenSource) obtain(ctx context.Context) (credential, time.Duration, error) {
	g, err := s.read()
	if err != nil {
		return nil, 0, err
	}
	token, err := s.exchange(ctx, g)
	if err != nil {
		return nil, 0, err
	}
	return s.credential(token), lifetimeUntil(token.Expiry), nil
}

func (s *tokenSource) exchange(ctx context.Context, g *grant) (*oauth2.Token, error) {
	token, err := s.negotiate(ctx, g)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", g.endpointKey, secret.Endpoint(g.endpoint), err)
	}
	s.guard.secrets.AddAccessToken(token.AccessToken)
	s.guard.secrets.Add("oauth2 refresh token", token.RefreshToken)
	s.guard.audit("an OAuth2 token was obtained from " + secret.Endpoint(g.endpoint) + ", by " + g.kind())
	return token, nil
}

func (s *tokenSource) credential(token *oauth2.Token) credential {
	b := bearer{token, s.guard.secrets}
	if s.dpop != nil && strings.EqualFold(token.TokenType, "DPoP") { // a server without DPoP issues a bearer token
		return boundToken{b, s.dpop, s.dpop.key}
	}
	return b
}

// negotiate sends the client's secret as Basic auth and, if that is refused, in the form. The library
// can do that too, but would ask again after a timeout or a 429, and hide the first reason.
func (s *tokenSource) negotiate(ctx context.Context, g *grant) (*oauth2.Token, error) {
	styles := []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}
	if g.ClientSecret == "" {
		s.style = oauth2.AuthStyleInParams
	}
	if s.style != oauth2.AuthStyleAutoDetect {
		styles = []oauth2.AuthStyle{s.style}
	}
	var failure error
	for _, g.AuthStyle = range styles {
		token, reply, err := s.ask(ctx, g)
		if s.dpop != nil && reply.says(useNonce) {
			token, reply, err = s.ask(ctx, g)
		}
		if err == nil {
			s.style = g.AuthStyle
			return token, nil
		}
		if failure != nil && failure.Error() != err.Error() {
			err = fmt.Errorf("%s; with the secret in the form: %w", failure.Error(), err)
		}
		failure = err
		if reply == nil || reply.status == http.StatusTooManyRequests || AskedWait(err) > 0 || reply.says("invalid_grant") {
			break // the fault is not where the secret stood
		}
	}
	return nil, failure
}

// ask sends one token request. The reply is nil if none came.
func (s *tokenSource) ask(ctx context.Context, g *grant) (*oauth2.Token, *reply, error) {
	if g.key != nil {
		assertion, err := g.key.Assert(g.assertion)
		if err != nil {
			return nil, nil, err
		}
		s.guard.secrets.Add("oauth2 assertion", assertion)
		g.EndpointParams.Set(g.assertionField, assertion)
	}
	signed := s.wire
	if s.dpop != nil {
		signed = s.dpop.forGrants(s.wire)
	}
	call := &tokenCall{follower: newFollower(s.guard, g.endpoint, signed, s.wire)}
	token, err := g.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: call}))
	switch {
	case call.err != nil:
		err = call.err
	case err != nil && call.reply != nil:
		what := "no token was granted"
		if g.proofKey != "" {
			what += " for " + g.proofKey
		}
		err = call.reply.refusal(what, s.guard.secrets)
	}
	return token, call.reply, err
}

// A tokenCall carries one request of the library's under our rules, and keeps what came of it, as the
// library's own errors quote whole URLs and bodies.
type tokenCall struct {
	follower *follower
	reply    *reply
	err      error
}

func (t *tokenCall) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	t.follower.guard.secrets.AddRequest("oauth2", nil, req.Header, nil) // the secret is encoded twice there
	t.reply, t.err = t.follower.fetch(req.Context(), &Request{Method: req.Method, URL: req.URL, Header: req.Header, Body: httpx.BodyBytes(req)})
	if t.err != nil {
		return nil, t.err
	}
	if json.Valid(t.reply.body) {
		t.reply.header.Set("Content-Type", "application/json") // the library reads text/plain as a form
	}
	return &http.Response{StatusCode: t.reply.status, Header: t.reply.header, Body: io.NopCloser(bytes.NewReader(t.reply.body))}, nil
}

// A bearer is an access token.
type bearer struct {
	token   *oauth2.Token
	secrets *secret.Set
}

// renewLink replaces a token that a next link repeats, which may have run out.
func (b bearer) renewLink(req *http.Request) {
	req.URL.RawQuery = b.secrets.WithAccessToken(req.URL.RawQuery, b.token.AccessToken)
}

func (b bearer) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	b.renewLink(req)
	b.token.SetAuthHeader(req)
	return next.RoundTrip(req)
}

func (bearer) refusedBy(resp *http.Response) bool { return resp.StatusCode == http.StatusUnauthorized }

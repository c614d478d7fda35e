package auth

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"http_loader/internal/httpclient/auth/jwt"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

const (
	jwtBearerGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtClientProof = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

// A secretStyle is where a token endpoint takes the client's secret.
type secretStyle int

const (
	unknownStyle secretStyle = iota
	inHeader
	inForm
)

// A grant is a request for a token, with the present values of its secrets.
type grant struct {
	clientID, clientSecret string
	form                   url.Values // with the grant_type

	endpoint    *url.URL
	endpointKey string // the config key that gave it
	proofKey    string // the one that gave a refresh token or a private key, if any did

	// A JWT is good for one request, so it is signed for each and put in assertionField.
	key            *jwt.Key
	assertion      jwt.Assertion
	assertionField string
}

// kind names the grant for the audit log.
func (g *grant) kind() string {
	kind := g.form.Get("grant_type")
	kind = kind[strings.LastIndex(kind, ":")+1:]
	if g.assertionField == "client_assertion" {
		kind += " with private_key_jwt"
	}
	return kind
}

func (g *grant) request(style secretStyle) Request {
	form, header := maps.Clone(g.form), http.Header{"Content-Type": {httpx.FormType}}
	if style == inHeader {
		pair := url.QueryEscape(g.clientID) + ":" + url.QueryEscape(g.clientSecret) // RFC 6749, 2.3.1
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	if style == inForm && g.clientID != "" {
		form.Set("client_id", g.clientID)
	}
	if style == inForm && g.clientSecret != "" {
		form.Set("client_secret", g.clientSecret)
	}
	return Request{Method: http.MethodPost, URL: g.endpoint, Header: header, Body: []byte(form.Encode())}
}

// A tokenSource exchanges grants for access tokens, one at a time.
type tokenSource struct {
	Options
	read func(*live.Reader) (*grant, error)
	dpop *dpop // nil for plain bearer tokens

	style secretStyle
}

func (s *tokenSource) obtain(ctx context.Context) (credential, time.Duration, error) {
	g, err := s.read(s.reader())
	if err != nil {
		return nil, 0, err
	}
	granted, err := s.exchange(ctx, g)
	if err != nil {
		return nil, 0, err
	}
	return s.credential(granted), granted.lifetime, nil
}

func (s *tokenSource) exchange(ctx context.Context, g *grant) (issue, error) {
	granted, err := s.negotiate(ctx, g)
	if err != nil {
		return issue{}, fmt.Errorf("%s %s: %w", g.endpointKey, secret.Endpoint(g.endpoint), err)
	}
	s.Secrets.AddAccessToken(granted.access)
	s.Secrets.Add("oauth2 refresh token", granted.refresh)
	s.Audit("an OAuth2 token was obtained from " + secret.Endpoint(g.endpoint) + ", by " + g.kind())
	return granted, nil
}

func (s *tokenSource) credential(granted issue) credential {
	token := accessToken{granted.access, s.Secrets}
	if s.dpop != nil && strings.EqualFold(granted.tokenType, "DPoP") { // a server without DPoP issues a bearer token
		return boundToken{token, s.dpop, s.dpop.key}
	}
	return newBearerToken(token, granted.tokenType)
}

// negotiate sends the client's secret as Basic auth and, if that is refused, in the form.
func (s *tokenSource) negotiate(ctx context.Context, g *grant) (issue, error) {
	styles := []secretStyle{inHeader, inForm}
	if g.clientSecret == "" {
		s.style = inForm
	}
	if s.style != unknownStyle {
		styles = []secretStyle{s.style}
	}
	var failure error
	for _, style := range styles {
		granted, reply, err := s.ask(ctx, g, style)
		if s.dpop != nil && reply.says(useNonce) {
			granted, reply, err = s.ask(ctx, g, style)
		}
		if err == nil {
			s.style = style
			return granted, nil
		}
		if failure != nil && failure.Error() != err.Error() {
			err = fmt.Errorf("%s; with the secret in the form: %w", failure.Error(), err)
		}
		failure = err
		if reply == nil || reply.status == http.StatusTooManyRequests || reply.wait() > 0 || reply.says("invalid_grant") {
			break // sending the secret another way would not help
		}
	}
	return issue{}, failure
}

// ask sends one token request. The reply is nil if none came. golang.org/x/oauth2 would not do: it drops a token,
// and with it a rotated refresh token, for an expires_in that is no integer.
func (s *tokenSource) ask(ctx context.Context, g *grant, style secretStyle) (issue, *reply, error) {
	if g.key != nil {
		assertion, err := g.key.Assert(g.assertion)
		if err != nil {
			return issue{}, nil, err
		}
		s.Secrets.Add("oauth2 assertion", assertion)
		g.form.Set(g.assertionField, assertion)
	}
	r := g.request(style)
	r.Signed, r.Bare = s.Transport, s.Transport
	if s.dpop != nil {
		r.Signed = s.dpop.forGrants(s.Transport)
	}
	s.Secrets.AddRequest("oauth2", nil, r.Header, nil) // the secret is encoded twice there
	reply, err := s.fetch(ctx, r)
	if err != nil {
		return issue{}, nil, err
	}
	granted, hasToken := reply.issue()
	if hasToken {
		return granted, reply, nil
	}
	what := "no token was granted"
	if g.proofKey != "" {
		what += " for " + g.proofKey
	}
	if reply.succeeded() && reply.reason() == "" {
		what += " as access_token (for a token in another place, use auth_login_url)"
	}
	return issue{}, reply, reply.refusal(what, s.Secrets)
}

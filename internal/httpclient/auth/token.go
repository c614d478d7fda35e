package auth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"http_loader/internal/httpclient/auth/jwt"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

const (
	jwtBearerGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtClientProof = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

// A grant is a request for a token, with the present values of its secrets. The library's client
// credentials carry every kind, as their parameters may name another grant_type.
type grant struct {
	clientcredentials.Config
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
	kind := cmp.Or(g.EndpointParams.Get("grant_type"), "client_credentials")
	kind = kind[strings.LastIndex(kind, ":")+1:]
	if g.assertionField == "client_assertion" {
		kind += " with private_key_jwt"
	}
	return kind
}

// A tokenSource exchanges grants for access tokens, one at a time.
type tokenSource struct {
	Options
	read func(*live.Reader) (*grant, error)
	dpop *dpop // nil for plain bearer tokens

	style oauth2.AuthStyle // where the endpoint takes the client's secret, once that is known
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
	return s.credential(granted), lifetimeOf(granted), nil
}

func (s *tokenSource) exchange(ctx context.Context, g *grant) (*oauth2.Token, error) {
	granted, err := s.negotiate(ctx, g)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", g.endpointKey, secret.Endpoint(g.endpoint), err)
	}
	s.Secrets.AddAccessToken(granted.AccessToken)
	s.Secrets.Add("oauth2 refresh token", granted.RefreshToken)
	s.Audit("an OAuth2 token was obtained from " + secret.Endpoint(g.endpoint) + ", by " + g.kind())
	return granted, nil
}

func (s *tokenSource) credential(granted *oauth2.Token) credential {
	token := accessToken{granted.AccessToken, s.Secrets}
	if s.dpop != nil && strings.EqualFold(granted.TokenType, "DPoP") { // a server without DPoP issues a bearer token
		return boundToken{token, s.dpop, s.dpop.key}
	}
	return newBearerToken(token, granted.TokenType)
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
	for _, style := range styles {
		g.AuthStyle = style
		granted, reply, err := s.ask(ctx, g)
		if s.dpop != nil && reply.says(useNonce) {
			granted, reply, err = s.ask(ctx, g)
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
	return nil, failure
}

// ask sends one token request. The reply is nil if none came.
func (s *tokenSource) ask(ctx context.Context, g *grant) (*oauth2.Token, *reply, error) {
	if g.key != nil {
		assertion, err := g.key.Assert(g.assertion)
		if err != nil {
			return nil, nil, err
		}
		s.Secrets.Add("oauth2 assertion", assertion)
		g.EndpointParams.Set(g.assertionField, assertion)
	}
	call := &tokenCall{Options: s.Options, signed: s.Transport}
	if s.dpop != nil {
		call.signed = s.dpop.forGrants(s.Transport)
	}
	granted, err := g.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: call}))
	if err == nil || call.reply == nil {
		return granted, call.reply, cmp.Or(call.err, err)
	}
	what := "no token was granted"
	if g.proofKey != "" {
		what += " for " + g.proofKey
	}
	if call.reply.succeeded() && call.reply.reason() == "" {
		what += " as access_token (for a token in another place, use auth_login_url)"
	}
	return nil, call.reply, call.reply.refusal(what, s.Secrets)
}

// A tokenCall sends one request for the library through our client, and keeps the outcome, as the
// library's own errors quote whole URLs and bodies.
type tokenCall struct {
	Options
	signed http.RoundTripper
	reply  *reply
	err    error
}

func (t *tokenCall) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	t.Secrets.AddRequest("oauth2", nil, req.Header, nil) // the secret is encoded twice there
	t.reply, t.err = t.fetch(req.Context(), Request{
		Method: req.Method, URL: req.URL, Header: req.Header, Body: httpx.BodyBytes(req), Signed: t.signed, Bare: t.Transport,
	})
	if t.err != nil {
		return nil, t.err
	}
	return &http.Response{
		StatusCode: t.reply.status, Header: http.Header{"Content-Type": {httpx.FormType}},
		Body: io.NopCloser(strings.NewReader(t.reply.standardGrant().Encode())),
	}, nil
}

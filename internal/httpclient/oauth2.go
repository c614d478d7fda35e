package httpclient

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2/clientcredentials"

	"http_loader/internal/httpclient/jwt"
	"http_loader/internal/httpclient/live"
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

func (a *auth) oauth2(next http.RoundTripper) (http.RoundTripper, error) {
	c := a.Config.OAuth2
	tokens := &tokenSource{read: a.readOAuth2, guard: a.guard, wire: a.wire}
	if _, err := tokens.read(); err != nil {
		return nil, err
	}
	if c.DPoP {
		tokens.dpop = newDPoP()
	}
	if !c.RefreshToken.IsSet() {
		return &session{obtain: tokens.obtain, next: next}, nil
	}
	a.refresh = newRefresher(tokens, a.Vault, a.Config.Timeout)
	return &session{obtain: a.refresh.obtain, next: next}, nil
}

func (a *auth) readOAuth2() (*grant, error) {
	c, r := a.Config.OAuth2, &live.Reader{Secrets: a.Secrets}
	endpoint := r.URL("oauth2_token_url", c.TokenURL)
	params := r.Form("oauth2_endpoint_params", c.EndpointParams)
	if params.Has("scope") && c.Scopes != "" {
		r.Fail("oauth2_endpoint_params", errors.New("has a scope, and so has oauth2_scopes: keep one"))
	}
	if r.Err != nil {
		return nil, r.Err
	}
	a.Secrets.AddRequest("oauth2", endpoint, nil, []byte(params.Encode()))
	g := &grant{endpoint: endpoint, endpointKey: "oauth2_token_url", Config: clientcredentials.Config{
		TokenURL:       endpoint.String(),
		ClientID:       r.Plain("oauth2_client_id", c.ClientID),
		ClientSecret:   r.Secret("oauth2_client_secret", c.ClientSecret),
		Scopes:         strings.Fields(c.Scopes),
		EndpointParams: params,
	}}
	if c.PrivateKey.IsSet() || c.PrivateKeyFile != "" {
		a.readPrivateKey(r, g)
	}
	if c.RefreshToken.IsSet() {
		g.proofKey = "oauth2_refresh_token"
		params.Set("grant_type", "refresh_token")
		params.Set("refresh_token", r.Secret(g.proofKey, c.RefreshToken))
	}
	return g, r.Err
}

// readPrivateKey has g prove who the client is by a JWT or, given a subject, makes the JWT the grant.
func (a *auth) readPrivateKey(r *live.Reader, g *grant) {
	c := a.Config.OAuth2
	pem := r.SecretDocument("oauth2_private_key", c.PrivateKey, c.PrivateKeyFile)
	key, err := jwt.ParseKey(pem.Text)
	if err != nil {
		r.Fail(pem.Key, err)
		return
	}
	key.ID = cmp.Or(r.Plain("oauth2_key_id", c.KeyID), key.ID)
	g.proofKey, g.key = pem.Key, key
	g.assertion = jwt.Assertion{Issuer: g.ClientID, Subject: cmp.Or(c.Subject, g.ClientID), Audience: cmp.Or(c.Audience, g.TokenURL)}
	if c.Subject != "" {
		g.assertionField = "assertion"
		g.EndpointParams.Set("grant_type", jwtBearerGrant)
		return
	}
	g.assertionField = "client_assertion"
	g.EndpointParams.Set("client_assertion_type", jwtClientProof)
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

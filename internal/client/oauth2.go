package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

// clientCredentials obtains tokens by the OAuth2 grant of that name.
type clientCredentials struct {
	config config.OAuth2
	guard  *guard
	wire   http.RoundTripper

	// style is where the endpoint takes the client's secret, once that is known. A session runs one
	// login at a time.
	style oauth2.AuthStyle
}

func newClientCredentials(c config.OAuth2, g *guard, wire http.RoundTripper) (*clientCredentials, error) {
	grant := &clientCredentials{config: c, guard: g, wire: wire}
	if !c.ClientSecret.IsSet() {
		grant.style = oauth2.AuthStyleInParams
	}
	_, _, err := grant.read()
	return grant, err
}

// read returns the grant and its endpoint, with the present values of their secrets.
func (c *clientCredentials) read() (*clientcredentials.Config, *url.URL, error) {
	endpoint, err := readURL(c.config.TokenURL)
	if err != nil {
		return nil, nil, &config.Error{Key: "oauth2_token_url", Err: err}
	}
	grant := &clientcredentials.Config{TokenURL: endpoint.String(), Scopes: strings.Fields(c.config.Scopes)}
	if grant.ClientID, err = c.config.ClientID.Get(); err != nil {
		return nil, nil, &config.Error{Key: "oauth2_client_id", Err: err}
	}
	if grant.ClientSecret, err = c.config.ClientSecret.Get(); err != nil {
		return nil, nil, &config.Error{Key: "oauth2_client_secret", Err: err}
	}
	if grant.EndpointParams, err = c.readParams(); err != nil {
		return nil, nil, &config.Error{Key: "oauth2_endpoint_params", Err: err}
	}
	c.guard.secrets.Add("oauth2_client_secret", grant.ClientSecret)
	c.guard.secrets.AddRequest("oauth2", endpoint, nil, []byte(grant.EndpointParams.Encode()))
	return grant, endpoint, nil
}

func (c *clientCredentials) readParams() (url.Values, error) {
	text, err := c.config.EndpointParams.GetEscaped(escapeInForm)
	if err != nil {
		return nil, err
	}
	params, err := url.ParseQuery(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("not a query string such as audience=api&resource=logs")
	}
	if params.Has("scope") && c.config.Scopes != "" {
		return nil, errors.New("has a scope, and so has oauth2_scopes: keep one")
	}
	return params, nil
}

func (c *clientCredentials) obtain(ctx context.Context) (credential, time.Duration, error) {
	grant, endpoint, err := c.read()
	if err != nil {
		return nil, 0, err
	}
	token, err := c.negotiate(ctx, grant, newFollower(c.guard, endpoint, c.wire, c.wire))
	if err != nil {
		return nil, 0, fmt.Errorf("oauth2_token_url %s: %w", secret.Endpoint(endpoint), err)
	}
	c.guard.secrets.Add("oauth2 access token", token.AccessToken)
	c.guard.log.Debug("obtained an OAuth2 token from " + secret.Endpoint(endpoint))
	return bearer{token}, early(max(time.Until(token.Expiry), 0)), nil
}

// negotiate sends the client's secret as Basic auth and, if that is refused, in the form. The library
// can do that too, but would ask again after a timeout or a 429, and hide the first reason.
func (c *clientCredentials) negotiate(ctx context.Context, grant *clientcredentials.Config, f *follower) (*oauth2.Token, error) {
	styles := []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}
	if c.style != oauth2.AuthStyleAutoDetect {
		styles = []oauth2.AuthStyle{c.style}
	}
	var failure error
	for _, grant.AuthStyle = range styles {
		call := &tokenCall{follower: f}
		token, err := call.token(ctx, grant)
		if err == nil {
			c.style = grant.AuthStyle
			return token, nil
		}
		if failure != nil && failure.Error() != err.Error() {
			err = fmt.Errorf("%s; with the secret in the form: %w", failure.Error(), err)
		}
		failure = err
		if call.reply == nil || call.reply.status == http.StatusTooManyRequests || AskedWait(err) > 0 {
			break
		}
	}
	return nil, failure
}

// A tokenCall carries one request of the library's under our rules, and keeps what came of it, as the
// library's own errors quote whole URLs and bodies.
type tokenCall struct {
	follower *follower
	reply    *reply
	err      error
}

func (t *tokenCall) token(ctx context.Context, grant *clientcredentials.Config) (*oauth2.Token, error) {
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: t}))
	switch {
	case t.err != nil:
		return nil, t.err
	case err != nil && t.reply != nil:
		return nil, t.reply.refusal("no token was granted", t.follower.guard.secrets)
	}
	return token, err
}

func (t *tokenCall) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	form, _ := io.ReadAll(req.Body)                                     // the body is in memory
	t.follower.guard.secrets.AddRequest("oauth2", nil, req.Header, nil) // the secret is encoded twice there
	t.reply, t.err = t.follower.fetch(req.Context(), &Request{Method: req.Method, URL: req.URL, Header: req.Header, Body: form})
	if t.err != nil {
		return nil, t.err
	}
	if json.Valid(t.reply.body) {
		t.reply.header.Set("Content-Type", "application/json") // the library reads text/plain as a form
	}
	return &http.Response{StatusCode: t.reply.status, Header: t.reply.header, Body: io.NopCloser(bytes.NewReader(t.reply.body))}, nil
}

// A bearer is an access token.
type bearer struct{ token *oauth2.Token }

func (b bearer) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	b.token.SetAuthHeader(req)
	return next.RoundTrip(req)
}

func (bearer) refusedBy(resp *http.Response) bool { return resp.StatusCode == http.StatusUnauthorized }

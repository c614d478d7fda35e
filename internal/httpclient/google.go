package httpclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2/clientcredentials"

	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/jwt"
	"http_loader/internal/httpclient/live"
)

const googleTokenURL = "https://oauth2.googleapis.com/token"

// A serviceAccount is the JSON key that Google issues for one.
type serviceAccount struct {
	Type       string `json:"type"`
	Email      string `json:"client_email"`
	PrivateKey string `json:"private_key"`
	KeyID      string `json:"private_key_id"`
	TokenURL   string `json:"token_uri"`
}

func (a *auth) google(next http.RoundTripper) (http.RoundTripper, error) {
	tokens := &tokenSource{read: a.readGoogle, guard: a.guard, wire: a.wire}
	_, err := tokens.read()
	return &session{obtain: tokens.obtain, next: next}, err
}

func (a *auth) readGoogle() (*grant, error) {
	c, r := a.Config.Google, &live.Reader{Secrets: a.Secrets}
	account := r.SecretDocument("google_credentials", c.Credentials, c.CredentialsFile)
	g, err := a.googleGrant(account.Key, account.Text)
	r.Fail(account.Key, err)
	return g, r.Err
}

func (a *auth) googleGrant(from, text string) (*grant, error) {
	var account serviceAccount
	switch err := json.Unmarshal([]byte(text), &account); {
	case err != nil: // which quotes a part of the text
		return nil, errors.New("not the JSON key of a service account")
	case account.Type != "service_account":
		return nil, fmt.Errorf("its type is %.40q, not service_account", account.Type)
	case account.Email == "":
		return nil, errors.New("it has no client_email")
	}
	a.Secrets.Add("google private_key", account.PrivateKey)
	key, err := jwt.ParseKey(account.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("its private_key: %w", err)
	}
	key.ID = account.KeyID
	endpoint, err := httpx.ParseURL(cmp.Or(account.TokenURL, googleTokenURL), "https", "http")
	if err != nil {
		return nil, fmt.Errorf("its token_uri is %w", err)
	}
	return &grant{
		Config:   clientcredentials.Config{TokenURL: endpoint.String(), EndpointParams: url.Values{"grant_type": {jwtBearerGrant}}},
		endpoint: endpoint, endpointKey: from, key: key, assertionField: "assertion",
		assertion: jwt.Assertion{
			Issuer: account.Email, Subject: a.Config.Google.Subject, Audience: endpoint.String(),
			Scope: strings.Join(strings.Fields(a.Config.Google.Scopes), " "),
		},
	}, nil
}

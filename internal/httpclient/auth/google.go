package auth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2/clientcredentials"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/auth/jwt"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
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

// googleWay obtains tokens for a service account.
type googleWay struct {
	credentials                      secret.Text
	credentialsFile, subject, scopes string
}

func (*googleWay) traits() traits {
	return traits{name: "Google service account", key: "google_credentials", authorization: true}
}

func (w *googleWay) keys() config.Group {
	return config.Group{Title: "Google", Keys: []config.Key{
		{Name: "google_credentials", Value: config.Credential(&w.credentials), Help: "A service account's JSON key."},
		{Name: "google_credentials_file", Value: config.Text(&w.credentialsFile), Help: "`google_credentials` from a file."},
		{Name: "google_scopes", Value: config.Text(&w.scopes), Help: "Scopes, separated by spaces."},
		{Name: "google_subject", Value: config.Text(&w.subject), Help: "The user to act as, by domain-wide delegation."},
	}}
}

func (*googleWay) check(p input) error {
	account, err := p.InlineOrFile("google_credentials")
	if !p.hasAuthorization {
		err = cmp.Or(err, p.NeededBy(account, "google_scopes"))
	}
	return cmp.Or(err, p.NeededBy(account, "google_subject"), p.NeededBy("google_scopes", account))
}

func (w *googleWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	tokens := &tokenSource{Options: o, read: w.grant}
	_, err := w.grant(o.reader())
	return &session{obtain: tokens.obtain, next: next}, err
}

func (w *googleWay) grant(r *live.Reader) (*grant, error) {
	account := r.SecretDocument("google_credentials", w.credentials, w.credentialsFile)
	g, err := w.parse(account, r.Secrets)
	r.Fail(account.Key, err)
	return g, r.Err
}

func (w *googleWay) parse(given live.Document, secrets *secret.Set) (*grant, error) {
	var account serviceAccount
	switch err := json.Unmarshal([]byte(given.Text), &account); {
	case err != nil: // which quotes a part of the text
		return nil, errors.New("not the JSON key of a service account")
	case account.Type != "service_account":
		return nil, fmt.Errorf("its type is %.40q, not service_account", account.Type)
	case account.Email == "":
		return nil, errors.New("it has no client_email")
	}
	secrets.Add("google private_key", account.PrivateKey)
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
		endpoint: endpoint, endpointKey: given.Key, key: key, assertionField: "assertion",
		assertion: jwt.Assertion{
			Issuer: account.Email, Subject: w.subject, Audience: endpoint.String(),
			Scope: strings.Join(strings.Fields(w.scopes), " "),
		},
	}, nil
}

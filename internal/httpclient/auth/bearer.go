package auth

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// bearerWay sends a fixed token in the Authorization header.
type bearerWay struct {
	token  secret.Text
	prefix string
}

func (*bearerWay) traits() traits {
	return traits{name: "bearer token", key: "auth_bearer_token", authorization: true}
}

func (w *bearerWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_bearer_token", Value: config.Credential(&w.token), Help: "Token for the `Authorization` header."},
		{Name: "auth_bearer_prefix", Value: config.Text(&w.prefix), Help: "The word before it, such as `SSWS`, or `none`. Unset, it is `Bearer`."},
	}}
}

func (*bearerWay) check(p input) error {
	if p.hasAuthorization {
		return nil
	}
	return p.NeededBy("auth_bearer_token", "auth_bearer_prefix")
}

func (w *bearerWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *bearerWay) sign(r *live.Reader, req *http.Request) error {
	value := r.Secret("auth_bearer_token", w.token)
	if !httpguts.ValidHeaderFieldValue(value) {
		r.Fail("auth_bearer_token", errors.New("has a line break or another control character"))
	}
	if prefix := cmp.Or(w.prefix, "Bearer"); !strings.EqualFold(prefix, "none") {
		value = prefix + " " + value
	}
	req.Header.Set("Authorization", value)
	return r.Err
}

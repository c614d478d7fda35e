package auth

import (
	"errors"
	"net/http"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// basicWay is HTTP Basic authentication.
type basicWay struct {
	username, password secret.Text
}

func (*basicWay) traits() traits {
	return traits{name: "Basic", key: "auth_basic_username", authorization: true}
}

func (w *basicWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_basic_username", Value: config.Live(&w.username), Help: "User name for HTTP Basic authentication, or an API key that stands for one."},
		{Name: "auth_basic_password", Value: config.Credential(&w.password), Help: "Its password, if it has one."},
	}}
}

func (*basicWay) check(p input) error {
	return p.NeededBy("auth_basic_username", "auth_basic_password")
}

func (w *basicWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *basicWay) sign(r *live.Reader, req *http.Request) error {
	user := r.Plain("auth_basic_username", w.username)
	if strings.Contains(user, ":") {
		r.Fail("auth_basic_username", errors.New("cannot hold a colon: the password goes in auth_basic_password"))
	}
	req.SetBasicAuth(user, r.Secret("auth_basic_password", w.password))
	r.Secrets.AddHeader("auth_basic", req.Header.Get("Authorization"))
	return r.Err
}

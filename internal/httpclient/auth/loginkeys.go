package auth

import (
	"cmp"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// loginKeys are the keys that spell a login request out. Their names start with a prefix.
type loginKeys struct {
	url, header, body secret.Text
	method            string
}

func (k *loginKeys) requestKeys(prefix, urlHelp string) []config.Key {
	return []config.Key{
		{Name: prefix + "url", Value: config.Address(config.Live(&k.url)), Help: urlHelp},
		{Name: prefix + "method", Value: config.Text(&k.method), Help: "Method of the login: GET, or POST when it has a body."},
		{Name: prefix + "header", Value: config.Sent(config.Repeatable(config.Live(&k.header))), Help: "Headers of the login, one `Name: value` a line."},
		{Name: prefix + "body", Value: config.Sent(config.Live(&k.body)), Help: "Body of the login."},
	}
}

// request returns the login request, with the present values of its secrets.
func (k *loginKeys) request(r *live.Reader, prefix string) (*Request, error) {
	u := r.URL(prefix+"url", k.url)
	header := r.Header(prefix+"header", k.header)
	body := r.Escaped(prefix+"body", k.body, live.EscapeInBody)
	if r.Err != nil {
		return nil, r.Err
	}
	if live.IsForm(body) {
		body = strings.TrimSpace(body) // the line break that ends a YAML block is no part of the last value
	}
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	method = cmp.Or(strings.ToUpper(k.method), method)
	if !httpguts.ValidHeaderFieldName(method) { // methods have the same syntax
		return nil, config.Errorf(prefix+"method", "%q is not an HTTP method", method)
	}
	r.Secrets.AddRequest("login", u, header, []byte(body))
	return &Request{Method: method, URL: u, Header: header, Body: []byte(body), LandingPage: true}, nil
}

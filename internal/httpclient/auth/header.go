package auth

import (
	"maps"
	"net/http"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

// headerWay sends API keys in headers of the API's own naming.
type headerWay struct {
	header secret.Text
}

func (*headerWay) traits() traits {
	return traits{name: "API key in a header", key: "auth_header"}
}

func (w *headerWay) keys() config.Group {
	return config.Group{Title: fixedTitle, Keys: []config.Key{
		{Name: "auth_header", Value: config.Repeatable(config.Credential(&w.header)), Help: "Headers that hold API keys, one `Name: value` a line."},
	}}
}

func (*headerWay) check(input) error { return nil }

func (w *headerWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	return eachRequest(o, next, w.sign)
}

func (w *headerWay) sign(r *live.Reader, req *http.Request) error {
	header := r.Header("auth_header", w.header)
	for name, values := range header {
		r.Secrets.AddHeader("auth_header "+name, strings.Join(values, "; "))
	}
	maps.Copy(req.Header, header)
	return r.Err
}

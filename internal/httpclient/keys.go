package httpclient

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

// A keyReader gets the present values of config keys, and keeps the first fault.
type keyReader struct {
	secrets *secret.Set
	err     error
}

func (r *keyReader) fail(key string, err error) {
	if err != nil {
		r.err = cmp.Or(r.err, error(&config.Error{Key: key, Err: err}))
	}
}

func (r *keyReader) plain(key string, t secret.Text) string {
	value, err := t.Get()
	r.fail(key, err)
	return value
}

// hidden is plain for a value that is a secret however it was written.
func (r *keyReader) hidden(key string, t secret.Text) string {
	value := r.plain(key, t)
	r.secrets.Add(key, value)
	return value
}

// document reads a secret that is given in place or as a file, and says by which key.
func (r *keyReader) document(key string, inline secret.Text, path string) (from, value string) {
	if path == "" {
		return key, r.hidden(key, inline)
	}
	from = key + "_file"
	if !r.isPath(key, path) {
		return from, ""
	}
	value, err := r.secrets.ReadFile(from, path)
	r.fail(from, err)
	return from, value
}

// isPath refuses a document that stands where its path belongs, as an error from opening it would quote it.
func (r *keyReader) isPath(key, path string) bool {
	if strings.Contains(path, "-----BEGIN") || strings.HasPrefix(path, "{") {
		r.fail(key+"_file", errors.New("takes a path: the text itself goes in "+key))
		return false
	}
	return true
}

// readURL returns the present value of a key that holds an http or https URL.
func readURL(t secret.Text) (*url.URL, error) {
	text, err := t.GetEscaped(EscapeInURL)
	if err != nil {
		return nil, err
	}
	return parseURL(text, "https", "http")
}

// readForm returns the present value of a key that holds a query string.
func readForm(t secret.Text) (url.Values, error) {
	text, err := t.GetEscaped(escapeInForm)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("not a query string such as audience=api&resource=logs")
	}
	return form, nil
}

// readHeader returns the present value of a key that holds headers.
func readHeader(t secret.Text) (http.Header, error) {
	text, err := t.Get()
	if err != nil {
		return nil, err
	}
	return ParseHeader(text)
}

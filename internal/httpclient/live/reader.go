// Package live reads the present values of keys whose secrets may change while an input runs.
package live

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/secret"
)

// A Reader reads keys one after another, and keeps the first fault. After a fault, its values must not be used.
type Reader struct {
	Secrets *secret.Set
	Err     error // a *config.Error
}

// Fail notes a fault of a key, unless err is nil or there is one already.
func (r *Reader) Fail(key string, err error) {
	if err != nil && r.Err == nil {
		r.Err = &config.Error{Key: key, Err: err}
	}
}

// Plain reads a text.
func (r *Reader) Plain(key string, t secret.Text) string {
	value, err := t.Get()
	r.Fail(key, err)
	return value
}

// Secret reads a text that is a secret however it was written.
func (r *Reader) Secret(key string, t secret.Text) string {
	value := r.Plain(key, t)
	r.Secrets.Add(key, value)
	return value
}

// Escaped reads a text, and escapes the secrets in it.
func (r *Reader) Escaped(key string, t secret.Text, escape func(before, value string) string) string {
	value, err := t.GetEscaped(escape)
	r.Fail(key, err)
	return value
}

// URL reads an http or https URL.
func (r *Reader) URL(key string, t secret.Text) *url.URL {
	u, err := httpx.ParseURL(r.Escaped(key, t, EscapeInURL), "https", "http")
	r.Fail(key, err)
	return u
}

// Form reads a query string.
func (r *Reader) Form(key string, t secret.Text) url.Values {
	form, err := url.ParseQuery(strings.TrimSpace(r.Escaped(key, t, escapeInForm)))
	if err != nil { // which quotes a part of the text
		r.Fail(key, errors.New("not a query string such as audience=api&resource=logs"))
	}
	return form
}

// Header reads headers, one a line.
func (r *Reader) Header(key string, t secret.Text) http.Header {
	header, err := httpx.ParseHeader(r.Plain(key, t))
	r.Fail(key, err)
	return header
}

// A Document is a text that is given in place or as a file.
type Document struct {
	Key  string // that gave it; empty if none did
	Text string
}

// PublicDocument reads a document from key or, given a path, from key_file.
func (r *Reader) PublicDocument(key string, inline secret.Text, path string) Document {
	return r.document(key, inline, path, r.Plain, func(_, path string) (string, error) {
		content, err := os.ReadFile(path)
		return string(content), err
	})
}

// SecretDocument is PublicDocument for a secret.
func (r *Reader) SecretDocument(key string, inline secret.Text, path string) Document {
	return r.document(key, inline, path, r.Secret, r.Secrets.ReadFile)
}

func (r *Reader) document(key string, inline secret.Text, path string,
	readText func(key string, t secret.Text) string, readFile func(key, path string) (string, error),
) Document {
	fileKey := key + "_file"
	switch {
	case inline.IsSet():
		return Document{key, readText(key, inline)}
	case path == "":
		return Document{}
	case strings.Contains(path, "-----BEGIN"), strings.HasPrefix(path, "{"): // an error from opening it would quote it
		r.Fail(fileKey, errors.New("takes a path: the text itself goes in "+key))
		return Document{Key: fileKey}
	}
	text, err := readFile(fileKey, path)
	r.Fail(fileKey, err)
	return Document{fileKey, text}
}

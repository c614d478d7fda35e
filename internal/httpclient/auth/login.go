package auth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/secret"
)

const (
	maxReply  = 1 << 20 // bytes read of an answer to a login
	maxReason = 200     // characters quoted of it
)

// A Request is a login or token request.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte

	// Signed sends it to the hosts that may have credentials, and Bare to any other that it is redirected to.
	Signed, Bare http.RoundTripper
	// LandingPage says that a 302 or 303 leads to a page, which is asked for without the body.
	LandingPage bool
}

// A reply is the answer to a login or token request, with its body read.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (o Options) fetch(ctx context.Context, r Request) (*reply, error) {
	resp, err := o.Follow(ctx, r)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil {
		return nil, fmt.Errorf("reading the body: %w", err)
	}
	return &reply{status: resp.StatusCode, header: resp.Header, body: body}, nil
}

// A RefusalError is a reply to a login or token request that gave no credential.
type RefusalError struct {
	Status int
	Wait   time.Duration // that the server asked for
	text   string
}

func (e *RefusalError) Error() string { return e.text }

// says reports whether there is a reply, and it is the OAuth2 error of this code.
func (r *reply) says(code string) bool {
	var body struct{ Error string }
	return r != nil && json.Unmarshal(r.body, &body) == nil && body.Error == code
}

// refusal returns an error that says what went wrong, followed by the server's status and reason.
func (r *reply) refusal(what string, secrets *secret.Set) error {
	text := strings.TrimSpace(fmt.Sprintf("%s: status %d %s", what, r.status, http.StatusText(r.status)))
	if reason := oneLine(secrets, r.reason()); reason != "" {
		text += ": " + reason
	}
	return &RefusalError{Status: r.status, Wait: r.wait(), text: text}
}

func (r *reply) wait() time.Duration { return ratelimit.ServerWait(r.status, r.header, time.Now()) }

var reasonFields = []string{"error", "error_description", "errorSummary", "errors", "message", "detail", "reason"}

// reason picks the server's explanation. A reply that claims success may hold a credential that we do
// not know, so it is never quoted whole.
func (r *reply) reason() string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.body, &fields) // anything but an object has no fields
	var parts []string
	for _, name := range reasonFields {
		text := string(fields[name])
		_ = json.Unmarshal(fields[name], &text) // anything but a string is quoted as JSON
		if text != "" && text != "null" {
			parts = append(parts, text)
		}
	}
	if len(parts) == 0 && r.status >= http.StatusBadRequest {
		return string(r.body)
	}
	return strings.Join(parts, ": ")
}

// clutter matches markup, and the query and user of a URL that a server echoes.
var clutter = regexp.MustCompile(`(?is)<(style|script).*?</(style|script)>|<[a-z/!?][^<>]*>|\?[^\s"<=]+=[^\s"<]*|//[^\s"</@]+@`)

// oneLine makes a server's text fit for a log. Masking comes first, as a secret that was cut or
// respaced would no longer be known.
func oneLine(secrets *secret.Set, text string) string {
	text = clutter.ReplaceAllString(secrets.Mask(text), " ")
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxReason {
		return string(line[:maxReason]) + "…"
	}
	return string(line)
}

package httpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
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

// A reply is the answer to a login or token request, with its body read.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (f *follower) fetch(ctx context.Context, r *Request) (*reply, error) {
	resp, err := f.follow(ctx, r)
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

// A refusal is a reply that gave no credential.
type refusal struct {
	text   string
	status int
	wait   time.Duration
}

func (e *refusal) Error() string { return e.text }

// AskedWait is ratelimit.ServerWait for an error from Do: how long a login or token endpoint asked us to wait, or
// how long the circuit breaker stays open.
func AskedWait(err error) time.Duration {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.wait
	}
	if open, ok := errors.AsType[*ratelimit.OpenError](err); ok {
		return open.Left
	}
	return 0
}

// SignInStatus returns the status with which a login or token endpoint gave no credential, if that is
// what an error from Do is about, or 0.
func SignInStatus(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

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
	return &refusal{text: text, status: r.status, wait: ratelimit.ServerWait(r.status, r.header, time.Now())}
}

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

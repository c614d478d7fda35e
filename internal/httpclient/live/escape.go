package live

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"http_loader/internal/httpclient/httpx"
)

// The Escape functions are for secret.Text.GetEscaped. Each escapes a secret that stands for one value,
// and leaves alone one that stands for more, such as a whole URL or body.

var (
	atPassword   = regexp.MustCompile(`://[^\s,/@\[]*:[^\s,/@]*$`)
	atFormValue  = regexp.MustCompile(`=[^&]*$`)
	atJSONString = regexp.MustCompile(`(?s)^\s*[{\[](?:[^"]|"(?:[^"\\]|\\.)*")*"(?:[^"\\]|\\.)*$`)
	formStart    = regexp.MustCompile(`^[\w.%+-][\w.%+\[\]-]*=`)
)

// EscapeInURL escapes a secret that stands for a password or for the value of a parameter.
func EscapeInURL(before, value string) string {
	if _, query, found := strings.Cut(before, "?"); found {
		return escapeInForm(query, value)
	}
	if atPassword.MatchString(before) {
		return httpx.PercentEncode(value) // url.User leaves commas, which split a list
	}
	return value
}

func escapeInForm(before, value string) string {
	if atFormValue.MatchString(before) {
		return url.QueryEscape(value)
	}
	return value
}

// EscapeInBody escapes a secret that stands for a value in JSON, a form or XML.
func EscapeInBody(before, value string) string {
	switch {
	case atJSONString.MatchString(before):
		quoted, _ := json.Marshal(value) // a string always marshals
		return string(quoted[1 : len(quoted)-1])
	case IsForm(before):
		return escapeInForm(before, value)
	case strings.HasPrefix(before, "<"):
		return html.EscapeString(value)
	}
	return value
}

// IsForm reports whether a body is a form.
func IsForm(body string) bool { return formStart.MatchString(body) }

// EscapeInTemplate makes a secret a constant, so that it is never parsed.
func EscapeInTemplate(_, value string) string { return "{{" + strconv.Quote(value) + "}}" }

package secret

import (
	"regexp"
	"strings"
)

// namedValue matches a text field of JSON, which need not be whole, or a parameter of a link.
var namedValue = regexp.MustCompile(`"([\w.-]+)"\s*:\s*"([^"]+)|(?:[?&]|\\u0026)([\w.-]+)=([^&"'<>\s\\]+)`)

// MaskNamed hides what a server sends under the name of a credential. No Set can know those.
func MaskNamed(text string) string {
	return namedValue.ReplaceAllStringFunc(text, func(match string) string {
		parts := namedValue.FindStringSubmatch(match)
		name, value := parts[1]+parts[3], parts[2]+parts[4]
		before := strings.TrimSuffix(match, value)
		if Sensitive(name) && parts[1] != "code" { // in a body, that names an error
			return before + Hidden
		}
		return before + MaskNamed(value)
	})
}

// harmless matches the names of request headers that are known to carry no credential.
var harmless = regexp.MustCompile(`(?i)^(accept.*|content-(type|encoding|language)|user-agent|host|prefer|cache-control|` +
	`if-(none-match|modified-since)|range|x-amz-target|x-requested-with|consistencylevel|.*version)$`)

// HarmlessHeader reports whether the value of a request header may be shown. Any other may have come
// from a ${VAR}, whatever its name.
func HarmlessHeader(name string) bool { return harmless.MatchString(name) }

var pair = regexp.MustCompile(`([\w.-]+)(?:=|"\s*:\s*")([^&\s"]*)`)

// WithoutCredentials leaves out of a query or a body the values that are surely credentials, by their name or their look.
func WithoutCredentials(text string) string {
	return pair.ReplaceAllStringFunc(text, func(whole string) string {
		parts := pair.FindStringSubmatch(whole)
		if name, value := parts[1], parts[2]; Sensitive(name) && (certain.MatchString(name) || !isOrdinary(value)) {
			return name
		}
		return whole
	})
}

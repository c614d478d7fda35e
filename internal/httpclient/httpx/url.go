package httpx

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
)

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// Origin returns scheme://host:port in lower case, with the default port filled in.
func Origin(u *url.URL) string {
	return strings.ToLower(u.Scheme + "://" + net.JoinHostPort(u.Hostname(), Port(u)))
}

// Port returns the port of u, or the default of its scheme.
func Port(u *url.URL) string {
	return cmp.Or(u.Port(), defaultPorts[strings.ToLower(u.Scheme)])
}

// ParseURL reads a whole URL with one of the schemes. Unlike those of url.Parse, its errors quote
// nothing of it.
func ParseURL(text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		return nil, errors.New("not a valid URL that starts with " + strings.Join(schemes, ":// or ") + "://")
	}
	return u, nil
}

// PercentEncode escapes all but letters, digits and -._~, as signatures and URL passwords need.
func PercentEncode(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

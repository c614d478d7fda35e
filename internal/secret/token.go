package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	accessToken = "oauth2 access token"

	// tokenStandIn is what a saved link has in place of an access token. No encoding respells it.
	tokenStandIn = "HTTP_LOADER_ACCESS_TOKEN"
)

// parameter matches a name=value of a query, also in a link within JSON.
var parameter = regexp.MustCompile(`((?:^|[?&]|\\u0026)[\w.-]+=)((?:[^&#"\\<>\s]|\\/)+)`)

// AddAccessToken hides a token that a server may repeat in its links. Seal leaves it out of those, and
// WithAccessToken puts the newest in.
func (s *Set) AddAccessToken(token string) { s.Add(accessToken, token) }

// WithAccessToken returns a query with token in place of any access token that it has or was saved without.
func (s *Set) WithAccessToken(query, token string) string {
	query, found := s.withStandIn(query)
	if found != "" {
		s.AddAccessToken(found) // so that it is still known if an outage keeps the link for many tokens more
	}
	if !strings.Contains(query, tokenStandIn) {
		return query
	}
	return strings.ReplaceAll(query, tokenStandIn, url.QueryEscape(token))
}

// withStandIn replaces the access tokens that are the value of a parameter, and returns the last of them.
func (s *Set) withStandIn(text string) (replaced, found string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !slices.ContainsFunc(s.spellings, func(sp spelling) bool { return sp.name == accessToken && strings.Contains(text, sp.text) }) {
		return text, "" // the pattern is slow
	}
	replaced = parameter.ReplaceAllStringFunc(text, func(pair string) string {
		parts := parameter.FindStringSubmatch(pair)
		value, _ := url.PathUnescape(strings.ReplaceAll(parts[2], `\/`, "/")) // empty if malformed
		if !slices.Contains(s.values[accessToken], value) {
			return pair
		}
		found = value
		return parts[1] + tokenStandIn
	})
	return replaced, found
}

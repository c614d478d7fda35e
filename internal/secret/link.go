package secret

import (
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A server may repeat in its links what a login gave: a token, a session cookie, or a result of getAuth. Such a
// credential is saved as a stand-in, and the newest one is put in its place when the link is sent.

const (
	accessToken = "oauth2 access token"
	// hookPrefix starts the names of what getAuth has returned.
	hookPrefix = "getAuth "

	// No encoding respells a stand-in.
	standInPrefix = "HTTP_LOADER_"
	tokenStandIn  = standInPrefix + "ACCESS_TOKEN"

	// A credential in a link is a whole segment of its path or a whole value, so these stand around it.
	opensValue  = "/=("
	closesValue = "/?&#;)\"\\<> "
)

// An echo is a credential from a login, as a link may spell it.
type echo struct{ text, name, value, standIn string }

// AddAccessToken is AddSession for an access token.
func (s *Set) AddAccessToken(token string) { s.AddSession(accessToken, token) }

// AddSession hides a credential that the next login gives anew under the same name.
func (s *Set) AddSession(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[name] = true
	if !s.add(name, value) {
		s.echoes = s.listEchoes() // it may have been known as a mere secret
	}
}

// standIn has two forms, as a value with escapes of its own may stand in a link as it is.
func standIn(name string, verbatim bool) string {
	if name == accessToken && !verbatim {
		return tokenStandIn
	}
	return fmt.Sprintf("%sSESSION_%08X", standInPrefix, crc32.ChecksumIEEE(fmt.Append(nil, name, verbatim)))
}

// listEchoes leaves out what a link could hold for another reason: a plain word or number, or a part of the config.
func (s *Set) listEchoes() (echoes []echo) {
	for _, name := range slices.Sorted(maps.Keys(s.sessions)) {
		for _, value := range s.values[name] {
			if name != accessToken && (isOrdinary(value) || strings.Contains(s.written, value)) {
				continue
			}
			texts := []string{value, strings.ReplaceAll(value, "/", `\/`), url.QueryEscape(value), url.PathEscape(value)}
			for _, text := range slices.Compact(texts) {
				echoes = append(echoes, echo{text, name, value, standIn(name, text == value && unescape(value) != value)})
			}
		}
	}
	return echoes
}

// withStandIns replaces the credentials that links in a text repeat, and returns those.
func (s *Set) withStandIns(text string) (replaced string, found []echo) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, e := range s.echoes {
		if with := e.replaceIn(text); with != text {
			text, found = with, append(found, e)
		}
	}
	return text, found
}

func (e echo) replaceIn(text string) string {
	if !strings.Contains(text, e.text) {
		return text
	}
	var out strings.Builder
	parts := strings.Split(text, e.text)
	for i, before := range parts[:len(parts)-1] {
		after := parts[i+1]
		opened := before != "" && strings.IndexByte(opensValue, before[len(before)-1]) >= 0
		closed := after == "" || strings.IndexByte(closesValue, after[0]) >= 0
		out.WriteString(before)
		if opened && closed {
			out.WriteString(e.standIn)
		} else {
			out.WriteString(e.text)
		}
	}
	return out.String() + parts[len(parts)-1]
}

// RenewLink returns u with the newest credentials in place of those that it has, or was saved without.
// That is u itself if nothing changes.
func (s *Set) RenewLink(u *url.URL) *url.URL {
	spelt := u.EscapedPath()
	path, query := s.renew(spelt, url.PathEscape), s.renew(u.RawQuery, url.QueryEscape)
	if path == spelt && query == u.RawQuery {
		return u
	}
	renewed := *u
	renewed.Path, renewed.RawPath, renewed.RawQuery = unescape(path), path, query
	return &renewed
}

func (s *Set) renew(part string, escape func(string) string) string {
	renewed, found := s.withStandIns(part)
	if !strings.Contains(renewed, standInPrefix) {
		return part
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	outdated := strings.Contains(part, standInPrefix)
	for _, e := range found {
		if slices.Index(s.values[e.name], e.value) > 0 {
			outdated = true
			s.keepKnown(e)
		}
	}
	if !outdated {
		return part
	}
	for name := range s.sessions {
		if known := s.values[name]; len(known) > 0 {
			renewed = strings.ReplaceAll(renewed, standIn(name, false), escape(known[0]))
			renewed = strings.ReplaceAll(renewed, standIn(name, true), escape(unescape(known[0])))
		}
	}
	return renewed
}

// keepKnown keeps an old credential from being forgotten while an outage holds its link for many logins more.
func (s *Set) keepKnown(e echo) {
	known := s.values[e.name]
	if i := slices.Index(known, e.value); i > 1 {
		known[1], known[i] = known[i], known[1]
	}
}

package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// sensitive matches the names of headers, parameters and fields that carry credentials.
var sensitive = regexp.MustCompile(
	`(?i)auth([^o]|ori[sz]|$)|cookie|token|secret|passw|pwd|credential|signature|session|assertion|` +
		`(api|app|application|access|private|subscription|license|^)[-_]?key$|^(sig|code|pass)$`)

// paging matches names that look sensitive but only say where a page starts.
var paging = regexp.MustCompile(`(?i)page|next|continu|skip|cursor|sync|delta|start`)

// certain matches names of credentials even where a product's name, such as Statuspage, looks like paging.
var certain = regexp.MustCompile(`(?i)secret|passw|api[-_]?(key|token)`)

// setting matches names that say how to sign in. Their values are common words, such as "api".
var setting = regexp.MustCompile(`(?i)(type|method|mode)$`)

// credential matches names that end in the credential itself, unlike max_tokens or session_timeout.
var credential = regexp.MustCompile(`(?i)(token|key|secret|password|passwd|pwd|pass|pin|code|auth|authorization|session|id|sig)$`)

// scheme matches the word before a credential in a header, such as Bearer.
var scheme = regexp.MustCompile(`^[A-Za-z-]{1,16}$`)

// Sensitive reports whether a header, parameter or field of this name carries a credential.
func Sensitive(name string) bool {
	return sensitive.MatchString(name) && !setting.MatchString(name) &&
		(certain.MatchString(name) || !paging.MatchString(name))
}

// AddRequest hides the credentials that a request from the config carries. They may have been
// written in place or put in by Fluent Bit from ${VAR}, so they are known only by where they stand.
// The scope tells this request from the input's others, such as its login. The URL may be nil.
func (s *Set) AddRequest(scope string, u *url.URL, header http.Header, body []byte) {
	if u != nil {
		password, _ := u.User.Password()
		s.addBasic(scope, u.User.Username(), password)
		s.addForm(scope+" query ", u.Query())
	}
	for name, values := range header {
		if !Sensitive(name) {
			continue
		}
		if name, value := scope+" header "+name, strings.Join(values, "; "); isCount(name, value) {
			s.addSuspect(name, value)
		} else {
			s.AddHeader(name, value)
		}
	}
	var fields any
	if json.Unmarshal(body, &fields) == nil {
		s.addFields(scope+" body ", fields)
	} else {
		form, _ := url.ParseQuery(string(body)) // whatever parses counts
		s.addForm(scope+" body ", form)
	}
}

// addSuspect hides a value of which only the name says that it is a credential, unless it is a count.
func (s *Set) addSuspect(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isCount(name, value) {
		s.keepSetting(name, value)
	} else {
		s.add(name, value)
	}
}

func isCount(name, value string) bool {
	return len(value) < distinct && strings.Trim(value, "0123456789") == "" && !credential.MatchString(name)
}

// addBasic hides a password. Where that is empty or a stand-in such as "X", the user is an API key.
func (s *Set) addBasic(scope, user, password string) {
	if len(password) < shortest {
		s.Add(scope+" user", user)
	}
	s.Add(scope+" password", password)
}

func (s *Set) addForm(prefix string, form url.Values) {
	for name := range form {
		if Sensitive(name) {
			s.addSuspect(prefix+name, form.Get(name))
		}
	}
}

// AddHeader hides the credential in a header's value. Servers echo it without its scheme.
func (s *Set) AddHeader(name, value string) {
	first, rest, hasSpace := strings.Cut(value, " ")
	switch {
	case strings.HasSuffix(name, "Cookie"):
		cookies, _ := http.ParseCookie(value) // a malformed line is still hidden whole
		for _, cookie := range cookies {
			s.addSuspect(name+" "+cookie.Name, cookie.Value)
		}
	case hasSpace:
		if !scheme.MatchString(first) {
			s.Add(name+" first word", strings.TrimRight(first, ";,"))
		}
		value = strings.TrimSpace(rest)
		if pair, err := base64.StdEncoding.DecodeString(value); err == nil && strings.EqualFold(first, "Basic") {
			user, password, _ := strings.Cut(string(pair), ":")
			s.addBasic(name, user, password)
		}
	}
	s.Add(name, value)
}

func (s *Set) addFields(prefix string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if text, ok := field.(string); ok && Sensitive(name) {
				s.addSuspect(prefix+name, text)
			}
			s.addFields(prefix+name+".", field)
		}
	case []any:
		for _, item := range value {
			s.addFields(prefix, item)
		}
	}
}

// Endpoint returns what may be shown of a URL: no user, and no query, where even a link from the
// server may carry a credential that we cannot know.
func Endpoint(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

package template

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Spelling is a printed value that may be text, or text that is percent-encoded already. The likelier reading is
// used, and the other is worth a try if the server rejects that.
type Spelling struct{ Used, Other string }

// spellings collects those of one render.
type spellings struct {
	// ofItem says that the request is for an item of a list, whose fields are names more often than cursors or links.
	ofItem bool
	found  []Spelling
}

func (s *spellings) isName(v value) bool { return s.ofItem || v.listed }

// use returns the first of two readings, and notes the other.
func (s *spellings) use(used, other string) string {
	if used != other {
		s.found = append(s.found, Spelling{used, other})
	}
	return used
}

var (
	// inAuthority matches a URL so far whose host may go on.
	inAuthority = regexp.MustCompile(`^([^/]*:/?|([^/]*:)?//[^/]*)$`)
	// linkStart matches the start of a link that is no name: a scheme and host, a path from the root, a query, ./ or ../.
	linkStart = regexp.MustCompile(`^\s*([a-zA-Z][a-zA-Z0-9+.-]*://|[/?]|\.\.?/)`)
	// hasQuery matches a link with parameters.
	hasQuery = regexp.MustCompile(`^[^?#]*\?[^/?#=\s]+=`)
	// encodedText matches what an encoder could have written.
	encodedText = regexp.MustCompile(`^[!$-~]*$`)
	// strayPercent matches a % that starts no escape.
	strayPercent = regexp.MustCompile(`%([^0-9A-Fa-f]|.[^0-9A-Fa-f]|.?$)`)
)

// inPath returns a value from outside as it goes after before, which is a URL without a query.
func (s *spellings) inPath(before, text string, from value) string {
	mayBeEncoded := before == "" || !from.unescaped() || !s.isName(from)
	switch {
	case inAuthority.MatchString(before),
		before == "" && linkStart.MatchString(text),
		!strings.HasSuffix(before, "/") && (text[0] == '/' || text[0] == '?'),
		mayBeEncoded && hasQuery.MatchString(text):
		return text // it is a link, or a part of one
	}
	asText := escapePath(before, strings.ReplaceAll(text, "%", "%25"))
	switch {
	case !isEncoded(text) && from.unescaped():
		return asText
	case mayBeEncoded:
		return s.use(escapePath(before, text), asText)
	case staysInPlace(text):
		return s.use(asText, text)
	}
	return asText
}

// inValue returns a value as it goes after name= in a query or a form.
func (s *spellings) inValue(text string, from value) string {
	asGiven := EscapeQuery(text)
	if !from.unescaped() || !strings.Contains(text, "%") {
		return asGiven
	}
	asText := EscapeQuery(strings.ReplaceAll(text, "%", "%25"))
	switch {
	case !isEncoded(text):
		return asText
	case s.isName(from):
		return s.use(asText, asGiven)
	}
	return asGiven // a server may take a misspelt cursor for none, so no other is tried
}

func isEncoded(text string) bool {
	return encodedText.MatchString(text) && !strayPercent.MatchString(text)
}

// staysInPlace reports whether text, taken as a path that is encoded already, is other than a plain name and can
// neither leave the path before it nor add parameters to a mere id.
func staysInPlace(text string) bool {
	path, _, hasParameters := strings.Cut(text, "?")
	plain, _ := url.PathUnescape(path) // it is well-formed
	switch {
	case slices.ContainsFunc(strings.Split(plain, "/"), isDotSegment):
		return false
	case hasParameters:
		return hasQuery.MatchString(text) && (path == "" || strings.Contains(path, "/"))
	}
	return plain != path
}

func isDotSegment(segment string) bool { return segment == "." || segment == ".." }

// escapePath makes text safe in a path after before. Slashes and valid %XX sequences stay.
func escapePath(before, text string) string {
	kept := "-._~!$&'()*,;=@:"
	if !strings.Contains(before, "/") {
		kept = strings.TrimSuffix(kept, ":") // it would end a scheme
	}
	segments := strings.Split(text, "/")
	for i, segment := range segments {
		segments[i] = percentEncode(segment, func(c byte) bool {
			isAlphanumeric := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
			return isDotSegment(segment) || !isAlphanumeric && strings.IndexByte(kept, c) < 0
		})
	}
	text = strings.Join(segments, "/")
	if before == "/" && text[0] == '/' { // what follows would be a host
		return "%2F" + text[1:]
	}
	return text
}

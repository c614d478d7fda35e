package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unsafe"
)

const (
	// Hidden stands where a secret was.
	Hidden = "***"

	// shortest is the length of the shortest value that is hidden.
	shortest = 3

	// distinct is the length from which a value is hidden wherever it stands. A shorter one turns up
	// by chance inside ids and numbers, so it counts only as a whole word.
	distinct = 8
)

// encodings are the ways a secret is respelt on its way through requests and responses. Sealed text
// refers to them by position: only append.
var encodings = []func(string) string{
	func(v string) string { return v },
	url.QueryEscape,
	func(v string) string { return strings.ReplaceAll(url.QueryEscape(v), "+", "%20") },
	url.PathEscape,
	inJSON,
	inBase64(base64.RawStdEncoding, 0),
	inBase64(base64.RawStdEncoding, 1),
	inBase64(base64.RawStdEncoding, 2),
	inBase64(base64.RawURLEncoding, 0),
	inBase64(base64.RawURLEncoding, 1),
	inBase64(base64.RawURLEncoding, 2),
	inPlainJSON,
	func(v string) string { return strings.ReplaceAll(inPlainJSON(v), "/", `\/`) }, // as PHP writes it
	html.EscapeString,
	func(v string) string { return (&url.URL{Path: v}).EscapedPath() }, // which keeps its slashes
}

func inJSON(v string) string {
	quoted, _ := json.Marshal(v) // a string always marshals
	return string(quoted[1 : len(quoted)-1])
}

// inPlainJSON leaves <, > and & as they are, as encoders other than Go's do.
func inPlainJSON(v string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // a string always marshals
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

// inBase64 gives the characters that a value alone decides when it is encoded after offset other
// bytes, as a password is in Basic auth.
func inBase64(enc *base64.Encoding, offset int) func(string) string {
	return func(v string) string {
		encoded := enc.EncodeToString(append(make([]byte, offset), v...))
		return encoded[(offset*8+5)/6 : (offset+len(v))*8/6]
	}
}

// A spelling is one value in one encoding.
type spelling struct {
	text     string
	name     string
	encoding int
	passing  bool      // it is no secret of the config
	variable *variable // nil for a credential
}

// respell is called, under the lock, when a value or a variable is new.
func (s *Set) respell() {
	s.spellings, s.echoes = spell(s.values, nil, s.passing), s.listEchoes()
	s.all = s.spellings
	if len(s.variables) > 0 {
		s.all = spell(s.values, s.variables, s.passing)
	}
}

// spell gives a text that has several names one of the config, if it has any, so that it is sealed.
func spell(values map[string][]string, variables []variable, passing []string) []spelling {
	var all []spelling
	seen := map[string]bool{}
	add := func(sp spelling, values ...string) {
		for _, value := range values {
			for i, encode := range encodings {
				sp.text, sp.encoding = encode(value), i
				if len(sp.text) >= shortest && !seen[sp.text] {
					seen[sp.text] = true
					all = append(all, sp)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(passing, name) {
			add(spelling{name: name}, values[name]...)
		}
	}
	for _, v := range variables {
		add(spelling{name: v.sealedName(), variable: &v}, v.value)
	}
	for _, name := range passing {
		add(spelling{name: name, passing: true}, values[name]...)
	}
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	return all
}

func (s *Set) allSpellings() []spelling {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.all
}

// index finds the first place at which the spelling stands in text, or -1.
func (sp spelling) index(text string) int {
	for start := 0; ; {
		i := strings.Index(text[start:], sp.text)
		if i < 0 {
			return -1
		}
		i += start
		if len(sp.text) >= distinct || startsWord(text, i) && !inWord(text, i+len(sp.text)) {
			return i
		}
		start = i + 1
	}
}

// endsInEscape matches an escaped separator, whose last character only looks like part of a word.
var endsInEscape = regexp.MustCompile(`(%[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4})$`)

func startsWord(text string, i int) bool {
	return !inWord(text, i-1) || endsInEscape.MatchString(text[max(i-len(`\u0000`), 0):i])
}

func inWord(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// A replacer is given the text so far and a secret, and returns what to put in its place.
type replacer func(before string, sp spelling) string

// replace replaces each of the spellings. What it has put in is not searched again.
func replace(text string, spellings []spelling, with replacer) string {
	var out strings.Builder
	writeReplaced(&out, text, spellings, with)
	return out.String()
}

func writeReplaced(out *strings.Builder, text string, spellings []spelling, with replacer) {
	for n, sp := range spellings {
		for i := sp.index(text); i >= 0; i = sp.index(text) {
			writeReplaced(out, text[:i], spellings[n+1:], with)
			out.WriteString(with(out.String(), sp))
			text = text[i+len(sp.text):]
		}
	}
	out.WriteString(text)
}

// Mask returns text with every known secret, raw or encoded, replaced by Hidden.
func (s *Set) Mask(text string) string { return replace(text, s.allSpellings(), hide) }

// MaskCredentials is Mask without the variables. It is for what must change when one of those does.
func (s *Set) MaskCredentials(text string) string {
	s.mu.RLock()
	spellings := s.spellings
	s.mu.RUnlock()
	return replace(text, spellings, hide)
}

func hide(string, spelling) string { return Hidden }

// Contains reports whether text holds a known credential, raw or encoded. A variable is none.
func (s *Set) Contains(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.spellings, func(sp spelling) bool { return sp.index(text) >= 0 })
}

// ContainsBytes is Contains for a text that is too large to copy for the asking.
func (s *Set) ContainsBytes(text []byte) bool {
	return s.Contains(unsafe.String(unsafe.SliceData(text), len(text)))
}

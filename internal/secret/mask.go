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
	passing  bool // it is no secret of the config
}

// spell gives a text that has several names one of the config, if it has any, so that it is sealed.
func spell(values map[string][]string, passing []string) []spelling {
	lasting := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return slices.Contains(passing, name) })
	var all []spelling
	seen := map[string]bool{}
	for n, name := range slices.Concat(lasting, passing) {
		for _, value := range values[name] {
			for i, encode := range encodings {
				if text := encode(value); len(text) >= shortest && !seen[text] {
					seen[text] = true
					all = append(all, spelling{text, name, i, n >= len(lasting)})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	return all
}

// index finds the first place from start at which the spelling stands in text, or -1.
func (sp spelling) index(text string, start int) int {
	for {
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

// replace replaces every secret, or those of the config. What it has put in is not searched again.
func (s *Set) replace(text string, configOnly bool, with replacer) string {
	s.mu.RLock()
	spellings := s.spellings
	if configOnly {
		spellings = slices.DeleteFunc(slices.Clone(spellings), func(sp spelling) bool { return sp.passing })
	}
	s.mu.RUnlock()
	var out strings.Builder
	writeReplaced(&out, text, spellings, with)
	return out.String()
}

func writeReplaced(out *strings.Builder, text string, spellings []spelling, with replacer) {
	for n, sp := range spellings {
		for i := sp.index(text, 0); i >= 0; i = sp.index(text, 0) {
			writeReplaced(out, text[:i], spellings[n+1:], with)
			out.WriteString(with(out.String(), sp))
			text = text[i+len(sp.text):]
		}
	}
	out.WriteString(text)
}

// Mask returns text with every known secret, raw or encoded, replaced by Hidden.
func (s *Set) Mask(text string) string {
	return s.replace(text, false, func(string, spelling) string { return Hidden })
}

// Contains reports whether text holds a known secret, raw or encoded.
func (s *Set) Contains(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.spellings, func(sp spelling) bool { return sp.index(text, 0) >= 0 })
}

// ContainsBytes is Contains for a text that is too large to copy for the asking.
func (s *Set) ContainsBytes(text []byte) bool {
	return s.Contains(unsafe.String(unsafe.SliceData(text), len(text)))
}

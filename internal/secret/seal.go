package secret

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sealed matches a reference. Its control character cannot stand raw in JSON, so no text from an API
// is taken for one.
var sealed = regexp.MustCompile("\x01([0-9]+) ([^\x01]*)\x01")

// Seal replaces every secret of the config in a JSON text by a reference to it, so that the text can be
// stored. A next link that repeats an API key then still works after a restart. So does one that repeats
// what a login gave, for which it gets a stand-in.
func (s *Set) Seal(text string) string {
	text, _ = s.withStandIns(text)
	ofConfig := slices.DeleteFunc(slices.Clone(s.allSpellings()), func(sp spelling) bool { return sp.passing })
	return replace(text, ofConfig, func(before string, sp spelling) string {
		if len(sp.text) < distinct && !endsInString(before) {
			return sp.text // an offset or a count, which must not change when the secret does
		}
		return "\x01" + strconv.Itoa(sp.encoding) + " " + sp.name + "\x01"
	})
}

// Reseal also seals what an earlier version has stored in clear. It leaves a text alone that it cannot unseal.
func (s *Set) Reseal(text string) string {
	plain := s.Unseal(text)
	if strings.Count(plain, Hidden) > strings.Count(text, Hidden) {
		return text
	}
	return s.Seal(plain)
}

// endsInString reports whether the start of a JSON text ends inside a string.
func endsInString(start string) bool {
	start = strings.ReplaceAll(start, `\\`, "")
	return (strings.Count(start, `"`)-strings.Count(start, `\"`))%2 == 1
}

// Unseal undoes Seal with the secrets' present values. One that is no longer known becomes Hidden.
func (s *Set) Unseal(text string) string {
	return sealed.ReplaceAllStringFunc(text, func(reference string) string {
		parts := sealed.FindStringSubmatch(reference)
		encoding, err := strconv.Atoi(parts[1])
		value, known := s.current(parts[2])
		if !known {
			value, known = s.unsealVariable(parts[2])
		}
		if err != nil || encoding >= len(encodings) || !known {
			return Hidden
		}
		if encoding == 0 {
			return inJSON(value) // a rotated value may need escapes where the old one needed none
		}
		return encodings[encoding](value)
	})
}

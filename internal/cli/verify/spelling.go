package verify

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
)

// A shape is what all of the API's ids have in common. It spares most values of an export a hash and a search.
type shape struct {
	shortest, longest int
	has               [256]bool
	// precise says that some id is a number that a spreadsheet would round, and numeric that one is a number at all.
	precise, numeric bool
}

func (s *shape) add(id string) {
	if s.longest == 0 || len(id) < s.shortest {
		s.shortest = len(id)
	}
	s.longest = max(s.longest, len(id))
	for i := range len(id) {
		s.has[id[i]] = true
	}
	if text := []byte(id); isDigits(text) {
		s.numeric, s.precise = true, s.precise || len(id) > exactDigits && !looksRounded(text)
	}
}

func (s *shape) fits(text []byte) bool {
	if len(text) < s.shortest || len(text) > s.longest {
		return false
	}
	for _, c := range text {
		if !s.has[c] {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isDigits(text []byte) bool {
	for _, c := range text {
		if !isDigit(c) {
			return false
		}
	}
	return len(text) > 0
}

// exactDigits is how many a spreadsheet keeps of a number.
const exactDigits = 15

// looksRounded reports whether a longer number is as a spreadsheet, or a program with floats, would write it.
func looksRounded(digits []byte) bool {
	value, _ := strconv.ParseFloat(string(digits), 64) // too many digits give infinity
	if value < math.Exp2(53) {
		return digits[len(digits)-1] == '0'
	}
	return strconv.FormatFloat(value, 'f', -1, 64) == string(digits)
}

var (
	scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)
	grouped    = regexp.MustCompile(`^\d{1,3}([,.'’ \x{a0}\x{202f}]\d{3})+$`)
	noFraction = regexp.MustCompile(`^\d+[.,]00?$`)
)

func isScientific(text []byte) bool { return bytes.IndexByte(text, '+') > 0 && scientific.Match(text) }

// plain undoes what spreadsheets and search tools do to a value without destroying it.
func plain(text []byte) []byte {
	text, _, _ = bytes.Cut(text, []byte("\n")) // Splunk writes a field that it has extracted twice on two lines
	text = bytes.TrimSpace(text)
	if quoted, is := bytes.CutPrefix(text, []byte(`="`)); is {
		return bytes.TrimSuffix(quoted, []byte(`"`))
	}
	switch {
	case len(text) == 0:
	case text[0] == '\'':
		return bytes.TrimSuffix(text[1:], []byte("'"))
	case !isDigit(text[0]) || !isDigit(text[len(text)-1]) || isDigits(text):
	case grouped.Match(text):
		return bytes.Map(func(c rune) rune {
			if c < '0' || c > '9' {
				return -1
			}
			return c
		}, text)
	case noFraction.Match(text):
		return text[:bytes.IndexAny(text, ".,")]
	}
	return text
}

package decode

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"http_loader/internal/decode/format"
)

// maxFlaws bounds the patches to one text, which are held in memory.
const maxFlaws = 1_000_000

var errTooManyFlaws = fmt.Errorf("the JSON is malformed in more than %d places", maxFlaws)

// isFlaw reports whether an error may be that of one event.
func isFlaw(err error) bool {
	_, isSyntax := errors.AsType[*syntaxError](err)
	return isSyntax || errors.Is(err, errTooDeep) || errors.Is(err, errNumberTooLong)
}

// A span is a part of a text.
type span struct{ start, end int }

// A patch replaces a span with what write makes of it, or with nothing if write is nil.
type patch struct {
	span
	write func(out, original []byte) []byte
}

// A flawedValue is a value with the patches from first up to last in it.
type flawedValue struct {
	span
	first, last int
}

// A mender finds the patches that make JSON of a text. It makes none that could move the bounds of an event,
// and fails like a scanner where a text is cut off or its brackets are in doubt. It runs only after a scan has failed.
type mender struct {
	scanner
	// rowsAreEvents says that an object at the top is an event, and does not hold them.
	rowsAreEvents bool
	base          int // the offset of the scanner's text in the whole
	patches       []patch
	flawed        []flawedValue
}

func (m *mender) patch(start, end int, write func(out, original []byte) []byte) {
	if len(m.patches) == maxFlaws {
		must(errTooManyFlaws)
	}
	if end-start > MaxValue {
		must(format.ErrValueTooLarge)
	}
	m.patches = append(m.patches, patch{span{m.base + start, m.base + end}, write})
}

// value goes over the value at i. InEvent says that it is, or is in, an object that may be an event: what
// surrounds the events steers the paging, and so is held to more.
func (m *mender) value(i int, inEvent bool) (end int) {
	first := len(m.patches)
	switch c := m.at(i); {
	case c == '"':
		end = m.quoted(i, inEvent)
	case !isOpener(c):
		end = m.word(i, inEvent)
	case m.depth >= maxDepth:
		end = m.pastBrackets(i)
		m.patch(i, end, format.AppendQuoted[[]byte])
	case c == '{':
		end = m.object(i, inEvent)
	default:
		end = m.array(i, inEvent)
	}
	if len(m.patches) > first && m.depth <= format.EventDepth {
		m.flawed = append(m.flawed, flawedValue{span{m.base + i, m.base + end}, first, len(m.patches)})
	}
	return end
}

func (m *mender) object(i int, inEvent bool) (end int) {
	var more bool
	for i, more = m.open(i, '}'); more; i, more = m.next(i, '}', inEvent) {
		if m.at(i) != '"' {
			m.fail(i, "expected a name in quotes")
		}
		i = m.space(m.quoted(i, false))
		if m.at(i) != ':' {
			m.fail(i, "expected a colon")
		}
		i = m.value(m.space(i+1), inEvent)
	}
	return i
}

func (m *mender) array(i int, inEvent bool) (end int) {
	var more bool
	for i, more = m.open(i, ']'); more; i, more = m.next(i, ']', inEvent) {
		i = m.value(i, inEvent || m.at(i) == '{')
	}
	return i
}

// next is advance, but drops a comma after the last item.
func (m *mender) next(i int, closer byte, inEvent bool) (next int, more bool) {
	i = m.space(i)
	if inEvent && m.at(i) == ',' && m.at(m.space(i+1)) == closer {
		m.patch(i, i+1, nil)
		i++
	}
	return m.advance(i, closer)
}

var (
	literal   = regexp.MustCompile(`^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$`)
	nonFinite = regexp.MustCompile(`^(?i)[+-]?(nan|inf|infinity)$`)
)

// word makes a string of a value without quotes that JSON does not have.
func (m *mender) word(i int, inEvent bool) (end int) {
	end = len(m.text)
	if length := bytes.IndexAny(m.text[i:], " \t\r\n\x00\",:[]{}"); length >= 0 {
		end = i + length
	}
	switch word := m.text[i:end]; {
	case len(word) <= maxDigits && literal.Match(word):
	case len(word) > 0 && (inEvent || nonFinite.Match(word) || literal.Match(word)):
		m.patch(i, end, format.AppendQuoted[[]byte])
	case end == len(m.text) && m.depth > 0:
		m.fail(end, "")
	default:
		m.fail(i, "expected a value")
	}
	return end
}

// quoted takes control characters and unknown escapes in the string at i as they stand.
func (m *mender) quoted(i int, inEvent bool) (end int) {
	end, flawed := m.pastString(i)
	if after := m.space(end); inEvent && after < len(m.text) && bytes.IndexByte([]byte(",]}"), m.at(after)) < 0 {
		if match := strayQuotes.Find(m.text[i:min(len(m.text), i+MaxValue)]); match != nil {
			end, flawed = i+1+bytes.LastIndexByte(match[:len(match)-1], '"'), true
		}
	}
	if flawed {
		m.patch(i, end, appendEscaped)
	}
	return end
}

// strayQuotes matches a string with quotes in it, or a backslash at its end, and the start of what follows.
// It crosses no brace, and so stays within its event.
var strayQuotes = regexp.MustCompile(`^"[^{}\n]*?"\s*(\}|\]|,\s*")`)

func (m *mender) pastString(i int) (end int, flawed bool) {
	for i = plain(m.text, i+1); m.at(i) != '"'; i = plain(m.text, i) {
		if i >= len(m.text) {
			m.fail(i, "")
		}
		m.checkIfDue(i)
		length := escapeLength(m.text[i:])
		flawed = flawed || m.at(i) < ' ' || m.at(i) == '\\' && length == 0
		i += max(1, length)
	}
	return i + 1, flawed
}

var unicodeEscape = regexp.MustCompile(`^\\u[[:xdigit:]]{4}`)

// escapeLength returns the length of the escape that a text starts with, or 0.
func escapeLength(text []byte) int {
	switch {
	case len(text) < 2 || text[0] != '\\':
		return 0
	case escapes[text[1]] != 0:
		return 2
	}
	return len(unicodeEscape.Find(text))
}

// appendEscaped appends a string with its escapes kept, and with those that it lacks.
func appendEscaped(out, quoted []byte) []byte {
	out = append(out, '"')
	for text := quoted[1 : len(quoted)-1]; len(text) > 0; {
		length := escapeLength(text)
		switch c := text[0]; {
		case length > 0:
			out = append(out, text[:length]...)
		case c < ' ' || c == '"' || c == '\\':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
		text = text[max(1, length):]
	}
	return append(out, '"')
}

// pastBrackets returns the end of the object or array at i, however deep that is.
func (m *mender) pastBrackets(i int) (end int) {
	for depth := 0; i < len(m.text); i++ {
		m.checkIfDue(i)
		switch m.text[i] {
		case '"':
			end, _ = m.pastString(i)
			i = end - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	m.fail(i, "")
	return 0
}

// values goes over a text of one value or several, and counts those that are whole.
func (m *mender) values() (whole int, err error) {
	err = catch(func() {
		first := m.space(0)
		for i := first; i < len(m.text); i = m.space(i) {
			m.mayFollow(first, i)
			i = m.value(i, m.rowsAreEvents && m.at(i) == '{')
			whole++
		}
	})
	return whole, err
}

// lines goes over a text of a value on each line. It returns the lines that hold none, which are patched
// with write, and the number of the others.
func (m *mender) lines(write func(out, line []byte) []byte) (broken []span, whole int) {
	all, end := m.scanner, format.LineEndOf(headOf(m.text))
	for i := 0; i < len(all.text); {
		all.checkIfDue(i)
		length, _ := end.Line(all.text[i:])
		line := all.text[i : i+length]
		m.scanner, m.base = newScanner(all.ctx, all.text[i:i+rowLength(all.text[i:], end)]), i
		if taken := m.row(length); taken > 0 {
			length, whole = taken, whole+1
		} else if !format.IsBlank(line) {
			broken = append(broken, span{i, i + length})
			m.patch(0, length, write)
		}
		i += length
	}
	m.scanner, m.base = all, 0
	return broken, whole
}

// rowLength returns how far the value on the first line may reach: an object up to the line that starts the next.
func rowLength(text []byte, end format.LineEnd) int {
	if text[0] != '{' {
		length, _ := end.Line(text)
		return length
	}
	if i := bytes.Index(text, []byte{byte(end), '{'}); i >= 0 {
		return i + 1
	}
	return len(text)
}

// row returns the length of the values that start on the first line, or 0 unless all are whole.
func (m *mender) row(line int) (length int) {
	patches, flawed := len(m.patches), len(m.flawed)
	err := catch(func() {
		for i := m.space(0); i < line; i = m.space(length) {
			if !isOpener(m.at(i)) {
				m.fail(i, "")
			}
			length = m.value(i, m.rowsAreEvents && m.at(i) == '{')
		}
	})
	if !isFlaw(err) {
		must(err)
	}
	if err != nil {
		m.patches, m.flawed = m.patches[:patches], m.flawed[:flawed]
		return 0
	}
	return length
}

// apply passes on a part of the text, with the patches that are in it.
func (m *mender) apply(part span, patches []patch, write func([]byte)) {
	var patched []byte
	copyUpTo := func(end int) {
		for start := part.start; start < end; start += stride {
			write(m.text[start:min(end, start+stride)])
			m.checkIfDue(start)
		}
	}
	for _, p := range patches {
		copyUpTo(p.start)
		if p.write != nil {
			patched = p.write(patched[:0], m.text[p.start:p.end])
			write(patched)
		}
		part.start = p.end
	}
	copyUpTo(part.end)
}

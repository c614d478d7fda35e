package decode

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// Formats other than JSON are rewritten as JSON, and then read like any other body. So records, ids
// and paging mean the same in all of them.

// A Closure says how sure it is that a row has ended, were its text to grow.
type Closure int

// The closures, from the surest.
const (
	// Closed is a row that nothing can be added to.
	Closed Closure = iota
	// Extensible is an event of whole lines, which the next line may continue.
	Extensible
	// Unfinished is a row that stops within a line or a quote.
	Unfinished
)

// A rowFormat is a format in which a text is a run of events, each of whole lines.
type rowFormat interface {
	// cut returns the length of the first row of a text that is not empty, with its line end.
	cut(text []byte) (length int, closure Closure)
	// appendJSON appends a row's event, or nothing for a row that holds none.
	appendJSON(out, row []byte) ([]byte, error)
}

// A lineEnd is the byte that ends the lines of a text.
type lineEnd byte

// lineEndOf returns LF, unless lines end in CR alone.
func lineEndOf(head []byte) lineEnd {
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(trimLineEnd(head), '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// line returns the length of the first line, with its end.
func (e lineEnd) line(text []byte) (length int, closure Closure) {
	if i := bytes.IndexByte(text, byte(e)); i >= 0 {
		return i + 1, Closed
	}
	return len(text), Unfinished
}

func (e lineEnd) count(text []byte) int { return bytes.Count(text, []byte{byte(e)}) }

// plain returns a text of several lines with LF between them.
func (e lineEnd) plain(text []byte) []byte {
	switch {
	case bytes.IndexByte(text, '\r') < 0:
		return text
	case e == '\r':
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

func trimLineEnd(row []byte) []byte { return bytes.TrimRight(row, "\r\n") }

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// Lines says how the lines of a text become events. The zero value makes {"log": line} of each.
type Lines struct {
	// Start, unless nil, matches the first line of an event, which runs on for up to Most lines.
	Start *regexp.Regexp
	Most  int
	// Parse, unless nil, appends an event as a JSON object, or returns nil if it has another form.
	Parse func(out, event []byte) []byte
}

var errNoMatch = errors.New("it does not match the pattern")

type textRows struct {
	Lines
	lineEnd
}

func (t textRows) cut(text []byte) (length int, closure Closure) {
	length, closure = t.line(text)
	for lines := 1; t.Start != nil && closure == Closed && lines < t.Most; lines++ {
		if length == len(text) {
			return length, Extensible
		}
		next, nextClosure := t.line(text[length:])
		if t.Start.Match(trimLineEnd(text[length : length+next])) {
			return length, min(nextClosure, Extensible) // half a line may match where the whole does not
		}
		length, closure = length+next, nextClosure
	}
	return length, closure
}

func (t textRows) appendJSON(out, row []byte) ([]byte, error) {
	if isBlank(row) {
		return out, nil
	}
	event := t.plain(trimLineEnd(row))
	if t.Parse == nil {
		return appendLog(out, event), nil
	}
	if parsed := t.Parse(out, event); parsed != nil {
		return parsed, nil
	}
	return appendLog(out, event), errNoMatch
}

func appendLog(out, line []byte) []byte {
	return append(AppendQuoted(append(out, `{"log":`...), line), '}')
}

// rewriteRows rewrites the rows of a text, from an offset, as an array.
func rewriteRows(to *spool, s *scanner, start int, format rowFormat, end lineEnd) {
	array := arrayWriter{to: to}
	var event []byte
	for i, line := start, 1+end.count(s.text[:start]); i < len(s.text); {
		if i > s.horizon {
			s.check(i)
		}
		length, _ := format.cut(s.text[i:min(len(s.text), i+MaxValue+1)])
		if length > MaxValue {
			must(errValueTooLarge)
		}
		row := s.text[i : i+length]
		var err error
		if event, err = format.appendJSON(event[:0], row); err != nil && !errors.Is(err, errNoMatch) {
			must(fmt.Errorf("the CSV is malformed or cut off at line %d: %w", line, err))
		}
		if len(event) > 0 {
			must(to.grew(append(array.begin(), event...)))
		}
		i, line = i+length, line+end.count(row)
	}
	must(array.finish())
}

// An arrayWriter writes a JSON array to a spool.
type arrayWriter struct {
	to    *spool
	count int
}

// begin returns the text to append the next element to.
func (w *arrayWriter) begin() []byte {
	if w.count++; w.count == 1 {
		return append(w.to.data, '[')
	}
	return append(w.to.data, ',')
}

func (w *arrayWriter) finish() error {
	if w.count == 0 {
		return w.to.grew(append(w.to.data, "[]"...))
	}
	return w.to.grew(append(w.to.data, ']'))
}

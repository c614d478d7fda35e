package decode

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"http_loader/internal/decode/format"
)

// JSON and NDJSON have no package of their own, as the scanner reads them in place.
type (
	jsonFormat   struct{}
	ndjsonFormat struct{}
)

func (jsonFormat) Detect(s format.Sample) bool {
	if s.IsFile {
		return startsAsJSON(s) && mayBeMended(s.Trimmed()) || s.Says("json") || isJSONLines(s)
	}
	return startsAsJSON(s) && !saysNDJSON(s.Label)
}

func (jsonFormat) Open(s format.Sample) (format.Decoder, error) {
	if s.IsFile && (isJSONLines(s) || isJSONLog(s)) {
		return ndjsonFormat{}.Open(s)
	}
	return format.Decoder{IsJSON: true}, nil
}

func (ndjsonFormat) Detect(s format.Sample) bool {
	if s.IsFile {
		return saysNDJSON(s.Label)
	}
	objects, others := countLines(s.Head)
	if saysNDJSON(s.Label) {
		return startsAsJSON(s) || objects > 0
	}
	return objects >= max(2, others) && !s.Says("log")
}

// countLines counts the first lines of a text that are JSON objects, and the others that are not blank.
func countLines(head []byte) (objects, others int) {
	for line := range bytes.Lines(head) {
		if line[0] == '{' && isJSONValue(line) {
			objects++
		} else if !format.IsBlank(line) {
			others++
		}
	}
	return objects, others
}

func (ndjsonFormat) Open(s format.Sample) (format.Decoder, error) {
	return format.Decoder{IsJSON: true, Rows: jsonRows{format.LineEndOf(s.Head)}}, nil
}

func saysNDJSON(l format.Label) bool { return l.Says("ndjson", "jsonl") }

// startsAsJSON tells an array from a line of text such as "[2026-01-31 12:00] started".
func startsAsJSON(s format.Sample) bool {
	head := s.Trimmed()
	switch {
	case len(head) == 0:
		return !s.IsFile
	case s.LooksLikeJSON():
		return true
	case head[0] != '[':
		return string(bytes.TrimSpace(head)) == "null"
	}
	rest, fault := firstValue(head)
	if fault != nil {
		return fault.cutOff
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return format.IsBlank(line)
}

// firstValue returns what follows the JSON value that a text starts with, or the fault in that value.
func firstValue(head []byte) (rest []byte, fault *syntaxError) {
	s := newScanner(context.Background(), head)
	err := catch(func() { rest = head[s.skip(0):] })
	fault, _ = errors.AsType[*syntaxError](err) // what is over a limit is JSON all the same
	return rest, fault
}

// mayBeMended tells the start of a JSON document, perhaps with a malformed event, from a line such as "{main} started".
func mayBeMended(head []byte) bool {
	m := mender{scanner: newScanner(context.Background(), head)}
	fault, _ := errors.AsType[*syntaxError](catch(func() { m.value(0, false) }))
	return fault == nil || fault.cutOff
}

// isJSONLog reports whether a file that starts with a value of several lines is a log, to which more values or
// lines of text may be added.
func isJSONLog(s format.Sample) bool {
	head := s.Trimmed()
	if rest, _ := firstValue(head); !format.IsBlank(rest) {
		return !s.Says("json")
	}
	return s.Says("log") && len(s.Path) == 0 && bytes.HasPrefix(head, []byte("{"))
}

// isJSONLines reports whether a file has a value on each line. A document is better read whole.
func isJSONLines(s format.Sample) bool {
	head, end := s.Trimmed(), format.LineEndOf(s.Head)
	length, closure := end.Line(head)
	first, rest := head[:length], bytes.TrimLeft(head[length:], " \t\r\n")
	if len(rest) == 0 {
		halfWritten := closure != format.Closed && len(head) < format.HeadLength/2
		return bytes.HasPrefix(first, []byte("{")) && (saysNDJSON(s.Label) || !s.Says("json") && (halfWritten || isJSONValue(first)))
	}
	if isJSONValue(first) {
		return true
	}
	// A file that was truncated under its writer may start within a line.
	length, _ = end.Line(rest)
	_, fault := firstValue(head)
	return rest[0] == '{' && isJSONValue(rest[:length]) && (!startsAsJSON(s) || fault != nil && !fault.cutOff)
}

// isJSONValue reports whether a line is one whole object or array.
func isJSONValue(line []byte) bool { return endsAsJSON(line) && json.Valid(line) }

func endsAsJSON(line []byte) bool {
	line = bytes.TrimRight(line, " \t\r\n")
	return bytes.HasSuffix(line, []byte("}")) || bytes.HasSuffix(line, []byte("]"))
}

type jsonRows struct{ format.LineEnd }

func (j jsonRows) Cut(text []byte) (length int, closure format.Closure) {
	length, closure = j.Line(text)
	if closure != format.Closed && text[0] == '{' && isJSONValue(text) {
		closure = format.Closed
	}
	if closure != format.Closed || !isOpener(text[0]) || endsAsJSON(text[:length]) {
		return length, closure
	}
	// It may be the first line of a value that is written on several.
	rest, fault := firstValue(text)
	switch {
	case fault != nil && fault.cutOff:
		return length, format.Unfinished
	case rest == nil:
		return length, closure
	}
	end := len(text) - len(rest)
	if after, _ := j.Line(rest); end > length && format.IsBlank(rest[:after]) {
		length = end + after
	}
	return length, closure
}

var errNotJSON = errors.New("it is not a whole JSON object")

func (jsonRows) AppendJSON(out, row []byte) ([]byte, error) {
	switch {
	case format.IsBlank(row):
		return out, nil
	case !endsAsJSON(row):
		return out, errNotJSON
	}
	return append(out, row...), nil
}

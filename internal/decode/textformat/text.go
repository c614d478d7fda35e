// Package textformat reads lines of text.
package textformat

import (
	"bytes"
	"time"

	"http_loader/internal/decode/format"
)

// Format makes an event of each line, or of each run of lines that Settings.Lines describes.
type Format struct{}

// Detect takes any file. A response must be named as a log or have several lines, and nothing may expect
// members of it.
func (Format) Detect(s format.Sample) bool {
	if s.IsFile {
		return true
	}
	expectsMembers := len(s.Path) > 0 || s.HasFields || s.Says("json", "html") || s.HidesJSON()
	return !expectsMembers && (s.Says("log") || bytes.ContainsAny(bytes.TrimSpace(s.Head), "\r\n"))
}

// Open never fails.
func (Format) Open(s format.Sample) (format.Decoder, error) {
	return format.Decoder{Rows: rows{s.Lines, format.LineEndOf(s.Head), s.Modified}}, nil
}

type rows struct {
	format.Lines
	format.LineEnd
	modified time.Time
}

func (t rows) Cut(text []byte) (length int, closure format.Closure) {
	length, closure = t.Line(text)
	for lines := 1; t.Start != nil && closure == format.Closed && lines < t.Most; lines++ {
		if length == len(text) {
			return length, format.Extensible
		}
		next, nextClosure := t.Line(text[length:])
		if t.Start.Match(format.TrimLineEnd(text[length : length+next])) {
			return length, min(nextClosure, format.Extensible) // half a line may match where the whole does not
		}
		length, closure = length+next, nextClosure
	}
	return length, closure
}

func (t rows) AppendJSON(out, row []byte) ([]byte, error) {
	if format.IsBlank(row) {
		return out, nil
	}
	event := t.Normalize(format.TrimLineEnd(row))
	if t.Parse == nil {
		return format.AppendLog(out, event), nil
	}
	if parsed := t.Parse(out, event, t.modified); parsed != nil {
		return parsed, nil
	}
	return format.AppendLog(out, event), format.ErrNoMatch
}

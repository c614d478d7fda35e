// Package csvformat reads tables, whose separator and header it finds out.
package csvformat

import (
	"bytes"
	"errors"

	"http_loader/internal/decode/format"
)

// Format makes an object of strings of each row.
type Format struct{}

// Detect takes a text that is labelled as a table, or whose first rows show that they are one.
func (Format) Detect(s format.Sample) bool {
	switch {
	case s.LooksLikeXML(), !s.IsFile && len(s.Path) > 0:
		return false
	case s.Says("csv", "tsv", "tab-separated"), leadingDirectives.Match(s.Head):
		return true
	case s.HidesJSON():
		return false
	case s.Columns != nil:
		return sampleOf(s).fitsColumns()
	}
	return !s.Says("log") && sampleOf(s).isTable(!s.IsFile)
}

// Open reads the header. It refuses an error message, which would pass for a header with no rows.
func (Format) Open(s format.Sample) (format.Decoder, error) {
	if directives := leadingDirectives.Find(s.Head); directives != nil {
		return openExtendedLog(directives), nil
	}
	line := bytes.TrimSpace(s.Head)
	isSentence := !bytes.ContainsAny(line, separators+"\r\n") && bytes.Contains(line, []byte(" ")) && len(s.Columns) != 1
	if !s.IsFile && (isSentence || s.LooksLikeJSON() || s.LooksLikeXML()) {
		return format.Decoder{}, errors.New("the body is not the CSV that was expected, but JSON, XML or one line of text")
	}
	if s.Columns != nil {
		return openWithColumns(s)
	}
	return openWithHeader(s)
}

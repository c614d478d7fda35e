// Package csvformat reads tables with a header, whose separator it finds out.
package csvformat

import (
	"bytes"
	"errors"

	"http_loader/internal/decode/format"
)

// Format makes an object of strings of each row.
type Format struct{}

// Detect takes a text that is labelled as a table, or whose first rows agree with a header.
func (Format) Detect(s format.Sample) bool {
	switch {
	case s.LooksLikeXML(), !s.IsFile && len(s.Path) > 0:
		return false
	case s.Says("csv", "tsv", "tab-separated"):
		return true
	}
	return !s.Says("log") && !s.HidesJSON() && sampleOf(s.Trimmed()).isTable(!s.IsFile)
}

// Open reads the header. It refuses an error message, which would pass for a header with no rows.
func (Format) Open(s format.Sample) (format.Decoder, error) {
	line := bytes.TrimSpace(s.Head)
	isSentence := !bytes.ContainsAny(line, separators+"\r\n") && bytes.Contains(line, []byte(" "))
	if !s.IsFile && (isSentence || s.LooksLikeJSON() || s.LooksLikeXML()) {
		return format.Decoder{}, errors.New("the body is not the CSV that was expected, but JSON, XML or one line of text")
	}
	t, start, err := tableOf(s.Head, s.More)
	return format.Decoder{Rows: t, Start: start}, err
}

package csvformat

import (
	"bytes"

	"http_loader/internal/decode/format"
)

// Cut gives a row with a stray quote only its first line. Two such quotes would otherwise make one value of
// all the rows between them.
func (t *table) Cut(text []byte) (length int, closure format.Closure) {
	line, closure := t.Line(text)
	if bytes.IndexByte(text[:line], '"') < 0 {
		return line, closure
	}
	length, closure = t.cutQuoted(text, line)
	if length == line && closure == format.Closed || len(t.columns) < 2 || !t.fits(text[:line]) {
		return length, closure
	}
	spanned := text[line:length]
	if length == line { // the quote is still open
		spanned = text[line:]
	}
	lines, fitting := t.countRows(spanned)
	// Prose has commas, so a few lines with the right number prove nothing.
	const leastCommas = 4
	switch {
	case len(spanned) == 0 && t.separator == '\t' && text[line-1] == byte(t.LineEnd):
		return line, format.Extensible // tabs need no quotes, so one is more likely stray than the text cut off
	case lines == 0 || 10*fitting < 9*lines:
		return length, closure
	case lines == sampleRows:
		return line, format.Closed
	case length == line:
		return line, format.Extensible
	case t.separator == '\t' || fitting*(len(t.columns)-1) >= leastCommas:
		return line, closure
	}
	return length, closure
}

// countRows counts the first lines of a text that are not blank, and those that are rows by themselves.
func (t *table) countRows(text []byte) (lines, fitting int) {
	for len(text) > 0 && lines < sampleRows {
		length, _ := t.Line(text)
		if line := text[:length]; !format.IsBlank(line) {
			lines++
			if line[0] != '\t' && t.fits(line) { // a stack trace is indented
				fitting++
			}
		}
		text = text[length:]
	}
	return lines, fitting
}

// fits reports whether a line has a cell for each column, if its stray quotes are taken as text.
func (t *table) fits(line []byte) bool {
	count := 0
	_, _, _ = t.leniently().cells(line, func([]byte) { count++ }) // which never fails
	return count == len(t.columns)
}

func (d dialect) leniently() dialect {
	d.lenient = true
	return d
}

package csvformat

import (
	"bytes"
	"regexp"
	"strings"

	"http_loader/internal/decode/format"
)

var (
	// leadingDirectives matches the lines with which an extended log starts.
	leadingDirectives = regexp.MustCompile(`^\s*(#.*\n\s*)*?#(?i:fields)[:\t].*\n(#.*\n)*`)
	fieldsDirective   = regexp.MustCompile(`^#(?i:fields)[:\t]\s*(.*\S)`)
)

// An extendedLog is in the W3C's extended log format, as IIS, CloudFront and Zeek write it: a line #Fields
// names the columns of the rows below it, up to the next such line.
type extendedLog struct {
	format.LineEnd
	heading string
	table   table
}

func openExtendedLog(directives []byte) format.Decoder {
	log := &extendedLog{LineEnd: '\n'}
	for line := range bytes.Lines(directives) {
		log.SetHeading(string(bytes.TrimSpace(line)))
	}
	return format.Decoder{Rows: log, Start: len(directives)}
}

// Heading implements format.Headed.
func (l *extendedLog) Heading() string { return l.heading }

// SetHeading implements format.Headed.
func (l *extendedLog) SetHeading(line string) {
	directive := fieldsDirective.FindStringSubmatch(line)
	if directive == nil {
		return
	}
	d, names := dialect{LineEnd: l.LineEnd, separator: ' ', padded: true}, strings.Fields(directive[1])
	if strings.Contains(names[0], ",") {
		d, names = dialect{LineEnd: l.LineEnd, separator: ','}, strings.Split(directive[1], ",")
	}
	l.heading, l.table = directive[0], table{dialect: d, columns: columnsOf(names), exact: true}
}

func (l *extendedLog) Cut(text []byte) (length int, closure format.Closure) { return l.Line(text) }

func (l *extendedLog) AppendJSON(out, row []byte) ([]byte, error) {
	if row[0] == '#' {
		l.SetHeading(string(row))
		return out, nil
	}
	t := l.table
	if t.separator == ' ' && bytes.Count(row, []byte("\t")) >= max(1, len(t.columns)-1) {
		t.separator, t.padded = '\t', false
	}
	return t.AppendJSON(out, row)
}

package record

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	separators = ",;\t|"
	// sampleRows is how many rows decide the separator and the header.
	sampleRows = 50
)

// A dialect is how one table is written.
type dialect struct {
	separator rune
	title     int // rows above the header
	columns   int
	agreeing  int // sampled rows, from the header on, that have that many
	rows      int // sampled rows from the header on
	header    []string
}

func (d dialect) reader(from io.Reader) *csv.Reader {
	r := csv.NewReader(from)
	r.Comma, r.FieldsPerRecord = d.separator, -1
	return r
}

func filled(row []string) (count int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// excelHint is the line with which a file tells Excel its separator.
var excelHint = regexp.MustCompile(`(?i)^\s*"?sep=(.)"?\r?\n`)

// dialectOf returns the reading of a table's start under which most rows agree on a number of columns.
func dialectOf(head []byte) dialect {
	candidates := separators
	if hint := excelHint.FindSubmatch(head); hint != nil && strings.Contains(separators, string(hint[1])) {
		candidates = string(hint[1])
	}
	best := dialect{separator: rune(candidates[0])}
	for _, separator := range candidates {
		d := dialect{separator: separator}.sample(head)
		if best.columns == 0 || d.columns > 1 && (best.columns == 1 || d.agreeing > best.agreeing ||
			d.agreeing == best.agreeing && d.columns > best.columns) {
			best = d
		}
	}
	return best
}

func (d dialect) sample(head []byte) dialect {
	var rows [][]string
	widths := map[int]int{}
	for r := d.reader(bytes.NewReader(head)); len(rows) < sampleRows; {
		row, err := r.Read()
		if err != nil {
			break
		}
		if filled(row) > 0 {
			rows = append(rows, row)
			widths[len(row)]++
		}
	}
	for width, count := range widths {
		// Titles and notes have one cell, and may outnumber the rows of a short table.
		if d.columns <= 1 && width > d.columns || width > 1 && (count > widths[d.columns] || count == widths[d.columns] && width > d.columns) {
			d.columns = width
		}
	}
	if d.columns > 1 && widths[d.columns] == 1 && len(rows[len(rows)-1]) == 1 && len(rows[0]) == 1 {
		d.columns = 1 // one stray separator in a single column
	}
	// A title is narrower than the table, or a spreadsheet has padded it with empty cells.
	d.title = max(0, slices.IndexFunc(rows, func(row []string) bool {
		return len(row) >= d.columns && filled(row) >= min(d.columns, max(2, d.columns/2+1)) && !excelHint.MatchString(strings.Join(row, string(d.separator))+"\n")
	}))
	if d.rows = len(rows) - d.title; d.rows > 0 {
		d.header = rows[d.title]
	}
	for _, row := range rows[d.title:] {
		if len(row) == d.columns {
			d.agreeing++
		}
	}
	return d
}

// columnName matches what a person would call a column.
var columnName = regexp.MustCompile(`^ ?[\pL_@#][\pL\pN_@#()/%. -]{0,63}$`)

// looksLikeTable reports whether a text that does not say so is CSV.
func looksLikeTable(head []byte) bool {
	d := dialectOf(plainLineEnds(head))
	for _, name := range d.header {
		if name != "" && !columnName.MatchString(name) || d.rows == 1 && strings.Contains(name, " ") {
			return false
		}
	}
	return d.columns > 1 && d.agreeing >= max(1, d.rows-1) && (d.agreeing > 1 || d.rows == 1 && d.columns > 2)
}

// oldMacLines reports whether lines end in CR alone.
func oldMacLines(head []byte) bool {
	return bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0
}

func plainLineEnds(head []byte) []byte {
	if oldMacLines(head) {
		return bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	return head
}

type carriageReturns struct{ io.Reader }

func (r carriageReturns) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// fromCSV rewrites each row as an object of strings, named by the header.
func fromCSV(to *spool, from io.Reader, text []byte) error {
	head := text[:min(len(text), sniffLength)]
	if oldMacLines(head) {
		from = carriageReturns{from}
	}
	d := dialectOf(plainLineEnds(head))
	metered := &meter{Reader: from}
	r := d.reader(metered)
	r.ReuseRecord = true
	var t table
	rows := rowWriter{to: to}
	for title := d.title; ; metered.read = 0 {
		row, err := r.Read()
		switch {
		case errors.Is(err, io.EOF):
			return rows.finish()
		case err != nil:
			return fmt.Errorf("the CSV is malformed or cut off: %w", err)
		case !slices.ContainsFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" }):
		case title > 0:
			title--
		case t.names == nil:
			t = newTable(row)
		default:
			last := r.InputOffset() == int64(len(text)) && !bytes.ContainsAny(text[len(text)-1:], "\r\n")
			if err := t.check(row, last); err != nil {
				line, _ := r.FieldPos(0)
				return fmt.Errorf("the CSV is malformed or cut off at line %d: %w", line, err)
			}
			if err := to.grew(t.appendRow(rows.begin(), row)); err != nil {
				return err
			}
		}
	}
}

// A table is the columns of a CSV.
type table struct {
	names   []string // each as `"name":`
	unnamed []bool
}

func newTable(header []string) table {
	var t table
	taken := map[string]int{}
	for i, name := range header {
		t.unnamed = append(t.unnamed, strings.TrimSpace(name) == "")
		if name = strings.TrimSpace(name); name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		for base := name; taken[name] > 0; name = base + "_" + strconv.Itoa(taken[base]) {
			taken[base]++
		}
		taken[name] = 1
		t.names = append(t.names, string(appendQuoted(nil, name))+":")
	}
	return t
}

// check refuses a row whose cells cannot be matched with the columns. A short one is how some writers
// leave out empty cells at the end, unless the text stops in it.
func (t table) check(row []string, unfinished bool) error {
	if len(row) > len(t.names) && filled(row[len(t.names):]) > 0 || unfinished && len(row) < len(t.names) {
		return fmt.Errorf("it has %d values, and the header has %d", len(row), len(t.names))
	}
	return nil
}

func (t table) appendRow(out []byte, row []string) []byte {
	separator := byte('{')
	for i, name := range t.names {
		var cell string
		if i < len(row) {
			cell = row[i]
		}
		if cell != "" || !t.unnamed[i] {
			out, separator = appendQuoted(append(append(out, separator), name...), cell), ','
		}
	}
	return append(out, '}')
}

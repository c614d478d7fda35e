package csvformat

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"http_loader/internal/decode/format"
	"http_loader/internal/decode/timefmt"
)

const (
	separators = ",;\t|"
	// sampleRows is how many rows decide the separator and the header.
	sampleRows = 50
)

var (
	// excelHint is the line with which a file tells Excel its separator.
	excelHint = regexp.MustCompile(`(?i)^\s*"?sep=([,;\t|])"?(\r\n|\r|\n)`)
	// columnName matches what a person would call a column.
	columnName = regexp.MustCompile(`^[\pL_@#][\pL\pN_@#()/%.? -]{0,63}$`)
)

// A sampleRow is a row from the start of a table that is not empty.
type sampleRow struct {
	cells      []string
	start, end int
	filled     int  // cells with something in them
	names      int  // those that could name a column
	width      int  // cells up to the last of those
	afterBlank bool // an empty row stands above it
}

func (r *sampleRow) add(cell []byte) {
	r.cells = append(r.cells, string(cell))
	if !format.IsBlank(cell) {
		r.filled, r.width = r.filled+1, len(r.cells)
	}
	if columnName.Match(bytes.TrimLeft(cell, " ")) {
		r.names++
	}
}

// isNames reports whether the row reads as a header.
func (r *sampleRow) isNames() bool { return 2*r.names > r.filled }

// isPadded reports whether a space follows each separator.
func (r *sampleRow) isPadded() bool {
	return len(r.cells) > 1 && !slices.ContainsFunc(r.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
}

// A sample is the start of a table, from its header on, as one dialect reads it.
type sample struct {
	dialect
	rows     []sampleRow
	titled   bool
	agreeing int // rows below the header with as many cells as it has
}

// sampleOf returns the reading of a table's start under which most rows agree with the header.
func sampleOf(head []byte) sample {
	candidates, start := separators, 0
	if hint := excelHint.FindSubmatch(head); hint != nil {
		candidates, start = string(hint[1]), len(hint[0])
	}
	var best sample
	for i := range len(candidates) {
		s := dialect{LineEnd: format.LineEndOf(head), separator: candidates[i]}.sample(head, start)
		if i == 0 || slices.Compare(s.score(), best.score()) > 0 {
			best = s
		}
	}
	return best
}

// score lists what speaks for a sample, most important first.
func (s sample) score() []int {
	if len(s.rows) == 0 || len(s.rows[0].cells) == 1 {
		return nil
	}
	return []int{2*s.agreeing - len(s.rows), -s.rows[0].start, len(s.rows[0].cells)}
}

func (d dialect) sample(head []byte, start int) sample {
	var rows []sampleRow
	for row := (sampleRow{start: start}); row.start < len(head) && len(rows) < sampleRows; {
		length, _ := d.Cut(head[row.start:])
		row.end = row.start + length
		if _, _, err := d.cells(head[row.start:row.end], row.add); err != nil {
			row.add([]byte(`"`)) // stands for the malformed cell, which is refused when it is read
		}
		if row.filled > 0 {
			rows = append(rows, row)
		}
		row = sampleRow{start: row.end, afterBlank: row.filled == 0}
	}
	title := titleRows(rows)
	s := sample{dialect: d, rows: rows[title:], titled: title > 0}
	if len(s.rows) > 0 {
		s.agreeing = withCells(s.rows[1:], len(s.rows[0].cells))
	}
	return s
}

// titleRows counts the rows above the header. They are dropped, so doubt counts against them: the header
// is the first of the widest rows, and only if it reads as one and no row above it heads a table.
func titleRows(rows []sampleRow) int {
	at := 0
	for i, row := range rows {
		if row.width > rows[at].width {
			at = i
		}
		if header := rows[at]; at == i && header.filled > 1 && header.filled == header.width && header.isNames() && !header.isPadded() &&
			(i+1 == len(rows) || !rows[i+1].afterBlank) {
			break
		}
	}
	if at == 0 || !rows[at].isNames() && !rows[at].afterBlank {
		return 0
	}
	header, below := rows[at], rows[at+1:]
	if !header.afterBlank && (2*withCells(below, 1) > len(below) || len(below) == 0 && at > 1) {
		return 0 // a stray separator in a table of one column
	}
	for i, row := range rows[:at] {
		next := rows[i+1]
		leadsRows := i+1 < at && len(next.cells) == len(row.cells) && next.afterBlank == header.afterBlank
		if row.filled > 1 && row.isNames() && (leadsRows || withCells(below, len(row.cells)) > withCells(below, len(header.cells))) {
			return 0 // a row with too many values
		}
	}
	return at
}

// withCells counts the rows that have so many cells.
func withCells(rows []sampleRow, cells int) (count int) {
	for _, row := range rows {
		if len(row.cells) == cells {
			count++
		}
	}
	return count
}

// isTable reports whether a text that does not say so is CSV. Bare allows for a header and no rows.
func (s sample) isTable(bare bool) bool {
	if s.score() == nil || s.rows[0].names < s.rows[0].filled {
		return false
	}
	header, below := s.rows[0].cells, len(s.rows)-1
	if below == 0 {
		return bare && !s.titled && len(header) > 2 && !strings.Contains(strings.Join(header, ""), " ")
	}
	return s.agreeing >= max(1, below-1) // the last row of a sample may be cut short
}

// tableOf returns the table that a text starts, and the offset of the row below its header. More says
// that the text goes on after head.
func tableOf(head []byte, more bool) (t *table, start int, err error) {
	s := sampleOf(head)
	if len(s.rows) == 0 {
		if more {
			return nil, 0, errNoHeader
		}
		return &table{dialect: s.dialect}, len(head), nil
	}
	header := s.rows[0]
	text := head[header.start:header.end]
	if more && header.end == len(head) {
		return nil, 0, errNoHeader
	}
	_, _, err = s.cells(text, func([]byte) {})
	if err == nil && slices.ContainsFunc(header.cells, isInstant) {
		err = errors.New("it holds a time, so it is a row and the header is missing")
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the CSV is malformed or cut off at line %d: %w", 1+s.Count(head[:header.start]), err)
	}
	s.padded = header.isPadded()
	return &table{dialect: s.dialect, header: bytes.Clone(format.TrimLineEnd(text)), columns: columnsOf(header.cells)}, header.end, nil
}

var errNoHeader = fmt.Errorf("the CSV has no whole header within its first %d KiB", format.HeadLength>>10)

// isInstant tells an event's time from a date, which may well name a column.
func isInstant(cell string) bool {
	t, err := timefmt.Format{}.Parse(cell)
	return err == nil && t.Format("150405") != "000000"
}

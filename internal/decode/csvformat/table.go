package csvformat

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"http_loader/internal/decode/format"
)

// A dialect is how the cells of a table are written. Unlike encoding/csv it takes a quote within a
// cell as it stands, as spreadsheets do, and still notices a quoted cell that never ends.
type dialect struct {
	format.LineEnd
	separator byte
	padded    bool // a space follows each separator
	lenient   bool // a quote that does not enclose its cell is text
}

var (
	errOpenQuote  = errors.New("a quote is not closed")
	errAfterQuote = errors.New("text follows a closing quote")
)

// cells passes on each cell of the first row of a text, and returns the row's length, or the
// offset of its fault.
func (d dialect) cells(text []byte, visit func(cell []byte)) (length int, closure format.Closure, err error) {
	for i := 0; ; i++ {
		var cell []byte
		if cell, i, err = d.cell(text, i); err != nil {
			return i, format.Unfinished, err
		}
		visit(cell)
		switch {
		case i == len(text):
			return i, format.Unfinished, nil
		case text[i] != d.separator:
			return i + 1, format.Closed, nil
		}
	}
}

// ends reports whether a cell ends at i.
func (d dialect) ends(text []byte, i int) bool {
	return i == len(text) || text[i] == d.separator || text[i] == byte(d.LineEnd)
}

func (d dialect) cell(text []byte, start int) (cell []byte, end int, err error) {
	for end = start; end < len(text) && text[end] == ' '; {
		end++
	}
	if end < len(text) && text[end] == '"' {
		if cell, end, err := d.quoted(text, end+1); err == nil || !d.lenient {
			return cell, end, err
		}
	}
	if d.padded {
		start = end
	}
	for !d.ends(text, end) {
		end++
	}
	if end < len(text) && text[end] == d.separator {
		return text[start:end], end, nil
	}
	return format.TrimLineEnd(text[start:end]), end, nil
}

func (d dialect) quoted(text []byte, start int) (cell []byte, end int, err error) {
	doubled := false
	for end = start; ; end, doubled = end+1, true {
		n := bytes.IndexByte(text[end:], '"')
		if n < 0 {
			return nil, len(text), errOpenQuote
		}
		end += n + 1
		if end == len(text) || text[end] != '"' {
			break
		}
	}
	cell = text[start : end-1]
	if doubled {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	for ; !d.ends(text, end); end++ {
		if text[end] != ' ' && text[end] != '\r' {
			return nil, end, errAfterQuote
		}
	}
	return cell, end, nil
}

// Cut gives a malformed row only its first line, so that a stray quote takes no other row with it.
func (d dialect) Cut(text []byte) (length int, closure format.Closure) {
	length, closure = d.Line(text)
	if bytes.IndexByte(text[:length], '"') < 0 {
		return length, closure
	}
	return d.cutQuoted(text, length)
}

// cutQuoted is Cut for a text whose first line, of this length, has a quote.
func (d dialect) cutQuoted(text []byte, line int) (length int, closure format.Closure) {
	end, closure, err := d.cells(text, func([]byte) {})
	if err == nil {
		return end, closure
	}
	_, closure = d.Line(text[end:])
	return line, closure
}

// A table is a CSV whose header is known. Each row is an object of strings.
type table struct {
	dialect
	header  []byte // as it is written
	columns []column
	exact   bool // no row leaves out cells
}

type column struct {
	prefix string // its name, as `"name":`
	named  bool
}

// columnsOf gives every column a name of its own.
func columnsOf(header []string) []column {
	columns := make([]column, len(header))
	taken := map[string]int{}
	for i, name := range header {
		name = strings.TrimSpace(name)
		columns[i].named = name != ""
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		for base := name; taken[name] > 0; name = base + "_" + strconv.Itoa(taken[base]) {
			taken[base]++
		}
		taken[name] = 1
		columns[i].prefix = string(format.AppendQuoted(nil, name)) + ":"
	}
	return columns
}

// AppendJSON takes a stray quote as text, if the row then fits the columns.
func (t *table) AppendJSON(out, row []byte) ([]byte, error) {
	out, err := t.appendRow(out, row, t.dialect)
	if err == nil {
		return out, nil
	}
	// A last line with an open quote is more likely cut off.
	isStray := errors.Is(err, errAfterQuote) || errors.Is(err, errOpenQuote) && row[len(row)-1] == byte(t.LineEnd)
	if isStray && t.fits(row) {
		return t.appendRow(out, row, t.leniently())
	}
	return out, err
}

// appendRow refuses a row whose cells cannot be matched with the columns. A short one is how some
// writers leave out empty cells at the end, unless the text stops in it.
func (t *table) appendRow(out, row []byte, d dialect) ([]byte, error) {
	start, count, filled := len(out), 0, 0 // filled counts up to the last cell with something in it
	add := func(cell []byte) {
		if count < len(t.columns) && (len(cell) > 0 || t.columns[count].named) {
			out = format.AppendQuoted(append(append(out, ','), t.columns[count].prefix...), cell)
		}
		count++
		if !format.IsBlank(cell) {
			filled = count
		}
	}
	_, closure, err := d.cells(row, add)
	switch {
	case err != nil:
		return out[:start], err
	case filled == 0 || len(t.columns) > 1 && bytes.Equal(format.TrimLineEnd(row), t.header): // exports joined end to end
		return out[:start], nil
	case filled > len(t.columns):
		return out[:start], fmt.Errorf("it has %d values, and the header has %d: %w", count, len(t.columns), format.ErrSurplus)
	case count < len(t.columns) && (t.exact || closure != format.Closed):
		return out[:start], fmt.Errorf("it has %d values, and the header has %d", count, len(t.columns))
	}
	for count < len(t.columns) {
		add(nil)
	}
	out[start] = '{'
	return append(out, '}'), nil
}

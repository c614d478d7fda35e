package verify

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"http_loader/internal/decode/csvformat"
	"http_loader/internal/decode/format"
)

// wholeLines names the column of a list, whose ids may hold a separator.
const wholeLines = "whole lines"

func (e *Export) cells() *csvformat.Cells {
	sample := format.Sample{Head: e.head, IsFile: true}
	if e.Column != "" {
		sample.Fields = []string{e.Column}
	}
	return csvformat.OpenCells(sample)
}

// checkColumn refuses a Column that the header of a table lacks.
func (e *Export) checkColumn() error {
	header := e.cells().Header
	_, notNumber := strconv.Atoi(e.Column)
	if e.Column == "" || notNumber == nil || slices.ContainsFunc(header, func(name string) bool { return endsWith(strings.TrimSpace(name), e.Column) }) {
		return nil
	}
	if header == nil {
		return wrongFile("it has no header, so give --column a number")
	}
	return wrongFile("it has no column %q, but %s", e.Column, some(header))
}

// readTable takes titles and headers for rows like any other, as they hold no id.
func readTable(text io.Reader, cells *csvformat.Cells, all *columns) error {
	rows := bufio.NewScanner(text)
	rows.Buffer(make([]byte, format.HeadLength), format.MaxValue)
	rows.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if len(data) == 0 {
			return 0, nil, nil
		}
		length, closure := cells.Cut(data)
		if closure != format.Closed && !atEnd && len(data) < format.MaxValue/4 { // beyond that, an open quote is a stray one
			return 0, nil, nil
		}
		return length, data[:length], nil
	})

	lines := all.root.child(all, wholeLines)
	var byPosition []*column
	var row [][]byte
	add := func(cell []byte) { row = append(row, cell) }
	for rows.Scan() {
		row = row[:0]
		cells.Each(rows.Bytes(), add)
		if len(row) > 1 {
			all.take(lines, format.TrimLineEnd(rows.Bytes()))
		} else if len(cells.Header) <= 1 && all.only == "" {
			all.take(lines, row[0])
			continue
		}
		for i, cell := range row[:min(len(row), maxColumns)] {
			if i == len(byPosition) {
				byPosition = append(byPosition, all.at(i, cells.Header))
			}
			all.take(byPosition[i], cell)
		}
	}
	return rows.Err()
}

// at returns a new column of a table.
func (all *columns) at(position int, header []string) *column {
	name := fmt.Sprint("column ", position+1)
	if position < len(header) && strings.TrimSpace(header[position]) != "" {
		name = strings.TrimSpace(header[position])
	}
	c := all.add(name)
	if c != nil && all.only == strconv.Itoa(position+1) {
		c.ignored, c.expected = false, true
	}
	return c
}

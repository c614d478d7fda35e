package csvformat

import "http_loader/internal/decode/format"

// Cells reads a table by position, for a caller that passes over titles and headers itself.
type Cells struct {
	// Header is the first row below any title. It is nil if that does not read as names.
	Header []string
	table
}

// OpenCells finds out how a table is written.
func OpenCells(text format.Sample) *Cells {
	s := sampleOf(text)
	c := &Cells{table: table{dialect: s.dialect}}
	if len(s.rows) > 0 {
		c.columns = columnsOf(s.rows[0].cells)
		if s.rows[0].isNames() {
			c.Header = s.rows[0].cells
		}
	}
	return c
}

// Each passes on the cells of a row that Cut has found. A stray quote is text.
func (c *Cells) Each(row []byte, visit func(cell []byte)) {
	_, _, _ = c.leniently().cells(row, visit) // which never fails
}

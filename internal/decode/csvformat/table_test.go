package csvformat

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

// FuzzCSVCells holds the cells of a row to encoding/csv, wherever that accepts it. Only we keep a CRLF in quotes.
func FuzzCSVCells(f *testing.F) {
	f.Add("a,\"b\"\"\r\nc\",, d\r\nnext", uint8(0))
	f.Add("a;\"b;\";c", uint8(1))
	f.Fuzz(func(t *testing.T, text string, separator uint8) {
		d := dialect{LineEnd: '\n', separator: separators[int(separator)%len(separators)]}
		var got []string
		length, _, err := d.cells([]byte(text), func(cell []byte) { got = append(got, strings.ReplaceAll(string(cell), "\r\n", "\n")) })
		r := csv.NewReader(strings.NewReader(text))
		r.Comma = rune(d.separator)
		want, wantErr := r.Read()
		if wantErr != nil || text[0] == '\n' || text[0] == '\r' || strings.Contains(text, "\r\r") {
			return
		}
		if err != nil || !slices.Equal(got, want) || length != int(r.InputOffset()) {
			t.Errorf("got %q in %d bytes (%v), want %q in %d", got, length, err, want, r.InputOffset())
		}
	})
}

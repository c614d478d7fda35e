package record

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// Formats other than JSON are rewritten as JSON, and then read like any other body. So records, ids
// and paging mean the same in all of them.

// A rowWriter writes a JSON array to a spool.
type rowWriter struct {
	to    *spool
	count int
}

// begin returns the text to append the next element to.
func (w *rowWriter) begin() []byte {
	if w.count++; w.count == 1 {
		return append(w.to.data, '[')
	}
	return append(w.to.data, ',')
}

func (w *rowWriter) finish() error {
	if w.count == 0 {
		return w.to.grew(append(w.to.data, "[]"...))
	}
	return w.to.grew(append(w.to.data, ']'))
}

// appendQuoted appends text as a JSON string. Whoever reads it next sees to UTF-8.
func appendQuoted[T string | []byte](out []byte, text T) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= utf8.RuneSelf || c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		if c < ' ' {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			out = append(out, '\\', c)
		}
	}
	return append(append(out, text[start:]...), '"')
}

// fromText rewrites each line that is not empty as {"log": line}.
func fromText(to *spool, from io.Reader) error {
	rows := rowWriter{to: to}
	lines := bufio.NewScanner(from)
	lines.Buffer(make([]byte, 64<<10), MaxValue)
	for lines.Scan() {
		if line := lines.Bytes(); len(bytes.TrimSpace(line)) > 0 {
			if err := to.grew(append(appendQuoted(append(rows.begin(), `{"log":`...), line), '}')); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errValueTooLarge
	}
	return errors.Join(lines.Err(), rows.finish())
}

// A meter fails a reader that is read too far without a reset: parsers hold a whole row or token.
type meter struct {
	io.Reader
	read int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > MaxValue {
		return 0, errValueTooLarge
	}
	n, err := m.Reader.Read(p)
	m.read += n
	return n, err
}

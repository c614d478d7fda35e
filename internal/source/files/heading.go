package files

import (
	"bufio"
	"context"
	"errors"
	"io"
)

// A heading is the line that says how the rows after a mark are read, as #Fields does in a W3C log.
type heading struct {
	at   mark
	line string
}

// recallHeading tells the layout the heading at the entry's mark. Only the first visit after a start has to look for it.
func (v *visit) recallHeading(ctx context.Context) error {
	rows, isHeaded := v.layout.Headed()
	m := v.entry.mark
	if !isHeaded {
		return nil
	}
	if v.entry.heading.at == m {
		rows.SetHeading(v.entry.heading.line)
		return nil
	}
	above := bufio.NewReaderSize(io.LimitReader(&remainder{v.content, &mark{}}, m.offset-m.open), pieceSize)
	for continues := false; ctx.Err() == nil; {
		line, isPrefix, err := above.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !continues && len(line) > 0 && line[0] == '#' {
			rows.SetHeading(string(line))
		}
		continues = isPrefix
	}
	return ctx.Err()
}

// keepHeading notes the heading at the entry's mark for the next visit.
func (v *visit) keepHeading() {
	if rows, isHeaded := v.layout.Headed(); isHeaded && v.entry.mark.offset > 0 {
		v.entry.heading = heading{v.entry.mark, rows.Heading()}
	}
}

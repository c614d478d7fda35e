package decode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
)

// HeadLength is how much of a file's content Reader.Layout wants to see.
const HeadLength = sniffLength

// A Layout is how one file is written. Unlike a body, a file of rows is read in pieces while it grows,
// and cannot be asked for again: so a row that is malformed is passed on as {"log": row}.
type Layout struct {
	// Start is the offset of the first row: after a byte order mark, a title and a header.
	Start int

	reader Reader
	origin Origin
	rows   rowFormat // nil for a document
	end    lineEnd
}

// Layout returns the layout of a file from the head of its Stream.
func (r *Reader) Layout(head []byte, path string) (*Layout, error) {
	text := bytes.TrimPrefix(head, []byte(byteOrderMark))
	l := &Layout{Start: len(head) - len(text), reader: *r, origin: Origin{Endpoint: path}, end: lineEndOf(text)}
	if r.packing(head) == Zip {
		return l, nil
	}
	if err := refuseBinary(text); err != nil {
		return nil, err
	}
	if r.Charset != "" {
		l.reader.Charset = "utf-8" // the Stream has seen to it
	}
	switch l.reader.Format = r.formatOfFile(trimStart(text), label{name: path}, l.end); l.reader.Format {
	case NDJSON:
		l.rows = jsonRows{l.end}
	case Text:
		l.rows = textRows{r.Lines, l.end}
	case CSV:
		table, start, err := tableOf(text, len(head) == HeadLength)
		if err != nil {
			return nil, err
		}
		l.rows, l.Start = table, l.Start+start
	}
	return l, nil
}

func (r *Reader) formatOfFile(head []byte, l label, end lineEnd) Format {
	switch {
	case r.Format != AutoFormat && r.Format != JSON:
		return r.Format
	case isJSONLines(head, l, end):
		return NDJSON
	case r.Format == JSON || startsAsJSON(head):
		return JSON
	case l.saysNDJSON():
		return NDJSON
	case l.says("json"):
		return JSON
	case xmlStart.Match(head) && !l.says("log") || bytes.HasPrefix(head, []byte("<?xml")):
		return XML
	case l.saysCSV() || !l.says("log") && sampleOf(head).isTable(false):
		return CSV
	}
	return Text
}

// isJSONLines tells a value on each line from a document, which is better read whole.
func isJSONLines(head []byte, l label, end lineEnd) bool {
	length, closure := end.line(head)
	first, rest := head[:length], trimStart(head[length:])
	if len(rest) == 0 {
		halfWritten := closure != Closed && len(head) < HeadLength/2
		return bytes.HasPrefix(first, []byte("{")) && (l.saysNDJSON() || !l.says("json") && (halfWritten || isJSONValue(first)))
	}
	if isJSONValue(first) {
		return true
	}
	// A file that was truncated under its writer may start within a line.
	length, _ = end.line(rest)
	_, fault := firstValue(head)
	return rest[0] == '{' && isJSONValue(rest[:length]) && (!startsAsJSON(head) || fault != nil && !fault.cutOff)
}

// isJSONValue reports whether a line is one whole object or array.
func isJSONValue(line []byte) bool { return endsAsJSON(line) && json.Valid(line) }

func endsAsJSON(line []byte) bool {
	line = bytes.TrimRight(line, " \t\r\n")
	return bytes.HasSuffix(line, []byte("}")) || bytes.HasSuffix(line, []byte("]"))
}

type jsonRows struct{ lineEnd }

func (j jsonRows) cut(text []byte) (length int, closure Closure) {
	if length, closure = j.line(text); closure != Closed && text[0] == '{' && isJSONValue(text) {
		closure = Closed
	}
	return length, closure
}

var errNotJSON = errors.New("it is not a whole JSON object")

func (jsonRows) appendJSON(out, row []byte) ([]byte, error) {
	switch {
	case isBlank(row):
		return out, nil
	case !endsAsJSON(row):
		return out, errNotJSON
	}
	return append(out, row...), nil
}

// IsDocument reports whether the file is read by Document, and not by Rows.
func (l *Layout) IsDocument() bool { return l.rows == nil }

// Document reads content to its end. The caller closes the records.
func (l *Layout) Document(ctx context.Context, content io.Reader) (*Batch, error) {
	page, err := l.reader.Read(ctx, content, l.origin)
	if err != nil {
		return nil, err
	}
	if page.Misfit != nil {
		page.Records.Close()
		return nil, page.Misfit
	}
	return page.Records, nil
}

// A Piece is a part of a file's content that starts at a row.
type Piece struct {
	Text []byte
	// Offset is where it starts in the content.
	Offset int64
	// Given is how much of it was used before. A row that has not grown beyond that is passed over.
	Given int
	// Takes is the least sure closure with which a row is used.
	Takes Closure
}

// A Cut is what was made of a Piece.
type Cut struct {
	// Records are closed by the caller.
	Records *Batch
	// Used is how much of the piece they stand for. Of that, Closed will not be needed again, and has
	// so many Lines.
	Used, Closed, Lines int
	// Fault is what is wrong with the first malformed row, if any, which stands below FaultLine lines.
	Fault     error
	FaultLine int
}

// Rows reads the rows at the start of a piece.
func (l *Layout) Rows(ctx context.Context, p Piece) (Cut, error) {
	g := l.reader.reading(ctx, l.origin)
	start := int(min(max(0, int64(l.Start)-p.Offset), int64(len(p.Text))))
	c := Cut{Records: g.to.batch, Used: start, Closed: start}
	s := g.scannerOf(nil, nil)
	for c.Used < len(p.Text) {
		length, closure := l.rows.cut(p.Text[c.Used:])
		if closure > p.Takes {
			break
		}
		row := p.Text[c.Used : c.Used+length]
		if c.Used+len(trimLineEnd(row)) > p.Given {
			fault, err := g.row(&s, l.rows, row)
			if err != nil {
				c.Records.Close()
				return Cut{}, err
			}
			if fault != nil && c.Fault == nil {
				c.Fault, c.FaultLine = fault, l.end.count(p.Text[:c.Used])
			}
		}
		if closure == Closed && c.Closed == c.Used {
			c.Closed += length
		}
		c.Used += length
	}
	c.Lines = l.end.count(p.Text[:c.Closed])
	return c, nil
}

// row writes the events of a row. If it has a fault, it is written as a line of text.
func (g *reading) row(s *scanner, format rowFormat, row []byte) (fault, err error) {
	read := func(text []byte, scan func()) error {
		s.text, s.depth, s.horizon, s.limit, g.misfit = text, 0, stride, math.MaxInt, nil
		return catch(scan)
	}
	if g.rewritten, fault = format.appendJSON(g.rewritten[:0], row); fault == nil && len(g.rewritten) > 0 {
		err = read(g.rewritten, func() { g.values(s, NDJSON) })
		fault = cmp.Or(err, g.misfit)
	}
	if _, ours := errors.AsType[*ReadError](err); fault == nil || ours || s.ctx.Err() != nil {
		return nil, cmp.Or(err, s.ctx.Err())
	}
	if syntax, ok := errors.AsType[*syntaxError](fault); ok {
		fault = syntax.inLine()
	}
	return fault, read(appendLog(g.rewritten[:0], trimLineEnd(row)), func() { g.to.event(s, 0, flat) })
}

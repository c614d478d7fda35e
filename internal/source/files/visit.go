package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
)

const (
	// briefPause is how long a file must be unchanged before its last event or document counts as whole.
	// A buffered writer can stop within a line for much longer, so half a line waits for longPause.
	briefPause = 5 * time.Second
	longPause  = time.Minute
)

// maxOpen bounds what is read at once in search of the end of an event.
const maxOpen = 2 * decode.MaxValue

// A visit reads what is new in one file.
type visit struct {
	*Follower
	file    *file
	entry   *entry
	content *content
	layout  *decode.Layout
}

func (f *Follower) open(ctx context.Context, found *file) (*visit, error) {
	c, err := f.openContent(found.path, found.stat)
	if err != nil {
		return nil, err
	}
	v := &visit{Follower: f, file: found, entry: f.registry.live[found.stat.id], content: c}
	v.layout, err = v.findLayout(ctx)
	if err == nil {
		err = v.resume(ctx)
	}
	if err == nil {
		err = v.recallHeading(ctx)
	}
	if err == nil && !v.layout.IsDocument() {
		err = c.dropPadding()
	}
	if err != nil {
		c.close()
		return nil, err
	}
	if c.isPacked() || v.layout.IsDocument() {
		v.entry.sealed, v.entry.growing = true, false
	}
	if v.entry.mark.isLong() && v.entry.mark.offset < c.size {
		v.entry.before = v.entry.mark
	}
	return v, nil
}

// findLayout goes by the head. If a JSON object fills that, the next line tells rows from a document.
func (v *visit) findLayout(ctx context.Context) (*decode.Layout, error) {
	head, modified := v.content.head, time.Unix(0, v.file.stat.modified)
	layout, err := v.Reader.Layout(head, v.file.path, modified)
	if err != nil || !layout.IsDocument() || len(head) < format.HeadLength || head[0] != '{' || bytes.IndexByte(head, '\n') >= 0 {
		return layout, err
	}
	second, err := v.content.secondLine(ctx)
	if err != nil || !bytes.HasPrefix(second, []byte("{")) {
		return layout, err
	}
	// The first line is stood in for, as a file of one line may be a document by its name.
	return v.Reader.Layout(append([]byte("{}\n"), second...), v.file.path, modified)
}

// read returns the records of the next piece, and whether the visit is over.
func (v *visit) read(ctx context.Context) (records *decode.Batch, over bool, err error) {
	to := v.entry.mark
	switch {
	case to.offset >= v.content.size:
		over = true
	case v.layout.IsDocument():
		records, err = v.layout.Document(ctx, &remainder{v.content, &to})
		over = true
	default:
		records, over, err = v.piece(ctx, &to)
	}
	if err != nil {
		return nil, true, err
	}
	headerEnd := int64(v.layout.Start)
	v.entry.done, v.entry.written = over && max(to.offset, headerEnd) >= v.content.size, false
	v.entry.setAside = false
	v.entry.unread = !v.entry.done
	if to.offset <= headerEnd {
		to = mark{} // a header alone would fit every table of its kind
	}
	v.registry.move(v.entry, to)
	v.keepHeading()
	return records, over, nil
}

// piece reads the next rows, and moves a mark past them.
func (v *visit) piece(ctx context.Context, m *mark) (records *decode.Batch, last bool, err error) {
	for more := pieceSize; !m.split && more <= decode.MaxValue && int(m.open)+more <= maxOpen; more *= 2 {
		w, err := v.window(*m, more)
		if err != nil {
			return nil, false, err
		}
		if more == decode.MaxValue && !w.last {
			w.Takes, w.Full = format.Extensible, true
		}
		cut, err := v.layout.Rows(ctx, w.Piece)
		if err != nil {
			return nil, false, fmt.Errorf("after line %d: %w", m.lines, err)
		}
		if cut.TooLarge {
			cut.Closed, w.last = cut.Used, false // the next piece starts at that row
		}
		if cut.Closed > 0 || w.last {
			v.warn(cut, m.lines)
			used := max(cut.Used, w.Given)
			*m = w.pass(*m, used)
			m.open, m.lines = int64(used-cut.Closed), m.lines+int64(cut.Lines)
			return cut.Records, w.last, nil
		}
		cut.Records.Close()
		if cut.TooLarge {
			break
		}
	}
	return v.part(ctx, m)
}

// part reads the next piece of a line that is too large for one record, and moves a mark past it.
func (v *visit) part(ctx context.Context, m *mark) (records *decode.Batch, last bool, err error) {
	if !m.split {
		v.Log.Warn(fmt.Sprintf(`%s, line %d: the event is over the limit of %d MiB, so the line is delivered in parts, as {"log": part, "offset": N}`,
			v.file.path, m.lines+1, decode.MaxValue>>20))
	}
	m.open = 0
	w, err := v.window(*m, pieceSize)
	if err != nil {
		return nil, false, err
	}
	cut, ends, err := v.layout.Part(ctx, w.Piece)
	if err != nil {
		return nil, false, fmt.Errorf("in line %d: %w", m.lines+1, err)
	}
	*m = w.pass(*m, cut.Used)
	m.split, m.lines = !ends, m.lines+int64(cut.Lines)
	return cut.Records, w.last && m.split, nil
}

// A window is a piece of a content, with what a mark in it is made from.
type window struct {
	decode.Piece
	head []byte // of the content
	led  []byte // the piece, with the bytes before it
	last bool
}

// window returns the open bytes of a mark, and so many more.
func (v *visit) window(m mark, more int) (window, error) {
	start, given := m.offset-m.open, int(m.open)
	lead := int(min(start, span))
	length := int(min(int64(given+more), v.content.size-start))
	text, err := v.content.window(start-int64(lead), lead+length)
	if err != nil {
		return window{}, err
	}
	// The file may have been truncated and filled again while the last piece waited for the sink.
	if len(text) < lead+length || tailOf(text[:lead+given]) != m.tail {
		return window{}, errChanged
	}
	w := window{decode.Piece{Text: text[lead:], Offset: start, Given: given}, v.content.head, text, start+int64(length) == v.content.size}
	if w.last {
		w.Takes = v.takes()
	}
	return w, nil
}

// pass returns the window's mark, moved to an offset in the piece.
func (w window) pass(m mark, used int) mark {
	return m.past(w.head, w.led[:len(w.led)-len(w.Text)+used], used-w.Given)
}

// takes says which rows at the end of the file have waited long enough.
func (v *visit) takes() format.Closure {
	now, _ := v.content.stat() // after an error it differs, and the rows wait
	switch quiet := v.file.quiet(); {
	case v.content.isPacked():
		return format.Unfinished
	case now != v.file.stat || quiet < briefPause:
		return format.Closed
	case quiet < longPause:
		return format.Extensible
	}
	return format.Unfinished
}

func (v *visit) warn(cut decode.Cut, linesAbove int64) {
	if cut.Fault != nil && !v.file.warned {
		v.file.warned = true
		v.Log.Warn(fmt.Sprintf(`%s, line %d: %v, and only the file's first fault is reported`,
			v.file.path, linesAbove+int64(cut.FaultLine)+1, cut.Fault))
	}
}

// A remainder reads a content from a mark on, and moves the mark along.
type remainder struct {
	content *content
	mark    *mark
}

func (r *remainder) Read(p []byte) (int, error) {
	m, lead := r.mark, int(min(r.mark.offset, span))
	if m.offset >= r.content.size {
		return 0, io.EOF
	}
	text, err := r.content.window(m.offset-int64(lead), lead+min(len(p), pieceSize))
	if err != nil || len(text) <= lead {
		return 0, cmp.Or(err, errChanged)
	}
	n := copy(p, text[lead:])
	*m = m.past(r.content.head, text, n)
	m.open, m.lines = 0, m.lines+int64(bytes.Count(p[:n], []byte("\n")))
	return n, nil
}

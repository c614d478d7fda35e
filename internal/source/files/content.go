package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"http_loader/internal/decode"
	"http_loader/internal/decode/format"
)

// pieceSize is how much of a file is read at a time.
const pieceSize = 1 << 20

// errChanged means that a file is no longer what the poll found. The next poll will see what it is.
var errChanged = errors.New("it changed while it was read")

// A content is the text of an open file, up to the size that the poll found.
type content struct {
	file   *os.File
	found  stat
	reader *decode.Reader
	raw    *io.SectionReader
	// stream is nil when the content is raw's own bytes, which can be read at any offset.
	stream *decode.Stream
	head   []byte
	size   int64 // of a stream, known only after verify

	buffer   []byte
	bufferAt int64 // where in the stream it starts
}

func (f *Follower) openContent(path string, found stat) (*content, error) {
	file, err := f.handles.open(path, found.id)
	if errors.Is(err, os.ErrNotExist) {
		return nil, errChanged
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	c := &content{file: file, found: found, reader: f.Reader}
	if err := c.start(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *content) start() error {
	if now, err := c.stat(); err != nil || now.id != c.found.id {
		return errChanged
	}
	data, _ := c.file.Seek(0, unix.SEEK_DATA) // where that fails, a hole is read through
	c.raw = section(c.file, data, c.found.size)
	if err := c.rewind(); err != nil {
		return err
	}
	if !c.stream.Packed && !c.stream.Recoded {
		c.raw = section(c.file, data+c.stream.Hole, c.found.size)
		c.stream, c.size = nil, c.raw.Size()
	}
	head, err := c.window(0, format.HeadLength)
	c.head = bytes.Clone(head)
	return err
}

func section(file *os.File, from, to int64) *io.SectionReader {
	return io.NewSectionReader(file, from, max(0, to-from))
}

func (c *content) stat() (stat, error) {
	var info unix.Stat_t
	err := unix.Fstat(int(c.file.Fd()), &info)
	return statOf(&info), err
}

func (c *content) close() { _ = c.file.Close() } // it was only read

func (c *content) rewind() (err error) {
	c.stream, err = c.reader.Open(io.NewSectionReader(c.raw, 0, c.raw.Size()))
	c.buffer, c.bufferAt = c.buffer[:0], 0
	return err
}

func (c *content) isPacked() bool { return c.stream != nil && c.stream.Packed }

// window returns up to length bytes from an offset, and fewer only at the end. They are good until the
// next call. Going back in a stream reads it again.
func (c *content) window(offset int64, length int) ([]byte, error) {
	if c.stream != nil {
		return c.slide(offset, length)
	}
	length = int(max(0, min(int64(length), c.size-offset)))
	c.buffer = slices.Grow(c.buffer[:0], length)[:length]
	if n, err := c.raw.ReadAt(c.buffer, offset); n < length && errors.Is(err, io.EOF) {
		return nil, errChanged
	} else if n < length {
		return nil, err
	}
	return c.buffer, nil
}

func (c *content) slide(offset int64, length int) ([]byte, error) {
	if offset < c.bufferAt {
		if err := c.rewind(); err != nil {
			return nil, err
		}
	}
	behind := offset - c.bufferAt
	held := min(behind, int64(len(c.buffer)))
	kept := bytes.NewBuffer(append(c.buffer[:0], c.buffer[held:]...))
	_, err := c.stream.Discard(int(behind - held))
	if err == nil {
		_, err = io.CopyN(kept, c.stream, int64(max(0, length-kept.Len())))
	}
	c.buffer, c.bufferAt = kept.Bytes(), offset
	if now, _ := c.stat(); c.stream.Packed && now.modified != c.found.modified {
		return nil, errChanged
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("it is damaged or cut off, %d bytes into its content: %w", offset+int64(len(c.buffer)), err)
	}
	return c.buffer[:min(length, len(c.buffer))], nil
}

// secondLine returns the first bytes after a first line that ends an object, or nil.
func (c *content) secondLine(ctx context.Context) ([]byte, error) {
	const overlap = int64(len("}\r"))
	for at := int64(0); at < c.reader.MaxSize && ctx.Err() == nil; at += pieceSize - overlap {
		text, err := c.window(at, pieceSize)
		end := bytes.IndexByte(text, '\n')
		if end >= 0 && bytes.HasSuffix(format.TrimLineEnd(text[:end]), []byte("}")) {
			return c.window(at+int64(end)+1, span)
		}
		if end >= 0 || len(text) < pieceSize {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// dropPadding ends a plain content before the NULs at its end, which a writer may yet replace with lines.
func (c *content) dropPadding() error {
	for length := int64(span); c.stream == nil && c.size > 0; length = pieceSize {
		start := max(0, c.size-length)
		text, err := c.window(start, int(c.size-start))
		if err != nil {
			return err
		}
		if c.size = start + int64(len(bytes.TrimRight(text, "\x00"))); c.size > start {
			break
		}
	}
	return nil
}

// seemsToMatch compares a mark with the start of the content and the bytes before it.
func (c *content) seemsToMatch(m mark) bool {
	length := min(m.offset, span)
	if headOf(c.head, m.offset) != m.head {
		return false
	}
	if m.offset <= int64(len(c.head)) {
		return tailOf(c.head[:m.offset]) == m.tail
	}
	text, err := c.window(m.offset-length, int(length))
	return err == nil && int64(len(text)) == length && tailOf(text) == m.tail
}

// verify returns those of the candidates beyond a mark that fit the content. It reads a stream to its end,
// so that no event comes from one that is damaged or still being written.
func (c *content) verify(ctx context.Context, from mark, candidates []candidate) (fitting []candidate, err error) {
	at, total := from.offset, from.sum
	// reach reports whether the content goes as far as an offset.
	reach := func(offset int64) bool {
		for at < offset && err == nil && (c.stream != nil || offset <= c.size) {
			var text []byte
			text, err = c.window(at, int(min(offset-at, pieceSize)))
			if len(text) == 0 {
				break
			}
			at, total, err = at+int64(len(text)), total.add(text), ctx.Err()
		}
		return at == offset
	}
	for _, candidate := range candidates {
		if reach(candidate.offset) && total == candidate.sum {
			fitting, from = append(fitting, candidate), candidate.mark
		}
	}
	if c.stream == nil {
		return fitting, err
	}
	most := int64(math.MaxInt64 - 1)
	if c.stream.Packed {
		most = from.offset + c.reader.MaxSize
	}
	reach(most + 1)
	if at > most {
		return nil, fmt.Errorf("what is new in it unpacks to more than max_response_size (%d bytes)", c.reader.MaxSize)
	}
	c.size = at
	return fitting, err
}

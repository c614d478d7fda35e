//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A shelf holds numbered pieces of text, events or packed pages, in a memory file that is never
// mapped. That keeps this process small, as peakMB needs, and lets the kernel send them with
// sendfile, which leaves the cores to the contender.
type shelf struct {
	file    *os.File
	offsets []int64 // where each piece starts, and then where the last ends
}

func newShelf(pieces int, write func(w io.Writer, n int) error) (*shelf, error) {
	fd, err := unix.MemfdCreate("feed", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	s := &shelf{file: os.NewFile(uintptr(fd), "feed"), offsets: make([]int64, 1, pieces+1)}
	buffer := bufio.NewWriterSize(s.file, 64<<10)
	out := &countingWriter{Writer: buffer}
	for n := range pieces {
		if err := write(out, n); err != nil {
			return nil, err
		}
		s.offsets = append(s.offsets, out.written)
	}
	return s, buffer.Flush()
}

type countingWriter struct {
	io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += int64(n)
	return n, err
}

// A body is a stretch of a shelf between two texts.
type body struct {
	head, tail string
	shelf      *shelf
	from, to   int64
}

func (b body) size() int64 { return int64(len(b.head)+len(b.tail)) + b.to - b.from }

// copiedWhole is the size up to which copying a body is cheaper than setting up sendfile.
const copiedWhole = 64 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copiedWhole]byte) }}

// writeTo calls beforeLast, if there is one, when only one write is left.
func (b body) writeTo(w io.Writer, beforeLast func()) error {
	var last []byte
	if b.size() <= copiedWhole {
		buffer := copyBuffers.Get().(*[copiedWhole]byte)
		defer copyBuffers.Put(buffer)
		last = buffer[:int64(copy(buffer[:], b.head))+b.to-b.from]
		if _, err := b.shelf.file.ReadAt(last[len(b.head):], b.from); err != nil {
			return err
		}
	} else if err := b.sendStart(w); err != nil {
		return err
	}
	if beforeLast != nil {
		beforeLast()
	}
	_, err := w.Write(append(last, b.tail...))
	return err
}

// sendStart writes all but the tail.
func (b body) sendStart(w io.Writer) error {
	// Opened anew, the file has an offset of its own, so requests can overlap.
	file, err := os.Open(fmt.Sprintf("/proc/self/fd/%d", b.shelf.file.Fd()))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(b.from, io.SeekStart); err != nil {
		return err
	}
	if _, err := io.WriteString(w, b.head); err != nil {
		return err
	}
	_, err = io.CopyN(w, file, b.to-b.from)
	return err
}

// A library keeps shelves for the rows that share them. The collector closes their files.
type library struct {
	mu      sync.Mutex
	shelves map[shelfKey]*shelf
}

type shelfKey struct {
	layout           *layout
	packing          *packing
	events, pageSize int
}

// shelf returns one with at least that many pieces. A feed may use the start of a longer one.
func (l *library) shelf(t *trial, key shelfKey, pieces int, write func(w io.Writer, n int) error) *shelf {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.shelves[key]; s != nil && len(s.offsets) > pieces {
		return s
	}
	s, err := newShelf(pieces, write)
	t.must(err)
	if l.shelves == nil {
		l.shelves = map[shelfKey]*shelf{}
	}
	l.shelves[key] = s
	return s
}

package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// inMemory is how much of a body, and of its records, is held in memory. The rest goes to a file.
const inMemory = 8 << 20

// ErrTooLarge means that a body is over max_response_size.
var ErrTooLarge = errors.New("the body is larger than max_response_size")

// A pool reuses buffers of one purpose, and so of about one size.
type pool struct{ buffers sync.Pool }

func (p *pool) get() []byte {
	if buffer, ok := p.buffers.Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return nil
}

func (p *pool) put(buffer []byte) {
	if cap(buffer) > 0 && cap(buffer) <= 2*inMemory {
		p.buffers.Put(&buffer)
	}
}

var bodyBuffers, partBuffers pool

// privateFile returns a file that has no name, and so is gone however the process ends.
func privateFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".spool-")
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, spoolError(errors.Join(err, file.Close()))
	}
	return file, nil
}

func spoolError(err error) error {
	return fmt.Errorf("cannot spool a large body: %w", err)
}

// A spool is a whole body: in a buffer, or in a file that is mapped into memory.
type spool struct {
	data   []byte
	mapped bool
}

// fill reads r to its end, which must come within limit bytes.
func fill(r io.Reader, limit int64, dir string) (*spool, error) {
	r = io.LimitReader(r, limit+1)
	buffer := bodyBuffers.get()
	var err error
	for err == nil && len(buffer) < inMemory {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, max(len(buffer), 16<<10))
		}
		var n int
		n, err = r.Read(buffer[len(buffer):min(cap(buffer), inMemory)])
		buffer = buffer[:len(buffer)+n]
	}
	if err == io.EOF && int64(len(buffer)) <= limit { //nolint:errorlint // a wrapped EOF is a cut-off body
		return &spool{data: buffer}, nil
	}
	defer bodyBuffers.put(buffer)
	switch {
	case int64(len(buffer)) > limit:
		return nil, tooLarge(limit)
	case err != nil:
		return nil, cutOff(int64(len(buffer)), err)
	}
	return spill(buffer, r, limit, dir)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w (%d bytes)", ErrTooLarge, limit)
}

// A ReadError is a body that did not arrive whole.
type ReadError struct {
	after int64
	err   error
}

func cutOff(after int64, err error) error { return &ReadError{after, err} }

func (e *ReadError) Error() string {
	return fmt.Sprintf("the body is cut off after %d bytes: %v", e.after, e.err)
}

func (e *ReadError) Unwrap() error { return e.err }

// spill writes what buffer holds, and the rest of r, to a file.
func spill(buffer []byte, r io.Reader, limit int64, dir string) (*spool, error) {
	file, err := privateFile(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close() // the mapping outlives it
	var size int64
	for n := len(buffer); ; n, err = r.Read(buffer[:stride]) {
		if size += int64(n); size > limit {
			return nil, tooLarge(limit)
		}
		if _, err := file.Write(buffer[:n]); err != nil {
			return nil, spoolError(err)
		}
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off body
			break
		}
		if err != nil {
			return nil, cutOff(size, err)
		}
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, spoolError(err)
	}
	return &spool{data: data, mapped: true}, nil
}

// release takes what has been read of a mapped body out of our resident memory.
func (s *spool) release(before int) {
	if s.mapped {
		_ = unix.Madvise(s.data[:min(before, len(s.data))], unix.MADV_DONTNEED) // only advice
	}
}

func (s *spool) close() {
	if s.mapped {
		_ = unix.Munmap(s.data) // fails only for a range that is not mapped
	} else {
		bodyBuffers.put(s.data)
	}
}

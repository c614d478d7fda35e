// Package output is where the command's records go: a file or a pipe, shared by all its sources.
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"http_loader/internal/poll"
)

// grace is how long a shutdown waits for a reader that is slow to take the last page.
const grace = 3 * time.Second

// An Output is one open file or pipe.
type Output struct {
	file *os.File
	mode fs.FileMode
	turn chan struct{} // held for a write, so that lines stay whole

	mu      sync.Mutex
	written int64
	synced  int64
}

// Open opens a file for appending, or with no path standard output.
func Open(path string) (*Output, error) {
	file := os.Stdout
	if path != "" {
		var err error
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			return nil, err
		}
	}
	return New(file)
}

// New returns the Output for an open file, which it then owns.
func New(file *os.File) (*Output, error) {
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		err = endLine(file, info.Size())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Output{file: file, mode: info.Mode(), turn: make(chan struct{}, 1)}, nil
}

// endLine keeps a line that a crash left unfinished from spoiling our first record.
func endLine(file *os.File, size int64) error {
	last := []byte{'\n'}
	if reader, err := os.Open(fmt.Sprintf("/dev/fd/%d", file.Fd())); err == nil {
		_, _ = reader.ReadAt(last, size-1) // a file that we may only write is taken as it is
		_ = reader.Close()
	}
	if last[0] == '\n' {
		return nil
	}
	_, err := file.WriteString("\n")
	return err
}

// Close closes the file.
func (o *Output) Close() error { return o.file.Close() }

func (o *Output) isPipe() bool { return o.mode&fs.ModeNamedPipe != 0 }

// write appends whole lines, and returns the count of all bytes written up to their end.
func (o *Output) write(ctx context.Context, data []byte) (end int64, err error) {
	patient, cancel := withGrace(ctx)
	defer cancel()
	select {
	case o.turn <- struct{}{}:
	case <-patient.Done():
		return 0, context.Cause(ctx)
	}
	if o.mode.IsRegular() {
		return o.writeInTurn(data)
	}
	// A write to a pipe cannot be interrupted, so it may outlive this call and needs its own data.
	type result struct {
		end int64
		err error
	}
	done := make(chan result, 1)
	go func(data []byte) {
		end, err := o.writeInTurn(data)
		done <- result{end, err}
	}(append([]byte(nil), data...))
	select {
	case r := <-done:
		return r.end, r.err
	case <-patient.Done():
		return 0, context.Cause(ctx)
	}
}

// withGrace returns a context that is done a while after ctx is.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return patient, func() {
		stop()
		cancel()
	}
}

func (o *Output) writeInTurn(data []byte) (end int64, err error) {
	defer func() { <-o.turn }()
	n, err := o.file.Write(data)
	if err != nil && o.mode.IsRegular() {
		return 0, o.takeBack(n, err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written += int64(n)
	return o.written, err
}

// takeBack removes the part of a write that fitted on a full disk. The source goes back for all of it.
func (o *Output) takeBack(n int, cause error) error {
	size, err := o.file.Seek(-int64(n), io.SeekEnd)
	if err == nil {
		err = o.file.Truncate(size)
	}
	if err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w: %w", poll.ErrLost, cause)
}

// left returns how many bytes have left: those of a file that are on disk, and those of a pipe that its
// reader has taken. The count is good even with an error.
func (o *Output) left() (int64, error) {
	o.mu.Lock()
	written, synced := o.written, o.synced
	o.mu.Unlock()
	switch {
	case o.isPipe():
		return o.read(written)
	case o.mode.IsRegular() && synced < written:
		if err := o.file.Sync(); err != nil {
			return synced, err
		}
		o.mu.Lock()
		o.synced = max(o.synced, written)
		o.mu.Unlock()
	}
	return written, nil
}

// read returns at most how many bytes a pipe's reader has taken, given how many were written before.
func (o *Output) read(written int64) (int64, error) {
	fd := int(o.file.Fd())
	state := []unix.PollFd{{Fd: int32(fd)}}
	_, _ = unix.Poll(state, 0) // if it is interrupted, the next look tells
	unread, err := unix.IoctlGetInt(fd, unix.TIOCINQ)
	if err != nil {
		return 0, err
	}
	if unread > 0 && state[0].Revents&unix.POLLERR != 0 {
		err = fmt.Errorf("the reader of the output has gone: %w", syscall.EPIPE)
	}
	return written - int64(unread), err
}

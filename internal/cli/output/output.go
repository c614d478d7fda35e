// Package output is where the command's records go: a file or a pipe, shared by all its sources.
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"http_loader/internal/engine/async"
	"http_loader/internal/engine/delivery"
)

// grace is how long a shutdown waits for a reader that is slow to take the last page.
const grace = 3 * time.Second

// An Output is one open file or pipe.
type Output struct {
	mode     fs.FileMode
	turn     chan struct{} // held for a write, so that lines stay whole
	follower *follower     // nil unless it is a regular file that was opened by name

	syncing sync.Mutex // held for a sync, as of two at once only one would be told of a failure
	file    *os.File   // changed only with both the turn and syncing held

	mu      sync.Mutex
	written int64
	synced  int64
	broken  error // the first failure to sync
}

// Open opens a file for appending, or with no path standard output. When the file is rotated, the Output
// follows its name, and says so in log. It also rotates the file itself, as policy says.
func Open(path string, policy Policy, log *slog.Logger) (*Output, error) {
	if path == "" {
		return New(os.Stdout)
	}
	if err := policy.check(path); err != nil {
		return nil, err
	}
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	o, err := New(file)
	if err == nil && o.mode.IsRegular() {
		o.follow(path, policy, log)
	}
	return o, err
}

// openFile also syncs the directory, as a synced file is lost all the same if its name is.
func openFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every file system can
	}
	return file, nil
}

// New returns the Output for an open file, which it then owns.
func New(file *os.File) (*Output, error) {
	info, err := file.Stat()
	if err == nil {
		err = endLine(file, info)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Output{file: file, mode: info.Mode(), turn: make(chan struct{}, 1)}, nil
}

// endLine keeps a line that a crash left unfinished from spoiling our first record.
func endLine(file *os.File, info fs.FileInfo) error {
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	last := []byte{'\n'}
	if reader, err := os.Open(fmt.Sprintf("/dev/fd/%d", file.Fd())); err == nil {
		_, _ = reader.ReadAt(last, info.Size()-1) // a file that we may only write is taken as it is
		_ = reader.Close()
	}
	if last[0] == '\n' {
		return nil
	}
	_, err := file.WriteString("\n")
	return err
}

// Close closes the file.
func (o *Output) Close() error {
	if o.follower != nil {
		o.follower.stop()
	}
	return o.file.Close()
}

func (o *Output) isPipe() bool { return o.mode&fs.ModeNamedPipe != 0 }

// write appends whole lines, and returns the count of all bytes written up to their end.
func (o *Output) write(ctx context.Context, data []byte) (end int64, err error) {
	patient, cancel := async.WithGrace(ctx, grace)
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

func (o *Output) writeInTurn(data []byte) (end int64, err error) {
	defer func() { <-o.turn }()
	if err := o.syncError(); err != nil {
		return 0, err
	}
	write := o.append
	if o.follower != nil {
		write = o.follower.write
	}
	n, err := write(data)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written += int64(n)
	return o.written, err
}

// append returns how many bytes stay written, which for a regular file is all or none.
func (o *Output) append(data []byte) (int, error) {
	n, err := o.file.Write(data)
	if err != nil && o.mode.IsRegular() {
		return 0, o.takeBack(n, err)
	}
	return n, err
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
	return fmt.Errorf("%w: %w", delivery.ErrLost, cause)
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
		if err := o.sync(); err != nil {
			return synced, err
		}
	}
	return written, nil
}

// sync puts what is written on the disk. A failure is final: the kernel reports it once, and does not try
// those pages again, so a later success would say nothing of them.
func (o *Output) sync() error {
	o.syncing.Lock()
	defer o.syncing.Unlock()
	o.mu.Lock()
	written, err := o.written, o.broken
	o.mu.Unlock()
	if err == nil {
		err = o.file.Sync()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.broken = err
	if err == nil {
		o.synced = written
	}
	return err
}

func (o *Output) syncError() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.broken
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

package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"syscall"
	"time"

	"http_loader/internal/engine/delivery"
)

// lookEvery is how soon a rotation is noticed when nothing is being written.
const lookEvery = 250 * time.Millisecond

// A follower keeps an Output writing to whichever file has its name. Only the holder of the Output's write turn calls its methods.
type follower struct {
	output *Output
	path   string
	policy Policy
	log    *slog.Logger
	recent history
	stop   func()
	warned bool // that the name cannot be opened
	stuck  bool // the file cannot be moved aside, and the log has said so
}

func (o *Output) follow(path string, policy Policy, log *slog.Logger) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	o.follower = &follower{output: o, path: path, policy: policy, log: log, stop: func() {
		cancel()
		<-done
		o.follower.recent.forget()
	}}
	go func() {
		defer close(done)
		for tick := time.Tick(lookEvery); ctx.Err() == nil; {
			select {
			case <-tick:
			case <-ctx.Done():
			}
			o.Reopen()
		}
	}()
}

// Reopen turns at once to the file that now has the output's name, if that is another.
func (o *Output) Reopen() {
	if o.follower != nil {
		o.turn <- struct{}{}
		_ = o.follower.look(0) // the next write meets the fault again, and reports it
		<-o.turn
	}
}

func (f *follower) write(data []byte) (int, error) {
	if err := f.look(len(data)); err != nil {
		return 0, err
	}
	file := f.output.file
	if n, err := f.output.append(data); err != nil {
		return n, err
	}
	// A rotation may have come between the look and the write.
	end, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	if info, err := file.Stat(); err == nil && deleted(info) {
		return f.write(data)
	}
	start := end - int64(len(data))
	if start < f.recent.end() {
		missing := f.missing()
		f.recent.add(start, data)
		f.restore(missing)
	} else {
		f.recent.add(start, data)
	}
	return len(data), nil
}

func deleted(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 0
}

// look deals with a rotation since the last write, and makes one that is due before the next, of that many
// bytes. It fails if nobody could read those.
func (f *follower) look(next int) error {
	f.recent.trim()
	open, err := f.output.file.Stat()
	if err != nil {
		return err
	}
	news := " has been moved or removed, so records go to a new file of that name"
	if named, err := os.Stat(f.path); err == nil && os.SameFile(open, named) && !deleted(open) {
		if open.Size() < f.recent.end() {
			f.restore(f.missing())
			return nil
		}
		name, moved := f.rotate(open, next)
		if !moved {
			return nil
		}
		news = " has been rotated to " + name
	}
	if err := f.output.sync(); err != nil {
		return err
	}
	switch err := f.reopen(); {
	case err == nil:
		f.warned = false
		f.log.Info(f.path + news)
	case deleted(open):
		return fmt.Errorf("%w: the output has been removed, and cannot be made again: %w", delivery.ErrLost, err)
	case !f.warned:
		f.warned = true
		f.log.Warn("records still go to the file that was moved away: " + err.Error())
	}
	return nil
}

func (f *follower) rotate(open fs.FileInfo, next int) (name string, moved bool) {
	if !f.policy.due(open, next) {
		return "", false
	}
	name, err := f.policy.moveAside(f.path, open.ModTime())
	if err != nil && !f.stuck {
		f.log.Warn("records still go to " + f.path + ", as it cannot be rotated: " + err.Error())
	}
	f.stuck = err != nil
	return name, err == nil
}

// reopen leaves a file that has been synced.
func (f *follower) reopen() error {
	o := f.output
	file, err := openFile(f.path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New(f.path + " is no longer a regular file")
	default:
		err = endLine(file, info)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	o.syncing.Lock()
	o.file, file = file, o.file
	o.syncing.Unlock()
	f.recent.forget()
	_ = file.Close() // it has been synced
	return nil
}

// missing returns the lines that a truncation may have destroyed: logrotate's copytruncate keeps nothing
// of what is written between the end of its copy and its truncation. It then forgets the history.
func (f *follower) missing() []byte {
	defer f.recent.forget()
	copied, found := f.recent.findCopy(f.path)
	lines := f.recent.from(copied)
	switch {
	case len(lines) == 0:
	case !found:
		f.log.Warn(f.path + " has been truncated, and no copy beside it has its last records, so they are written again")
	default:
		f.log.Info(f.path + " has been copied and truncated, so the records that came between the two are written again")
	}
	return lines
}

func (f *follower) restore(lines []byte) {
	if len(lines) == 0 {
		return
	}
	_, err := f.write(lines)
	if err == nil {
		err = f.output.sync()
	}
	if err != nil {
		f.log.Error("the records that were written just before " + f.path + " was truncated may be lost: " + err.Error())
	}
}

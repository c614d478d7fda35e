package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// reserve is the room that a recording leaves on its disk, which the state and Fluent Bit's chunks may share.
const reserve = 64 << 20

// A writer writes a recording. It keeps no file open, so the recording may be moved or deleted at any time.
// Bodies may be written side by side, and entries are added one at a time.
type writer struct {
	path   string
	missed int
}

func isDiskFault(err error) bool {
	_, is := errors.AsType[*fs.PathError](err)
	return is
}

// prepare makes the directory, and fails if its disk is nearly full.
func (w *writer) prepare() error {
	if err := os.MkdirAll(w.path, 0o700); err != nil {
		return err
	}
	var disk syscall.Statfs_t
	if syscall.Statfs(w.path, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < reserve {
		return &fs.PathError{Op: "write", Path: w.path, Err: fmt.Errorf("less than %d MiB are free there", reserve>>20)}
	}
	return nil
}

// body has a new file filled, and returns its name. It leaves no part of one behind.
func (w *writer) body(at time.Time, fill func(io.Writer) error) (name string, err error) {
	if err := w.prepare(); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(w.path, at.UTC().Format("20060102T150405.000")+"-*.body")
	if err != nil {
		return "", err
	}
	name = filepath.Base(file.Name())
	if err := errors.Join(fill(file), file.Close()); err != nil {
		w.discard(name)
		return "", err
	}
	return name, nil
}

func (w *writer) discard(body string) {
	if body != "" {
		_ = os.Remove(filepath.Join(w.path, body)) // a replay passes over a body that no entry names
	}
}

// add appends an entry, unless its body met a fault. It returns a warning for the first of a run of faults.
func (w *writer) add(e entry, fault error) error {
	e.Missed = w.missed
	if fault == nil {
		fault = w.append(e)
	}
	if fault == nil {
		w.missed = 0
		return nil
	}
	w.discard(e.Body)
	w.missed++
	if w.missed > 1 {
		return nil
	}
	return fmt.Errorf("polling goes on, but exchanges are missing from the recording: %w", fault)
}

func (w *writer) append(e entry) (err error) {
	if err := w.prepare(); err != nil {
		return err
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		return err
	}
	index, err := os.OpenFile(filepath.Join(w.path, indexName), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, index.Close()) }()
	// A line that a crash or a full disk cut off must not spoil this one.
	last := []byte{'\n'}
	if size, _ := index.Seek(0, io.SeekEnd); size > 0 {
		_, _ = index.ReadAt(last, size-1)
	}
	text := line.Bytes()
	if last[0] != '\n' {
		text = append([]byte{'\n'}, text...)
	}
	_, err = index.Write(text)
	return err
}

package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// lockWait lets a process that is just exiting release the file.
const lockWait = time.Second

func (f *File) open() error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0:
		err = create(f.path)
	case err == nil:
		err = inspect(f.path, info.Size())
	}
	if err != nil {
		return err
	}
	if f.db, err = openBolt(f.path, bolt.Options{}); err != nil {
		return err
	}
	if info != nil && info.Mode().Perm()&0o077 != 0 {
		_ = os.Chmod(f.path, 0o600) // refused on a volume that shares files by group
	}
	return nil
}

// create makes an empty state file under another name first, so that a crash or a full disk cannot
// leave half a file behind.
func create(path string) error {
	draft := path + ".new"
	_ = os.Remove(draft) // left by a crash, if it is there at all
	defer os.Remove(draft)
	db, err := openBolt(draft, bolt.Options{})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket(stateBucket)
		if err != nil {
			return err
		}
		return put(bucket, formatKey, []byte(strconv.Itoa(format)))
	})
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// inspect reads the file without the right to write, so that one we refuse stays untouched.
func inspect(path string, size int64) error {
	db, err := openBolt(path, bolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return guard(func() error {
		return db.View(func(tx *bolt.Tx) error {
			if tx.Size() > size {
				return fmt.Errorf("%w: it is cut off at byte %d of %d", ErrCorrupt, size, tx.Size())
			}
			if err := checkFormat(tx); err != nil {
				return err
			}
			if _, err := readState(tx); !errors.Is(err, ErrNotFound) {
				return err
			}
			return nil
		})
	})
}

func checkFormat(tx *bolt.Tx) error {
	bucket := tx.Bucket(stateBucket)
	if bucket == nil {
		return fmt.Errorf("%w: it is not a state file of http_loader", ErrCorrupt)
	}
	version, err := get(bucket, formatKey)
	if err == nil && string(version) != strconv.Itoa(format) {
		return fmt.Errorf("%w: its format is %s, and this release reads %d", ErrNewer, version, format)
	}
	return err
}

func openBolt(path string, options bolt.Options) (db *bolt.DB, err error) {
	var file *os.File
	options.Timeout = lockWait
	options.OpenFile = func(name string, flag int, mode os.FileMode) (*os.File, error) {
		file, err = os.OpenFile(name, flag, mode)
		return file, err
	}
	err = guard(func() error {
		db, err = bolt.Open(path, 0o600, &options)
		return err
	})
	var errno syscall.Errno
	switch {
	case err == nil:
		db.AllocSize = 1 << 20 // the default grows a file in steps of 16 MiB
		return db, nil
	case errors.Is(err, ErrCorrupt):
		// bbolt panicked before it could let go of the file.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	case errors.Is(err, bolterrors.ErrTimeout):
		err = ErrInUse
	case !errors.As(err, &errno):
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil, err
}

// guard turns the panics and memory faults with which bbolt meets a damaged file into an error.
func guard(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%w: %v", ErrCorrupt, r)
		}
	}()
	return run()
}

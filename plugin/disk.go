package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"http_loader/storage"
)

// spareBytes is the room that a disk must have. A write that did not fit has left it none.
const spareBytes = 128 << 10

// checkDisks fails if one of the directories is on a full disk, where the file output still reports success.
func checkDisks(dirs []string) error {
	for _, dir := range dirs {
		if err := tryDisk(dir); storage.IsFull(err) {
			return fmt.Errorf("an output writes to %s: %w", dir, err)
		}
	}
	return nil
}

// tryDisk claims room in a file without a name, which also meets a quota. Where that cannot be done, it takes
// the disk's word.
func tryDisk(dir string) error {
	file, err := unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return tryDisk(filepath.Dir(dir))
	}
	if err == nil {
		err = unix.Fallocate(file, 0, 0, spareBytes)
		_ = unix.Close(file) // nothing was written
	}
	if err == nil || storage.IsFull(err) {
		return err
	}
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < spareBytes {
		return unix.ENOSPC
	}
	return nil
}

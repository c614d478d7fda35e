package files

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// maxHandles is how many files a source keeps open between polls.
const maxHandles = 128

// A handle keeps a log open, so that its last lines can be read wherever it is moved, and after it is removed.
type handle struct {
	id   fileID
	file *os.File
}

// handles are those of the logs that were read last, oldest first.
type handles []handle

// of returns nil for a file that is not kept open.
func (h handles) of(id fileID) *os.File {
	if i := slices.IndexFunc(h, func(kept handle) bool { return kept.id == id }); i >= 0 {
		return h[i].file
	}
	return nil
}

func (h *handles) keep(id fileID, file *os.File) {
	h.closeIf(func(kept fileID) bool { return kept == id })
	if len(*h) == maxHandles {
		oldest := (*h)[0].id
		h.closeIf(func(kept fileID) bool { return kept == oldest })
	}
	*h = append(*h, handle{id, file})
}

func (h *handles) closeIf(unwanted func(fileID) bool) {
	*h = slices.DeleteFunc(*h, func(kept handle) bool {
		if !unwanted(kept.id) {
			return false
		}
		_ = kept.file.Close() // it was only read
		return true
	})
}

// open opens a file by its handle where its name has gone, is another's or is forbidden. The name comes
// first, as a network file system looks for changes when a file is opened.
func (h handles) open(name string, id fileID) (*os.File, error) {
	var info unix.Stat_t
	kept := h.of(id)
	if kept == nil || unix.Stat(name, &info) == nil && statOf(&info).id == id {
		// The path may have become a pipe, on which an open would wait.
		file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
		if err == nil || kept == nil {
			return file, err
		}
	}
	fd, err := unix.FcntlInt(kept.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// stat returns the stat of a file that is kept open, and whether it has been removed.
func (h handles) stat(id fileID) (now stat, removed, ok bool) {
	var info unix.Stat_t
	kept := h.of(id)
	ok = kept != nil && unix.Fstat(int(kept.Fd()), &info) == nil
	return statOf(&info), info.Nlink == 0, ok
}

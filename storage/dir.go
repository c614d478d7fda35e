package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	volumeDir = "/data/storage"
	// scratchPrefix starts the name of a file that is removed as soon as it is open.
	scratchPrefix = ".spool-"
	// DraftPrefix starts the name of a state file that is being made.
	DraftPrefix = ".http_loader.draft-"
	// strayAge is how long such a file must have lain there to be sure that its process is gone.
	strayAge = time.Minute
)

// A Dir is the data directory. It holds state files, and scratch files whichever store is in use.
type Dir struct {
	Path string
	// Temporary is set when nothing better than the temporary directory was found.
	Temporary bool
}

// OpenDir returns the directory at path, creating it if need be. With no path it chooses one, and
// names it also with an error.
func OpenDir(path string) (Dir, error) {
	if path != "" {
		return Dir{Path: path}, prepare(path)
	}
	return chooseDir(volumeDir)
}

func chooseDir(volume string) (Dir, error) {
	if info, err := os.Stat(volume); err == nil && info.IsDir() {
		return Dir{Path: volume}, prepare(volume)
	}
	for _, path := range stateDirs() {
		// A full disk must not send us to another directory, where we would start afresh.
		if err := prepare(path); err == nil || IsFull(err) {
			return Dir{Path: path}, err
		}
	}
	dir := Dir{Path: filepath.Join(os.TempDir(), "http_loader-"+strconv.Itoa(os.Geteuid())), Temporary: true}
	return dir, dir.Prepare()
}

// Prepare creates the directory if need be, and checks that it can be used.
func (d Dir) Prepare() error {
	if err := prepare(d.Path); err != nil || !d.Temporary {
		return err
	}
	return checkPrivate(d.Path)
}

// IsFull reports whether err says that a disk or a quota is used up.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// stateDirs lists the state directory that systemd gave the service, then the user's.
func stateDirs() []string {
	var dirs []string
	service, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	for _, base := range [][2]string{{service}, {os.Getenv("XDG_STATE_HOME")}, {os.Getenv("HOME"), ".local/state"}} {
		if filepath.IsAbs(base[0]) {
			dirs = append(dirs, filepath.Join(base[0], base[1], "http_loader"))
		}
	}
	return dirs
}

func prepare(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	if err := unix.Faccessat(unix.AT_FDCWD, path, unix.W_OK|unix.X_OK, unix.AT_EACCESS); err != nil {
		return fmt.Errorf("cannot write to %s: %w", path, err)
	}
	sweep(path)
	return nil
}

// Scratch returns a file in dir that has no name, and so is gone however the process ends. It makes dir
// again if that has been removed.
func Scratch(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, scratchPrefix)
	if errors.Is(err, fs.ErrNotExist) {
		if err := prepare(dir); err != nil {
			return nil, err
		}
		file, err = os.CreateTemp(dir, scratchPrefix)
	}
	if err == nil {
		_ = os.Remove(file.Name()) // if this fails, the next start sweeps it up
	}
	return file, err
}

// sweptAt spares thousands of sources from each listing the files of all.
var sweptAt sync.Map

// sweep removes what a crash left in the instant before it would have been removed. A file that stays
// does no harm, so errors are ignored.
func sweep(path string) {
	if last, ever := sweptAt.Load(path); ever && time.Since(last.(time.Time)) < strayAge {
		return
	}
	sweptAt.Store(path, time.Now())
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		// The directory may be shared, so a name must be just as os.CreateTemp makes ours.
		if prefix := strings.TrimRight(entry.Name(), "0123456789"); prefix != scratchPrefix && prefix != DraftPrefix {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) > strayAge {
			_ = os.Remove(filepath.Join(path, entry.Name()))
		}
	}
}

// checkPrivate refuses a directory that another user may have planted under our name.
func checkPrivate(path string) error {
	var info unix.Stat_t
	if err := unix.Lstat(path, &info); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR || int(info.Uid) != os.Geteuid() || info.Mode&0o077 != 0 {
		return fmt.Errorf("%s is not a private directory of this user", path)
	}
	return nil
}

package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"
)

// A fileID is only a hint at which mark to try first: inodes are used again, and differ between machines.
type fileID struct{ device, inode int64 }

// A stat is what changes when a file does. Times are in Unix nanoseconds.
type stat struct {
	id                      fileID
	size, modified, changed int64
}

func statOf(info *unix.Stat_t) stat {
	return stat{fileID{int64(info.Dev), int64(info.Ino)}, info.Size, info.Mtim.Nano(), info.Ctim.Nano()}
}

// isReused reports whether the file that now has an inode was made after an earlier stat of that inode,
// and so is another. Not every file system knows.
func isReused(name string, earlier stat) (reused, known bool) {
	born, known := birthOf(name)
	return known && born > earlier.changed, known
}

func birthOf(name string) (born int64, known bool) {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, name, 0, unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 {
		return 0, false
	}
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec)).UnixNano(), true
}

// A tree is the file system as one poll sees it. It lists each directory once, and keeps the errors
// that a glob would pass over.
type tree struct {
	ctx      context.Context
	exclude  []string
	listings map[string]listing
	faults   map[string]error // by path
}

type listing struct {
	id      fileID
	entries []fs.DirEntry // by name
}

func newTree(ctx context.Context, exclude []string) *tree {
	return &tree{ctx: ctx, exclude: exclude, listings: map[string]listing{}, faults: map[string]error{}}
}

// Open implements fs.FS, from the root.
func (t *tree) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

// Stat implements fs.StatFS.
func (t *tree) Stat(name string) (fs.FileInfo, error) {
	name = path.Join("/", name)
	info, err := os.Stat(name)
	return info, t.note(name, errors.Unwrap(err))
}

// ReadDir implements fs.ReadDirFS.
func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) { return t.list(path.Join("/", name)), nil }

func (t *tree) note(name string, err error) error {
	if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
		t.faults[name] = err
	}
	return err
}

// list returns nothing for a directory that a link has made its own ancestor.
func (t *tree) list(dir string) []fs.DirEntry {
	if known, ok := t.listings[dir]; ok || t.ctx.Err() != nil {
		return known.entries
	}
	var info unix.Stat_t
	if t.note(dir, unix.Stat(dir, &info)) != nil || t.excludesAllIn(dir) {
		return nil
	}
	l := listing{id: statOf(&info).id}
	for above := dir; above != "/"; {
		above = path.Dir(above)
		if t.listings[above].id == l.id {
			return nil
		}
	}
	var err error
	l.entries, err = os.ReadDir(dir)
	_ = t.note(dir, errors.Unwrap(err)) // what was listed before it still counts
	t.listings[dir] = l
	return l.entries
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func (t *tree) excludesAllIn(dir string) bool {
	return slices.ContainsFunc(t.exclude, func(pattern string) bool {
		return strings.HasSuffix(pattern, "/**") && doublestar.MatchUnvalidated(pattern, dir)
	})
}

// regular returns the stat of a regular file that is not excluded.
func (t *tree) regular(name string) (_ stat, ok bool) {
	var info unix.Stat_t
	ok = !matches(t.exclude, name) && t.note(name, unix.Stat(name, &info)) == nil && info.Mode&unix.S_IFMT == unix.S_IFREG
	return statOf(&info), ok
}

// glob passes on each regular file that matches an absolute pattern.
func (t *tree) glob(pattern string, visit func(name string, s stat)) error {
	return doublestar.GlobWalk(t, strings.TrimPrefix(pattern, "/"), func(name string, _ fs.DirEntry) error {
		if s, ok := t.regular("/" + name); ok {
			visit("/"+name, s)
		}
		return t.ctx.Err()
	})
}

// startingAs returns the paths beside a file whose names start with all of its own.
func (t *tree) startingAs(name string) (paths []string) {
	dir, base := path.Dir(name), path.Base(name)
	entries := t.list(dir)
	i, _ := slices.BinarySearchFunc(entries, base, func(e fs.DirEntry, base string) int { return strings.Compare(e.Name(), base) })
	for ; i < len(entries) && strings.HasPrefix(entries[i].Name(), base); i++ {
		paths = append(paths, path.Join(dir, entries[i].Name()))
	}
	return paths
}

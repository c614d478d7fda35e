package files

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"http_loader/internal/record"
)

// mostListed is how many of the files that match are named.
const mostListed = 200

// A file is one that the last poll found, and what this process remembers of it. That is not saved, so
// a restart tries a malformed file again.
type file struct {
	path  string
	stat  stat
	stray bool
	since time.Time // when it was first found with that stat

	heldSince    time.Time // since when it has waited as a likely copy
	failingSince time.Time
	broken       bool // with that stat
	reported     bool // it cannot be read
	warned       bool // it has a malformed row
}

// quiet returns how long the file has not changed. Its own time may be from another machine's clock.
func (f *file) quiet() time.Duration {
	return max(time.Since(f.since), time.Since(time.Unix(0, f.stat.modified)))
}

// A scan finds the files of one poll.
type scan struct {
	*Follower
	tree  *tree
	found map[fileID]*file
	// inodes holds the files of each directory in which one was looked for under a new name.
	inodes map[string]map[fileID]string
}

// scan brings the ledger in line with the file system, and queues the files that have something to read.
func (f *Follower) scan(ctx context.Context) (note string, err error) {
	s := scan{f, newTree(ctx, f.Exclude), make(map[fileID]*file, len(f.files)), map[string]map[fileID]string{}}
	var listed []string
	for _, pattern := range f.Paths {
		err := s.tree.glob(pattern, func(name string, now stat) {
			if s.add(name, now, false) && len(listed) < mostListed {
				listed = append(listed, name)
			}
		})
		if err != nil {
			return "", err
		}
	}
	note = f.describe(listed, len(s.found))
	for _, e := range f.ledger.live {
		s.follow(e)
	}
	if err := ctx.Err(); err != nil {
		return "", err // the listings may be short
	}
	f.poll++
	f.files = s.found
	f.reportFaults(s.tree.faults)
	f.reconcile()
	return note, nil
}

func (f *Follower) describe(listed []string, count int) string {
	was := f.matchesNothing
	if f.matchesNothing = count == 0; count == 0 {
		note := "no file matches " + strings.Join(f.Paths, ", ")
		if !was {
			f.Log.Warn(note)
		}
		return note
	}
	if count > len(listed) {
		listed = append(listed, fmt.Sprintf("and %d more", count-len(listed)))
	}
	return fmt.Sprintf("files that match (%d): %s", count, strings.Join(listed, ", "))
}

// add reports whether a file is new to this scan. One with several names is read under the first.
func (s *scan) add(name string, now stat, stray bool) bool {
	if s.found[now.id] != nil {
		return false
	}
	found := s.files[now.id]
	if found == nil || found.path != name && found.stat.modified != now.modified { // the inode may be another file's
		found = &file{}
	}
	if found.stat != now {
		found.since, found.broken = time.Now(), false
	}
	found.path, found.stat, found.stray = name, now, stray
	s.found[now.id] = found
	return true
}

// follow finds where rotation has put an entry's lines, if that is outside the glob. Without this, what
// was written between the last poll and the rotation would be lost.
func (s *scan) follow(e *entry) {
	found := s.found[e.stat.id]
	if found != nil && found.stat == e.stat && found.path == e.path {
		return
	}
	if now, ok := s.tree.regular(e.path); found == nil && ok && now.id == e.stat.id {
		if e.stray && (now == e.stat || e.mark.offset == 0 || s.seemsToHold(e.path, now, e.mark)) {
			s.add(e.path, now, true)
		}
		if !e.stray || now == e.stat {
			return // the glob itself has changed, or nothing has
		}
	}
	for _, name := range s.tree.startingAs(e.path) {
		if suffix := name[len(e.path):]; suffix != "" && record.Rotation.FindString(suffix) == suffix {
			if now, ok := s.tree.regular(name); ok && now.modified >= e.stat.modified {
				s.add(name, now, true)
			}
		}
	}
	if s.found[e.stat.id] == nil && e.mark.offset > 0 {
		name := s.inodesIn(path.Dir(e.path))[e.stat.id]
		if now, ok := s.tree.regular(name); ok && s.seemsToHold(name, now, e.mark) {
			s.add(name, now, true)
		}
	}
}

func (s *scan) inodesIn(dir string) map[fileID]string {
	if s.inodes[dir] == nil {
		s.inodes[dir] = map[fileID]string{}
		for _, entry := range s.tree.list(dir) {
			if name := path.Join(dir, entry.Name()); entry.Type().IsRegular() {
				if now, ok := s.tree.regular(name); ok {
					s.inodes[dir][now.id] = name
				}
			}
		}
	}
	return s.inodes[dir]
}

// seemsToHold reports whether a file still has what was read of it.
func (f *Follower) seemsToHold(name string, now stat, m mark) bool {
	c, err := openContent(name, now, f.Reader)
	if err != nil {
		return false
	}
	defer c.close()
	return c.seemsToFit(m)
}

func (f *Follower) reportFaults(faults map[string]error) {
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		if f.faults[name] == nil {
			f.Lost(fmt.Sprintf("cannot look for files in %s: %v", name, faults[name]))
		}
	}
	f.faults, f.failures = faults, len(faults)
}

// reconcile gives every file an entry, and orphans the others. The queue has the oldest file first, so
// a rotated log comes before its successor, and a copy before the file that has grown since.
func (f *Follower) reconcile() {
	for id, e := range f.ledger.live {
		if f.files[id] == nil {
			f.ledger.orphan(e, f.poll)
		}
	}
	for id, found := range f.files {
		e := f.ledger.live[id]
		switch {
		case e == nil:
			e = &entry{path: found.path, stat: found.stat, stray: found.stray}
			f.ledger.add(e)
		case e.stat != found.stat || e.path != found.path || e.stray != found.stray:
			if e.stat != found.stat {
				e.done, e.checked = false, false
			}
			e.path, e.stat, e.stray = found.path, found.stat, found.stray
			f.ledger.save(e)
		}
		if !e.done && !found.broken {
			f.queue = append(f.queue, found)
		}
	}
	slices.SortFunc(f.queue, func(a, b *file) int {
		if a.stat.modified != b.stat.modified {
			return cmp.Compare(a.stat.modified, b.stat.modified)
		}
		// Within one tick of the clock, a name that rotation has added to is the older.
		return strings.Compare(a.path+"\xff", b.path+"\xff")
	})
}

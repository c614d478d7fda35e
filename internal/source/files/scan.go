package files

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// maxListed is how many of the files that match are named.
	maxListed = 200
	// stillAfter is how long a file must be unchanged for its removal to be taken as clearing it away.
	stillAfter = time.Hour
)

// A file is one that the last poll found, and what this process remembers of it. That is not saved.
type file struct {
	path    string
	stat    stat
	rotated bool
	since   time.Time // when it was first found with that stat
	watched bool      // it was seen to be written to then

	heldSince    time.Time // since when it has waited as a likely copy
	failingSince time.Time
	failedAfter  int  // reads of its device
	broken       bool // with that stat, and it could not be put in the dead-letter queue
	reported     bool // it cannot be read
	warned       bool // it has a malformed row
}

// quiet returns how long the file has not changed. Its own time may be from a clock that differs from ours,
// so that counts only where no change was seen.
func (f *file) quiet() time.Duration {
	if f.watched {
		return time.Since(f.since)
	}
	return max(time.Since(f.since), time.Since(time.Unix(0, f.stat.modified)))
}

// A scan finds the files of one poll.
type scan struct {
	*Follower
	tree  *tree
	found map[fileID]*file
	// families holds the paths whose rotated files are read, each with the earliest time of such a file.
	families map[string]int64
	// neighbours holds those of each directory in which a file was looked for.
	neighbours map[string]neighbours
	// replaced holds the entries whose inodes have other content.
	replaced map[fileID]*entry
}

// scan brings the registry in line with the file system, and queues the files that have something to read.
func (f *Follower) scan(ctx context.Context) (note string, err error) {
	s := scan{
		Follower: f, tree: newTree(ctx, f.Exclude), found: make(map[fileID]*file, len(f.files)),
		families: make(map[string]int64, len(f.files)), replaced: map[fileID]*entry{}, neighbours: map[string]neighbours{},
	}
	var listed []string
	for _, pattern := range f.Paths {
		err := s.tree.glob(pattern, func(name string, now stat) {
			if s.add(name, now, false) && len(listed) < maxListed {
				listed = append(listed, name)
			}
		})
		if err != nil {
			return "", err
		}
	}
	note = f.describe(listed, len(s.found))
	s.follow()
	if err := ctx.Err(); err != nil {
		return "", err // the listings may be short
	}
	f.poll++
	f.files = s.found
	f.reportFaults(s.tree.faults)
	s.reconcile()
	f.handles.closeIf(func(id fileID) bool { return s.found[id] == nil })
	s.pruneLetters(ctx)
	return note, nil
}

func (f *Follower) describe(listed []string, count int) string {
	warned := f.matchesNothing
	f.matchesNothing = count == 0
	if count == 0 {
		note := "no file matches " + strings.Join(f.Paths, ", ")
		if !warned {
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
func (s *scan) add(name string, now stat, rotated bool) bool {
	if s.found[now.id] != nil {
		return false
	}
	found := s.files[now.id]
	if found == nil || found.path != name && found.stat.modified != now.modified { // the inode may be another file's
		found = &file{}
	}
	if found.stat != now {
		found.since, found.broken = time.Now(), false
		found.watched = found.path != "" && found.stat.size != now.size
	}
	found.path, found.stat, found.rotated = name, now, rotated
	s.found[now.id] = found
	return true
}

// seemsToHold reports whether a file still has what was read of it.
func (f *Follower) seemsToHold(name string, now stat, m mark) bool {
	c, err := f.openContent(name, now)
	if err != nil {
		return false
	}
	defer c.close()
	return c.seemsToMatch(m)
}

func (f *Follower) reportFaults(faults map[string]error) {
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		if f.faults[name] == nil {
			f.Lost(fmt.Sprintf("cannot look for files in %s: %v", name, faults[name]))
		}
	}
	f.faults, f.failures = faults, len(faults)
}

// isBesideItsLog reports whether a name is that of another file, with a rotation's suffix.
func (s *scan) isBesideItsLog(name string) bool {
	log := familyOf(name)
	if log == name {
		return false
	}
	_, exists := s.tree.regular(log)
	return exists
}

// reconcile gives every file an entry, and orphans the others. The queue has the oldest file first, so
// a rotated log comes before its successor, and a copy before the file that has grown since.
func (s *scan) reconcile() {
	s.orphanVanished()
	for id, found := range s.files {
		e := s.registry.live[id]
		switch {
		case e == nil:
			e = &entry{path: found.path, stat: found.stat, written: found.stat.size > 0, rotated: found.rotated, since: found.stat.modified}
			e.sealed = found.rotated || s.isBesideItsLog(found.path)
			e.rewritten = s.replaced[id] != nil && s.replaced[id].rewritten && found.stat.size > 0
			if since, ok := s.families[familyOf(found.path)]; ok {
				e.since = min(e.since, since)
			}
			s.registry.add(e)
		case e.stat != found.stat || e.path != found.path || e.rotated != found.rotated:
			if e.stat != found.stat {
				e.done, e.checked, e.setAside = false, false, false
			}
			if e.stat.size != found.stat.size || e.stat.modified != found.stat.modified {
				e.written = found.stat.size > 0
			}
			if e.path != found.path || e.rotated != found.rotated {
				e.sealed, e.growing = true, false
			} else if e.mark.offset > 0 && found.stat.size > e.stat.size {
				e.sealed, e.growing, e.rewritten = false, true, false
			}
			e.path, e.stat, e.rotated = found.path, found.stat, found.rotated
			e.since = min(e.since, found.stat.modified) // the clock may have been put back
			s.registry.save(e)
		case e.growing && found.quiet() >= stillAfter:
			e.growing = false
			s.registry.save(e)
		}
		if !e.done && !s.isSetAside(e, found) {
			s.queue = append(s.queue, found)
		}
	}
	slices.SortFunc(s.queue, func(a, b *file) int {
		if a.stat.modified != b.stat.modified {
			return cmp.Compare(a.stat.modified, b.stat.modified)
		}
		// Within one tick of the clock, a name that rotation has added to is the older.
		return strings.Compare(a.path+"\xff", b.path+"\xff")
	})
}

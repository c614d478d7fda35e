package files

import (
	"fmt"
	"path"

	"http_loader/internal/decode/format"
)

// follow finds the files that rotation has taken out of the glob. Without it, what was written between
// the last poll and the rotation would be lost.
func (s *scan) follow() {
	for _, e := range s.registry.live {
		s.noteFamily(e)
		if s.found[e.stat.id] == nil {
			s.followRenamed(e)
		}
	}
	for e := range s.registry.orphans {
		s.noteFamily(e)
	}
	// Every poll looks, as one that falls within a rotation may see neither the old name nor the new.
	for head, since := range s.families {
		for _, name := range s.tree.startingAs(head) {
			if suffix := name[len(head):]; suffix != "" && format.Rotation.FindString(suffix) == suffix {
				if now, ok := s.tree.regular(name); ok && now.modified >= since {
					s.add(name, now, true)
				}
			}
		}
	}
}

func (s *scan) noteFamily(e *entry) {
	note := func(head string) {
		if since, ok := s.families[head]; !ok || e.since < since {
			s.families[head] = e.since
		}
	}
	head := e.path
	if e.rotated {
		note(e.path)
		head = familyOf(e.path)
	}
	// The glob may have been changed since the entry was saved.
	if found := s.found[e.stat.id]; found != nil && found.path == head && !found.rotated || matches(s.Paths, head) {
		note(head)
	}
}

// familyOf returns the path that a file had before it was rotated.
func familyOf(name string) string { return format.Rotation.ReplaceAllString(name, "") }

// followRenamed looks for an entry's inode in its directory. That may be another file's by now.
func (s *scan) followRenamed(e *entry) {
	name := e.path
	now, ok := s.tree.regular(name)
	if inPlace := ok && now.id == e.stat.id; inPlace && !e.rotated {
		return // it is the glob that has changed
	} else if !inPlace {
		name = s.inodesIn(path.Dir(name))[e.stat.id]
		now, ok = s.tree.regular(name)
	}
	if ok && s.isStill(e, name, now) {
		s.add(name, now, true)
	}
}

// isStill reports whether the file that has an entry's inode is the entry's own.
func (s *scan) isStill(e *entry, name string, now stat) bool {
	if now == e.stat {
		return true
	}
	if e.mark.offset > 0 {
		return s.seemsToHold(name, now, e.mark)
	}
	reused, known := isReused(name, e.stat)
	if known || name == e.path {
		return !reused
	}
	// A file that the path does not match is not read on a guess.
	if now.size > 0 && familyOf(name) != familyOf(e.path) {
		s.Lost(fmt.Sprintf("possible gap: %s may have been renamed to %s, which is not read; add it to path if so", e.path, name))
	}
	return false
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

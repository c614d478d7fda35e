package files

import (
	"path"

	"http_loader/internal/record"
)

// follow finds the files that rotation has taken out of the glob. Without it, what was written between
// the last poll and the rotation would be lost.
func (s *scan) follow() {
	for _, e := range s.ledger.live {
		s.noteFamily(e)
		if s.found[e.stat.id] == nil {
			s.followRenamed(e)
		}
	}
	for e := range s.ledger.orphans {
		s.noteFamily(e)
	}
	// Every poll looks, as one that falls within a rotation may see neither the old name nor the new.
	for head, since := range s.families {
		for _, name := range s.tree.startingAs(head) {
			if suffix := name[len(head):]; suffix != "" && record.Rotation.FindString(suffix) == suffix {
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
	if e.stray {
		note(e.path)
		head = familyOf(e.path)
	}
	// The glob may have been changed since the entry was saved.
	if found := s.found[e.stat.id]; found != nil && found.path == head && !found.stray || matches(s.Paths, head) {
		note(head)
	}
}

// familyOf returns the path that a file had before it was rotated.
func familyOf(name string) string { return record.Rotation.ReplaceAllString(name, "") }

// followRenamed looks for an entry's inode in its directory. That may be another file's by now.
func (s *scan) followRenamed(e *entry) {
	name := e.path
	now, ok := s.tree.regular(name)
	if inPlace := ok && now.id == e.stat.id; inPlace && !e.stray {
		return // it is the glob that has changed
	} else if !inPlace {
		name = s.inodesIn(path.Dir(name))[e.stat.id]
		now, ok = s.tree.regular(name)
	}
	if ok && (now == e.stat || e.mark.offset > 0 && s.seemsToHold(name, now, e.mark)) {
		s.add(name, now, true)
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

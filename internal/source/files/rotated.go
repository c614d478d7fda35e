package files

import (
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"http_loader/internal/decode/format"
)

// follow finds the files that rotation has taken out of the glob. Without it, what was written between
// the last poll and the rotation would be lost.
func (s *scan) follow() {
	departures := map[string][]*departure{} // by directory
	note := func(d *departure) { departures[path.Dir(d.path)] = append(departures[path.Dir(d.path)], d) }
	var wereEmpty []*entry
	for _, e := range s.registry.live {
		s.noteFamily(e)
		found := s.found[e.stat.id]
		switch {
		case found != nil && found.path == e.path && found.stat == e.stat:
		case found != nil && s.isReplaced(e, found):
			s.replaced[e.stat.id] = e
			note(s.departureOf(e))
		case found != nil && found.path == e.path:
			if e.mark.offset == 0 && !e.sealed && !e.setAside {
				wereEmpty = append(wereEmpty, e)
			}
		default:
			if d := s.followRenamed(e); d != nil {
				note(d)
			}
		}
	}
	for e := range s.registry.orphans {
		s.noteFamily(e)
		if e.missing {
			note(s.departureOf(e))
		}
	}
	for dir, all := range departures {
		s.trace(dir, all)
	}
	for _, e := range wereEmpty {
		// Nothing shows whether it was filled, copied and truncated since.
		s.followGenerations(&departure{entry: e})
	}
	s.followSuffixes()
}

// trace finds what became of the departures of one directory, and marks those as missing of which it cannot tell.
func (s *scan) trace(dir string, departures []*departure) {
	for _, d := range departures {
		d.isLog = s.mayHaveGrown(d.entry)
	}
	s.findCopies(dir, departures)
	for _, d := range departures {
		accounted, isReplaced := d.to != nil, s.replaced[d.stat.id] == d.entry
		if accounted {
			s.add(d.to.path, d.to.stat, true)
		} else if d.orphaned == 0 && !isReplaced {
			accounted = s.followHandle(d.entry)
		}
		if d.isLog && !d.rotated {
			found := s.followGenerations(d)
			accounted = accounted || found && d.known.offset == 0
		}
		if accounted && (isReplaced || d.orphaned != 0 || s.found[d.stat.id] == nil) {
			d.unread, d.written = false, false // that is now for the entry of its copy to say
		}
		isExport := isReplaced && d.rewritten
		d.missing = d.isLog && !accounted && !isExport
		d.rewritten = isReplaced && !accounted && !d.growing
		if d.orphaned != 0 && !d.missing {
			d.orphanedIn = s.poll + 1 // so that its copy may go on from a short mark
			s.registry.save(d.entry)
		}
	}
}

// mayHaveGrown reports whether lines may have been added to a file just before it left its path. That is not
// expected of one that was dropped into a directory, or rotated long ago, and is cleared away.
func (s *scan) mayHaveGrown(e *entry) bool {
	if !e.rotated && (!matches(s.Paths, e.path) || matches(s.Exclude, e.path)) {
		return false // the config has changed
	}
	now, _, isOpen := s.handles.stat(e.stat.id)
	if e.growing || e.missing || e.unread && e.mark.offset > 0 || isOpen && (!e.done || now.size > e.stat.size) && !e.rotated {
		return true
	}
	if e.sealed {
		return false
	}
	var info unix.Stat_t
	if unix.Stat(e.path, &info) != nil {
		return slices.Contains(s.Paths, e.path)
	}
	id := statOf(&info).id
	if id.device != e.stat.id.device && e.mark.offset == 0 {
		return false // its volume has been mounted anew
	}
	// Where the path is that of a rotated file, the next in line moves up to it.
	successor := s.registry.live[id]
	return successor == nil || s.replaced[id] != nil || successor.path == e.path && !successor.sealed
}

// isReplaced reports whether the file that has an entry's inode holds something else.
func (s *scan) isReplaced(e *entry, found *file) bool {
	if e.sealed && found.path == e.path {
		return false // its visit will tell
	}
	if e.mark.offset == 0 {
		reused, _ := isReused(found.path, e.stat)
		return reused
	}
	c, err := s.openContent(found.path, found.stat)
	if err != nil {
		return false
	}
	defer c.close()
	return !c.seemsToMatch(e.mark)
}

// followRenamed looks for an entry's inode, which may be another file's by now. It returns nil for a file
// that is where it was.
func (s *scan) followRenamed(e *entry) *departure {
	to := neighbour{path: e.path}
	now, ok := s.tree.regular(e.path)
	inPlace := ok && now.id == e.stat.id
	switch found := s.found[e.stat.id]; {
	case found != nil:
		return &departure{entry: e, to: &neighbour{found.path, found.stat}}
	case inPlace && !e.rotated:
		return nil // it is the glob that has changed
	case inPlace:
		to.stat = now
	default:
		to, ok = s.near(path.Dir(e.path)).byID[e.stat.id]
	}
	switch {
	case !ok:
		return s.departureOf(e)
	case !s.isStill(e, to):
		s.replaced[e.stat.id] = e
		return s.departureOf(e)
	case inPlace:
		s.add(to.path, to.stat, true)
		return nil
	}
	return &departure{entry: e, to: &to}
}

// isStill reports whether the file that has an entry's inode is the entry's own.
func (s *scan) isStill(e *entry, n neighbour) bool {
	if n.stat == e.stat {
		return true
	}
	if e.mark.offset > 0 {
		return s.seemsToHold(n.path, n.stat, e.mark)
	}
	// A file that the path does not match is not read on a guess.
	reused, known := isReused(n.path, e.stat)
	return !reused && (known || n.path == e.path || s.handles.of(e.stat.id) != nil)
}

// followHandle goes on with a file that is out of sight but still open, until no more is to come of it. It
// reports whether that accounts for all of the file.
func (s *scan) followHandle(e *entry) bool {
	now, removed, isOpen := s.handles.stat(e.stat.id)
	if !isOpen || e.setAside || now.size < e.stat.size {
		return false
	}
	isRead := e.done && now.size == e.stat.size && now.modified == e.stat.modified
	last := s.files[e.stat.id]
	if isRead && (removed || last == nil || time.Since(last.since) >= longPause && e.rotated) {
		return true
	}
	s.add(e.path, now, true)
	return true
}

// followSuffixes finds the files whose names are a log's with a rotation's suffix. Every poll looks, as
// one that falls within a rotation may see neither the old name nor the new.
func (s *scan) followSuffixes() {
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

package files

import "fmt"

// orphanVanished orphans the entries whose files are gone, and notes which of those were not read to their end.
func (s *scan) orphanVanished() {
	var vanished []*entry
	for id, e := range s.registry.live {
		if found := s.files[id]; found == nil || s.replaced[id] != nil {
			vanished = append(vanished, e)
		} else if e.written && found.stat != e.stat {
			if reused, _ := isReused(found.path, e.stat); reused {
				vanished = append(vanished, e)
			}
		}
	}
	if len(vanished) == 0 {
		return
	}
	// A file that was never opened has no mark to be known by. It keeps its time when it is compressed,
	// and its path when its volume is mounted anew.
	times, devices := map[int64]bool{}, map[string]int64{}
	for id, found := range s.files {
		if e := s.registry.live[id]; e == nil || s.replaced[id] != nil || e.stat.modified != found.stat.modified {
			times[found.stat.modified], devices[found.path] = true, id.device
		}
	}
	for _, e := range vanished {
		device, isThere := devices[e.path]
		livesOn := times[e.stat.modified] || isThere && device != e.stat.id.device
		e.unread = e.unread || e.written && !livesOn
		if s.replaced[e.stat.id] == e {
			s.registry.forget(e)
			e.stat.id = fileID{} // it is that of the new content
		}
		s.registry.orphan(e, s.poll)
	}
}

// reportVanished reports the files that went away before all of them was read, or may have, and have not turned
// up in the poll after.
func (f *Follower) reportVanished() {
	for e := range f.registry.orphans {
		switch {
		case e.orphanedIn == f.poll && !f.Once:
			continue
		case e.unread:
			f.Lost(fmt.Sprintf("possible gap: %s was removed or overwritten when only %d lines of it had been read", e.path, e.mark.lines))
		case e.missing:
			f.Lost(fmt.Sprintf("possible gap: %s was removed or overwritten after %d lines of it had been read, and no copy of it "+
				"is in or below its directory, so any that followed are lost; if it was rotated, add its new name to path", e.path, e.mark.lines))
		default:
			continue
		}
		e.unread, e.missing = false, false
		f.registry.save(e)
	}
}

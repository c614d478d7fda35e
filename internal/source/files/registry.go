package files

import (
	"cmp"
	"slices"
	"time"
)

const (
	// orphanLife is how long the mark of a file that is gone waits for it to turn up again.
	orphanLife = time.Hour
	// keptOrphans is how many long marks wait beyond that: a log may be compressed a week after it left the glob.
	keptOrphans = 1000
)

// An entry is what is saved of a file. It is an orphan once its file is gone, or holds something else.
type entry struct {
	path string
	stat stat
	// mark is how far the file was read. before is the mark of an earlier poll, which fits a copy that
	// was taken just before the file's last lines were written.
	mark, before mark
	// orphaned is when the entry lost its file, in Unix seconds, or 0.
	orphaned int64
	// done says that nothing is left to read until stat changes. Unread says that something is.
	done, unread bool
	// written says that a scan has found the file new or written to, and that it has not been read since.
	// Whether that adds to the content of mark, or replaces it, is not known yet.
	written bool
	// rotated says that the file has been rotated out of the glob.
	rotated bool
	// sealed says that the file is no log in use: it is a copy, a document or compressed, or has been renamed.
	// Growing says that it has been seen to grow under its name, and has not been still for long since.
	sealed, growing bool
	// missing says that lines may have been added before the content left its path, and that it has not been found.
	missing bool
	// rewritten says that the file replaced one that went missing without ever growing, as an export does.
	rewritten bool
	// setAside says that the file went to the dead-letter queue with this stat. If it has no letter, that was dropped.
	setAside bool
	// since is the time that the first file at its path had when it was found. What was rotated from
	// there before that is not read.
	since int64

	heading    heading
	checked    bool // mark fits the file as it is now
	orphanedIn int  // the number of the poll
}

// A registry is the entries of a source.
type registry struct {
	live    map[fileID]*entry
	orphans map[*entry]bool
	byHead  map[uint32][]*entry // those with a mark
	journal journal
}

func newRegistry(entries []*entry) *registry {
	r := &registry{live: map[fileID]*entry{}, orphans: map[*entry]bool{}, byHead: map[uint32][]*entry{}}
	for _, e := range entries {
		r.add(e)
	}
	return r
}

func (r *registry) add(e *entry) {
	if e.orphaned == 0 {
		r.live[e.stat.id] = e
	} else {
		r.orphans[e] = true
	}
	r.index(e)
	r.save(e)
}

// save must follow every change to an entry.
func (r *registry) save(e *entry) { r.journal.write(e, e.encode(), len(r.live)+len(r.orphans)) }

func (r *registry) index(e *entry) {
	if e.mark.offset > 0 {
		r.byHead[e.mark.head] = append(r.byHead[e.mark.head], e)
	}
}

func (r *registry) unindex(e *entry) {
	if others := slices.DeleteFunc(r.byHead[e.mark.head], func(other *entry) bool { return other == e }); len(others) > 0 {
		r.byHead[e.mark.head] = others
	} else {
		delete(r.byHead, e.mark.head)
	}
}

func (r *registry) move(e *entry, to mark) {
	if to.head == e.mark.head && to.offset > 0 && e.mark.offset > 0 {
		e.mark = to
	} else {
		r.unindex(e)
		e.mark = to
		r.index(e)
	}
	r.save(e)
}

func (r *registry) forget(e *entry) {
	delete(r.orphans, e)
	if r.live[e.stat.id] == e {
		delete(r.live, e.stat.id)
	}
	r.unindex(e)
	r.journal.write(e, nil, len(r.live)+len(r.orphans))
}

// orphan detaches an entry from its file. It is kept if a renamed or compressed copy may yet need it.
func (r *registry) orphan(e *entry, poll int) {
	r.forget(e)
	if e.mark.offset > 0 || e.unread || e.missing {
		e.orphaned, e.orphanedIn = max(1, time.Now().Unix()), poll
		r.add(e)
	}
}

// restart gives a file whose content has changed a new entry, and returns it.
func (r *registry) restart(e *entry, poll int) *entry {
	fresh := &entry{path: e.path, stat: e.stat, written: e.written, rotated: e.rotated, since: e.since}
	e.stat.modified = 0 // it is that of the new content
	e.missing = e.growing && e.mark.offset > 0
	r.orphan(e, poll)
	r.add(fresh)
	return fresh
}

// expire forgets the orphans that no file is likely to match.
func (r *registry) expire() {
	var long []*entry
	for e := range r.orphans {
		switch {
		case time.Since(time.Unix(e.orphaned, 0)) < orphanLife:
		case e.mark.isLong():
			long = append(long, e)
		default:
			r.forget(e)
		}
	}
	if len(long) > keptOrphans {
		slices.SortFunc(long, func(a, b *entry) int { return cmp.Compare(b.orphaned, a.orphaned) })
		for _, e := range long[keptOrphans:] {
			r.forget(e)
		}
	}
}

// A candidate is a mark from which a file may be resumed, and the entry that it belongs to.
type candidate struct {
	mark
	owner *entry
}

// candidates returns the marks beyond an offset that may fit a content with this start, nearest first.
func (r *registry) candidates(start []byte, beyond int64) (candidates []candidate) {
	for _, head := range headsOf(start) {
		for _, e := range r.byHead[head] {
			for _, m := range []mark{e.before, e.mark} {
				if m.offset > beyond {
					candidates = append(candidates, candidate{m, e})
				}
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.offset, b.offset) })
	return candidates
}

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

// An entry is what is saved of a file. Without its file, it is an orphan.
type entry struct {
	path string
	stat stat
	// mark is how far the file was read, and before how far by an earlier poll. That one fits a copy
	// that was taken just before the file's last lines were written.
	mark, before mark
	// orphaned is when that happened, in Unix seconds, or 0.
	orphaned int64
	// done says that nothing is left to read until stat changes. Unread says that something is.
	done, unread bool
	// written says that a scan has found the file new or written to, and that it has not been read since.
	// Whether that adds to the content of mark, or replaces it, is not known yet.
	written bool
	// stray says that the file has been rotated out of the glob.
	stray bool
	// setAside says that the file went to the dead-letter queue with this stat. If it has no letter, that was dropped.
	setAside bool
	// since is the time that the first file at its path had when it was found. What was rotated from
	// there before that is not read.
	since int64

	checked    bool // mark fits the file as it is now
	orphanedIn int  // the number of the poll
}

// A ledger is the entries of a source.
type ledger struct {
	live    map[fileID]*entry
	orphans map[*entry]bool
	byHead  map[uint32][]*entry // those with a mark
	journal journal
}

func newLedger(entries []*entry) *ledger {
	l := &ledger{live: map[fileID]*entry{}, orphans: map[*entry]bool{}, byHead: map[uint32][]*entry{}}
	for _, e := range entries {
		l.add(e)
	}
	return l
}

func (l *ledger) add(e *entry) {
	if e.orphaned == 0 {
		l.live[e.stat.id] = e
	} else {
		l.orphans[e] = true
	}
	l.index(e)
	l.save(e)
}

// save must follow every change to an entry.
func (l *ledger) save(e *entry) { l.journal.write(e, e.encode(), len(l.live)+len(l.orphans)) }

func (l *ledger) index(e *entry) {
	if e.mark.offset > 0 {
		l.byHead[e.mark.head] = append(l.byHead[e.mark.head], e)
	}
}

func (l *ledger) unindex(e *entry) {
	if others := slices.DeleteFunc(l.byHead[e.mark.head], func(other *entry) bool { return other == e }); len(others) > 0 {
		l.byHead[e.mark.head] = others
	} else {
		delete(l.byHead, e.mark.head)
	}
}

func (l *ledger) move(e *entry, to mark) {
	if to.head == e.mark.head && to.offset > 0 && e.mark.offset > 0 {
		e.mark = to
	} else {
		l.unindex(e)
		e.mark = to
		l.index(e)
	}
	l.save(e)
}

func (l *ledger) forget(e *entry) {
	if delete(l.orphans, e); l.live[e.stat.id] == e {
		delete(l.live, e.stat.id)
	}
	l.unindex(e)
	l.journal.write(e, nil, len(l.live)+len(l.orphans))
}

// orphan parts an entry from its file, which is gone or holds something else now.
func (l *ledger) orphan(e *entry, poll int) {
	if l.forget(e); e.mark.offset > 0 || e.unread {
		e.orphaned, e.orphanedIn = max(1, time.Now().Unix()), poll
		l.add(e)
	}
}

// restart gives a file whose content has changed a new entry, and returns it.
func (l *ledger) restart(e *entry, poll int) *entry {
	fresh := &entry{path: e.path, stat: e.stat, written: e.written, stray: e.stray, since: e.since}
	e.stat.modified = 0 // it is that of the new content
	l.orphan(e, poll)
	l.add(fresh)
	return fresh
}

// expire forgets the orphans that no file is likely to claim.
func (l *ledger) expire() {
	var long []*entry
	for e := range l.orphans {
		switch {
		case time.Since(time.Unix(e.orphaned, 0)) < orphanLife:
		case e.mark.isLong():
			long = append(long, e)
		default:
			l.forget(e)
		}
	}
	if len(long) > keptOrphans {
		slices.SortFunc(long, func(a, b *entry) int { return cmp.Compare(b.orphaned, a.orphaned) })
		for _, e := range long[keptOrphans:] {
			l.forget(e)
		}
	}
}

// A claim is a mark, and whose it is.
type claim struct {
	mark
	owner *entry
}

// claims returns the marks beyond an offset that may fit the content that starts so, nearest first.
func (l *ledger) claims(start []byte, beyond int64) (claims []claim) {
	for _, head := range headsOf(start) {
		for _, e := range l.byHead[head] {
			for _, m := range []mark{e.before, e.mark} {
				if m.offset > beyond {
					claims = append(claims, claim{m, e})
				}
			}
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.offset, b.offset) })
	return claims
}

package files

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"
)

// clockTick is more than the clock that dates files may lag, in nanoseconds.
const clockTick = int64(10 * time.Millisecond)

// A departure is a file whose content has left its path.
type departure struct {
	*entry
	// isLog says that lines may have been added just before.
	isLog bool
	// known is the start of that content, as far as anything is known of it.
	known mark
	// to is the file that has the content now, or nil.
	to *neighbour
}

func (s *scan) departureOf(e *entry) *departure {
	d := &departure{entry: e, known: e.mark}
	now, _, isOpen := s.handles.stat(e.stat.id)
	if !isOpen || e.mark.isLong() || e.orphaned != 0 || s.replaced[e.stat.id] == e {
		return d
	}
	if c, err := s.openContent(e.path, now); err == nil {
		d.known = mark{}.past(c.head, c.head, len(c.head))
		c.close()
	}
	return d
}

// findCopies looks for the departures of one directory by their content. As several files may start alike, those
// that are named after a log come first.
func (s *scan) findCopies(dir string, departures []*departure) {
	byHead, sought := map[uint32][]*departure{}, 0
	for _, d := range departures {
		if !d.isLog || d.to != nil || d.known.offset == 0 {
			continue
		}
		alone := map[uint32][]*departure{d.known.head: {d}}
		for _, n := range newestFirst(s.near(dir).startingAs(stemOf(d.path))) {
			if numbersIn(n.path, d.path) != "" && s.compare(n, alone) > 0 {
				break
			}
		}
		if d.to == nil {
			byHead[d.known.head] = append(byHead[d.known.head], d)
			sought++
		}
	}
	if sought == 0 {
		return
	}
	for _, n := range newestFirst(s.near(dir).byName) {
		sought -= s.compare(n, byHead)
		if sought == 0 {
			return
		}
	}
}

// compare notes a file in the departures whose content it has, and counts those.
func (s *scan) compare(n neighbour, byHead map[uint32][]*departure) (count int) {
	if s.tree.ctx.Err() != nil {
		return 0
	}
	c, err := s.openContent(n.path, n.stat)
	if err != nil {
		return 0 // if it was the copy, a gap is reported
	}
	defer c.close()
	for _, head := range headsOf(c.head) {
		for _, d := range byHead[head] {
			if d.to == nil && c.seemsToMatch(d.known) && d.mayBe(n) {
				d.to = &n
				count++
			}
		}
	}
	return count
}

// mayBe reports whether a file that starts as a log did can be taken for it. Any log may start with the
// same few lines as another, so then it must be named after it, or have been made since under another name.
func (d *departure) mayBe(n neighbour) bool {
	if d.known.isLong() || numbersIn(n.path, d.path) != "" || n.stat.modified == d.stat.modified {
		return true
	}
	born, known := birthOf(n.path)
	if !known {
		born = n.stat.modified
	}
	return born >= d.stat.changed && n.path != d.path
}

// followGenerations finds the files that a log became in further rotations since the last poll. Nothing of them
// has been read, so they are known by being new, and named as the one that was found by its content. Without
// that one, only the log's own name with a date will do.
func (s *scan) followGenerations(d *departure) (found bool) {
	near := s.near(path.Dir(d.path))
	candidates := near.startingAs(stemOf(d.path))
	isNamedSo := func(name string) bool { return isDatedAs(name, d.path) }
	if d.to != nil {
		scheme := schemeOf(d.to.path, d.path)
		isNamedSo = func(name string) bool { return schemeOf(name, d.path) == scheme || familyOf(name) == d.path }
		if !strings.HasPrefix(path.Base(d.to.path), stemOf(d.path)) {
			candidates = near.byName
		}
	}
	var doubtful []string
	for _, n := range candidates {
		switch {
		case n.path == d.path || d.to != nil && n.path == d.to.path:
		case d.known.offset == 0 && n.stat.modified == d.stat.modified && numbersIn(n.path, d.path) != "":
			found = true // it was compressed as it was
		case !d.precedes(n):
		case isNamedSo(n.path):
			s.add(n.path, n.stat, true)
			found = true
		case d.isLog && s.found[n.stat.id] == nil && d.mayHaveBecome(n.path) && !near.isRotatedFromAnother(n.path, d.path):
			doubtful = append(doubtful, n.path)
		}
	}
	if d.to == nil && len(doubtful) > 0 {
		doubtful = doubtful[1:] // one is the log itself, in a form that cannot be read
	}
	if len(doubtful) > 0 && d.orphaned == 0 {
		s.Lost(fmt.Sprintf("possible gap: %s may also have been rotated to %s, which is not read; add it to path if so", d.path, doubtful[0]))
	}
	return found
}

// precedes reports whether a file was made and written after the log was last seen.
func (d *departure) precedes(n neighbour) bool {
	seen, written := d.stat.changed, min(cmp.Or(d.stat.modified, d.stat.changed), d.stat.changed+clockTick)
	if d.to != nil && d.to.stat.changed < seen { // the clock has been put back
		seen = d.to.stat.changed - int64(time.Hour)
		written = seen
	}
	if n.stat.modified <= written {
		return false
	}
	born, known := birthOf(n.path)
	return !known || born >= seen-clockTick || n.stat.id == d.stat.id
}

// mayHaveBecome reports whether a name could be that of a rotation, were there words in those, such as a day's.
func (d *departure) mayHaveBecome(name string) bool {
	if !strings.HasPrefix(path.Base(name), stemOf(d.path)) {
		return false
	}
	return d.to == nil || d.to.path != d.path && numbersIn(d.to.path, d.path) == "" && path.Dir(name) == path.Dir(d.to.path)
}

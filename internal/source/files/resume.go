package files

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// trustedFrom is the offset from which a growing file is not read again to check its own mark.
	trustedFrom = 1 << 20
	// longestCopy is how long a file may be waited for as a copy that is still being made.
	longestCopy = 5 * time.Minute
)

// errHeld means that a file is left for a later poll, which will know better what it is.
var errHeld = errors.New("it looks like a copy of another file, so it waits for the next poll")

// resume moves a file's entry to the furthest mark that fits its content, whichever file that was made
// in. That one rule covers renaming, copying, truncating and compressing.
func (v *visit) resume(ctx context.Context) error {
	var from mark
	own := v.entry.mark
	if own.offset >= trustedFrom && v.content.size > own.offset && !v.layout.IsDocument() && v.content.seemsToMatch(own) {
		from = own
	}
	candidates := v.registry.candidates(v.content.head, from.offset)
	fitting, err := v.content.verify(ctx, from, candidates)
	if err != nil {
		return err
	}
	if from != own && !slices.Contains(fitting, candidate{own, v.entry}) {
		v.entry = v.registry.restart(v.entry, v.poll)
	}
	v.entry.checked = true
	if v.entry.mark.offset == 0 && v.isBeingCopied(candidates) {
		return v.hold()
	}
	mayBeCopy := false
	for _, c := range slices.Backward(fitting) {
		switch {
		case c.offset <= v.entry.mark.offset:
		case c.isLong():
			v.adopt(c)
		case v.entry.mark.offset > 0:
		case v.isInUse(c.owner):
			mayBeCopy = true
		case v.isSameFileAs(c.owner):
			v.adopt(c)
		}
	}
	if mayBeCopy && v.entry.mark.offset == 0 && v.file.heldSince.IsZero() && !v.Once {
		return v.hold()
	}
	v.file.heldSince = time.Time{}
	return nil
}

func (v *visit) hold() error {
	if v.file.heldSince.IsZero() {
		v.file.heldSince = time.Now()
	}
	return errHeld
}

// isBeingCopied reports whether the file starts as a longer one does, and may not be whole yet.
func (v *visit) isBeingCopied(candidates []candidate) bool {
	if len(candidates) == 0 || v.file.quiet() >= briefPause || !v.file.heldSince.IsZero() && time.Since(v.file.heldSince) >= longestCopy {
		return false
	}
	furthest := candidates[len(candidates)-1]
	return furthest.isLong() && furthest.offset > v.content.size
}

// isInUse reports whether the file that a short mark was made in still has that content. A second file that
// the mark fits is then a copy made for rotation, or only starts with the same lines.
func (v *visit) isInUse(e *entry) bool {
	if e.orphaned == 0 && !e.done && !e.checked {
		e.checked = v.seemsToHold(e.path, e.stat, e.mark)
		if !e.checked {
			v.registry.restart(e, v.poll)
		}
	}
	return e.orphaned == 0
}

// isSameFileAs reports whether a file is the one that a short mark was made in. Two files may well
// start with the same few lines, so the time or the name must agree too.
func (v *visit) isSameFileAs(orphan *entry) bool {
	if orphan.stat.id == v.file.stat.id && orphan.stat.modified != 0 {
		if reused, known := isReused(v.file.path, orphan.stat); known && !reused {
			return true
		}
	}
	return orphan.orphanedIn == v.poll || !v.file.heldSince.IsZero() || orphan.stat.modified == v.file.stat.modified ||
		orphan.path != v.file.path && familyOf(orphan.path) == familyOf(v.file.path)
}

func (v *visit) adopt(c candidate) {
	if c.owner.path != v.file.path {
		v.Log.Debug(v.file.path + " goes on from what was read of " + c.owner.path)
		v.entry.sealed = true
	}
	if c.owner.orphaned != 0 && c.mark == c.owner.mark {
		v.registry.forget(c.owner)
	}
	v.registry.move(v.entry, c.mark)
}

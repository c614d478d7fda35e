package paging

import (
	"errors"
	"fmt"
)

// ErrStuck matches the errors of paging that goes nowhere.
var ErrStuck = errors.New("the paging is stuck")

// maxRepeats is how many pages in a row may be like the one before. One can be, when a list that grows
// at its start moves by just one page.
const maxRepeats = 3

// stuck says why there is no going on from a page, if that is so and there is reason to.
func (p *page) stuck(t turn) error {
	l, param := p.lane, p.d.style.param
	if param == "" {
		param = "the link or cursor"
	}
	switch {
	case t.same && !t.said && t.alike && t.tally.Met > 1 && !l.Proven && !l.Token.isFirst():
		// This looks like the end, but only the first page has ever been read.
		return fmt.Errorf("%w: the server answers a cursor with the page that offered it, so it ignores %s; "+
			"check that name, or set has_more_path", ErrStuck, param)
	case !t.more:
		return nil
	case t.next.isFirst():
		return fmt.Errorf("%w: has_more_path says that there is more, but the response gives no link or cursor to it", ErrStuck)
	case t.same:
		return fmt.Errorf("%w on one cursor: has_more_path says that there is more, but the next page is this one", ErrStuck)
	case l.visited[trace(t.next.String())]:
		return fmt.Errorf("%w in a cycle: the next link or cursor is one that this poll has already followed", ErrStuck)
	case t.alike && l.repeats+1 >= maxRepeats:
		return fmt.Errorf("%w: %d pages in a row are alike, so the server ignores %s or repeats its last page; "+
			"check that name, or set has_more_path", ErrStuck, maxRepeats+1, param)
	}
	return nil
}

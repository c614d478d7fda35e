package source

import (
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"time"

	"http_loader/internal/decode"
)

// ErrStuck matches the errors of paging that goes nowhere.
var ErrStuck = errors.New("the paging is stuck")

const (
	// MaxRepeats is how many pages in a row may be like the one before. One can be, when a list that grows
	// at its start moves by just one page.
	MaxRepeats = 3
	// maxVisited bounds the pages that a Trail remembers. A longer cycle is not noticed.
	maxVisited = 10_000

	// maxLaps is how often a page may come in one run. It comes twice when a list grows at its start by whole pages.
	maxLaps = 2

	// maxTwinPages is how many pages in a row may be alike where the events on each are identical too.
	maxTwinPages = 1000

	// freeEmptyPages is how many pages in a row may be empty before the next ones are slowed.
	freeEmptyPages = 10
	// orderedEmptyPages is how many are followed in one poll where the user's own code asks for the next.
	orderedEmptyPages = 100
	// emptyPageStep is added to the gap for each further one, up to emptyPageGap.
	emptyPageStep = 100 * time.Millisecond
	emptyPageGap  = time.Second
)

// A Trail is what a run of pages has shown so far. It notices paging that stands still, goes round in a
// cycle, or goes on and on through nothing. The zero Trail is that of a run with no page yet.
type Trail struct {
	// Repeats counts the pages in a row that were like the one before, or were skipped.
	Repeats int
	// Versions is how the run's events have come.
	Versions Versions
	visited  map[uint64]bool // by hash, as a link may have kilobytes
	laps     map[uint32]int  // how often each page has come, by its content
	likeness uint32          // of the last page
	twins    int             // pages in a row of identical events
	empty    int
	warned   bool
}

var trailSeed = maphash.MakeSeed()

// Alike reports whether a page has the events of the one before. One that is made of copies of an event may well
// be followed by more of them.
func (t *Trail) Alike(page decode.Tally) bool {
	return page.Met > 0 && page.Likeness == t.likeness && (!ofTwins(page) || t.twins >= maxTwinPages)
}

func ofTwins(page decode.Tally) bool { return page.Twins > 0 && 2*page.Twins >= page.Met }

// Saw notes a page for Alike.
func (t *Trail) Saw(page decode.Tally) {
	t.twins++
	if !ofTwins(page) || page.Likeness != t.likeness {
		t.twins = 0
	}
	t.likeness = page.Likeness
}

// Check returns why there is no going on to the page that next names, or nil. alike says that this page has the
// events of the one before. ignored names what the server would then be ignoring, and advice what to do.
func (t *Trail) Check(next string, alike bool, ignored, advice string) error {
	switch {
	case t.visited[maphash.String(trailSeed, next)]:
		return fmt.Errorf("%w in a cycle: the next link or cursor is one that this poll has already followed", ErrStuck)
	case alike && t.Repeats+1 >= MaxRepeats:
		return fmt.Errorf("%w: %d pages in a row are alike, so the server ignores %s or repeats its last page; %s",
			ErrStuck, MaxRepeats+1, ignored, advice)
	}
	return nil
}

// Pass notes a page that is dealt with, and the name by which it was asked for.
func (t *Trail) Pass(asked string, alike bool) {
	t.Repeats++
	if !alike {
		t.Repeats = 0
	}
	if t.visited == nil || len(t.visited) >= maxVisited {
		t.visited = map[uint64]bool{}
	}
	t.visited[maphash.String(trailSeed, asked)] = true
}

// Lap notes a page that is dealt with by its content, which shows a cycle whose links or cursors are new each time.
func (t *Trail) Lap(content uint32) {
	if t.laps == nil || len(t.laps) >= maxVisited {
		t.laps = map[uint32]int{}
	}
	t.laps[content]++
}

// ForgetLaps is for a run that has come to new events, and so is not going round.
func (t *Trail) ForgetLaps() { clear(t.laps) }

// CheckLaps returns an error for a page that has come too often.
func (t *Trail) CheckLaps(content uint32) error {
	if t.laps[content] < maxLaps {
		return nil
	}
	return fmt.Errorf("%w in a cycle: the links or cursors keep leading back to the same events; set has_more_path", ErrStuck)
}

// Unvisit lets the run come to its earlier pages again.
func (t *Trail) Unvisit() { t.visited = nil }

// Endless reports whether a page is one too many of those in a row that are empty. An API that offers a new
// cursor on each would keep a poll going for ever. A next page that is only offered is not worth being slowed for.
func (t *Trail) Endless(empty, onlyOffered bool) bool {
	if onlyOffered {
		return empty && t.empty >= freeEmptyPages
	}
	return empty && t.empty+1 >= orderedEmptyPages
}

// Gap notes whether a page was empty, and returns how long to wait in place of wanted. That slows a source past
// the end of an API which never says that there is one.
func (t *Trail) Gap(log *slog.Logger, empty bool, wanted time.Duration) time.Duration {
	if !empty {
		t.empty, t.warned = 0, false
		return wanted
	}
	t.empty++
	least := min(time.Duration(t.empty-freeEmptyPages)*emptyPageStep, emptyPageGap)
	if least <= wanted || least <= 0 {
		return wanted
	}
	if !t.warned {
		t.warned = true
		log.Warn(fmt.Sprintf("%d pages in a row were empty, so the next ones are slowed to one a second; "+
			"if the API has no more, check how this input finds the last page", t.empty))
	}
	return least
}

package paged

import (
	"context"
	"slices"
	"time"

	"http_loader/internal/source"
	"http_loader/internal/source/paged/window"
	"http_loader/storage"
	"http_loader/template"
)

// maxSearchPages bounds the search for an item that may have left the list.
const maxSearchPages = 50

// A linkSearch reads the list again from the page of a letter's item, for a link that has not expired. The polls
// have moved on from there. If it fails, the letter's next try starts another.
type linkSearch struct {
	sought storage.ID
	lister *planner
	pages  int
	last   listedItems
}

// searchLink returns a search that starts at a page, or nil.
func (pl *planner) searchLink(id storage.ID, page bookmark) *linkSearch {
	search := &linkSearch{sought: id}
	from := position{
		Memory: pl.Memory, Style: pl.style.Name, SetUp: pl.setUp, Runs: []bookmark{page},
		Timeline: window.Timeline{Floor: page.Start, Planned: page.End},
	}
	from.NotBefore = time.Time{} // a computed pull_interval is for polls
	search.lister = pl.newLister(from, func(items listedItems) { search.last = items })
	if search.lister == nil {
		return nil
	}
	search.lister.Range = &template.Window{Start: page.Start, End: page.End} // so that it takes in no other time
	return search
}

// nextSearchPage returns the search's next page, or ends it.
func (pl *planner) nextSearchPage(ctx context.Context) source.Task {
	search := pl.letters.search
	if search == nil {
		return nil
	}
	task, _, _ := search.lister.nextOfPoll(ctx)
	if task == nil {
		pl.letters.search = nil
		return nil
	}
	search.pages++
	search.last = listedItems{}
	return &listerPage{Task: task, planner: pl, then: pl.searched}
}

// searched gives the letters the links of a page that the search has read.
func (pl *planner) searched(ctx context.Context, step source.Step, reply *source.Reply) source.Step {
	search := pl.letters.search
	pl.pauseLetters(reply)
	found := slices.ContainsFunc(search.last.queued, func(it item) bool { return it.id == search.sought })
	noMorePages := step.Outcome == source.Wait || step.Outcome == source.Stop || step.Outcome == source.Retry
	if found || noMorePages || search.pages >= maxSearchPages {
		pl.letters.search = nil
	}
	if err := pl.refreshLetters(ctx, search.last.listing, search.last.queued, letterFor(search.sought).ID); err != nil {
		return source.Failure{Err: err}.Restart(source.WhyAgain)
	}
	return source.Step{Outcome: source.Skip, Why: whyNewLink}
}

package paged

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"http_loader/internal/source"
	"http_loader/internal/source/paged/window"
	"http_loader/storage"
	"http_loader/template"
)

// mostSearchPages bounds the search for an item that may have left the list.
const mostSearchPages = 50

// A linkSearch reads the list again from the page of a letter's item, for a link that has not expired. The polls
// have moved on from there. If it fails, the letter's next try starts another.
type linkSearch struct {
	sought  storage.ID
	planner *planner
	pages   int
	// from and queued are what the last page has for the dead-letter queue.
	from   listing
	queued []item
}

// searchLink returns a search that starts at a page, or nil.
func (d *planner) searchLink(id storage.ID, page bookmark) *linkSearch {
	s := &linkSearch{sought: id}
	from := position{
		Memory: d.Memory, Style: d.style.Name, SetUp: d.setUp, Runs: []bookmark{page},
		Timeline: window.Timeline{Floor: page.Start, Planned: page.End},
	}
	from.NotBefore = time.Time{} // a computed pull_interval is for polls
	planner, err := d.lister(func() ([]byte, error) { return json.Marshal(from) }, func(from listing, _, queued []item) {
		s.from, s.queued = from, queued
	})
	if err != nil {
		return nil // a position that cannot be written is reported where it is saved
	}
	planner.Range = &template.Window{Start: page.Start, End: page.End} // so that it takes in no other time
	s.planner = planner
	return s
}

// nextOfSearch returns the search's next page, or ends it.
func (d *planner) nextOfSearch(ctx context.Context) source.Task {
	s := d.letters.search
	if s == nil {
		return nil
	}
	task, _, _ := s.planner.nextOfPoll(ctx)
	if task == nil {
		d.letters.search = nil
		return nil
	}
	s.pages, s.queued = s.pages+1, nil
	return &listerPage{Task: task, d: d, then: d.searched}
}

func (d *planner) searched(ctx context.Context, step source.Step, reply *source.Reply) source.Step {
	s := d.letters.search
	d.restLetters(reply)
	found := slices.ContainsFunc(s.queued, func(it item) bool { return it.id == s.sought })
	if found || slices.Contains([]source.Outcome{source.Wait, source.Stop, source.Retry}, step.Outcome) || s.pages >= mostSearchPages {
		d.letters.search = nil
	}
	if err := d.refreshLetters(ctx, s.from, s.queued, letterFor(s.sought).ID); err != nil {
		return source.Failure{Err: err}.Restart(source.WhyAgain)
	}
	return source.Step{Outcome: source.Skip, Why: whyNewLink}
}

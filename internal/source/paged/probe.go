package paged

import (
	"context"
	"errors"
	"slices"
	"time"

	"http_loader/internal/source"
	"http_loader/storage"
)

const (
	// maxCandidates bounds the items that a look-ahead remembers. It keeps the last that it found.
	maxCandidates = 1000
	// lookAheadGap is the least time between a look-ahead's polls, once a child has failed for about that long.
	lookAheadGap = 50 * time.Second
	// lookAheadLife is how long a look-ahead goes on with links or a cursor that are refused, before it starts over.
	lookAheadLife = 15 * time.Minute
	// probesOfOnePoll is how many candidates a single poll tries.
	probesOfOnePoll = 8
)

// nextProbe returns a probe, or a page in search of one. With neither it says when to ask again, or ends the probing.
func (pl *planner) nextProbe(ctx context.Context) (source.Task, time.Time) {
	t := &pl.triage
	if la := t.lookAhead; la != nil && la.underWay != nil {
		return la.probe(la.underWay), time.Time{}
	}
	if t.hasControl() {
		return &probe{itemRequest: pl.firstPage(t.control.listing, t.control.items)}, time.Time{}
	}
	if t.lookAhead == nil {
		t.lookAhead = &lookAhead{planner: pl}
	}
	page, wake := t.lookAhead.nextPage(ctx)
	if page != nil {
		return page, time.Time{}
	}
	if c := t.lookAhead.pick(); c != nil {
		return t.lookAhead.probe(c), time.Time{}
	}
	t.probing = !pl.Once && time.Now().Before(t.retryAt)
	if !t.probing {
		return nil, time.Time{}
	}
	return nil, source.Sooner(wake, t.retryAt)
}

// A probe is the task for a child that is fetched to see whether any succeeds.
type probe struct {
	itemRequest
	// candidate is nil for the control. Its events have been delivered before, so its first page is enough.
	candidate *candidate
}

func (p *probe) Finish(ctx context.Context, reply *source.Reply) source.Step {
	t := &p.planner.triage
	r := p.classify(ctx, reply)
	if errors.Is(r.Err, source.ErrNotYet) {
		return r.Retry()
	}
	t.sideTask = false
	if r.Err != nil {
		return p.failed(r)
	}
	step := source.Step{Outcome: source.Skip}
	if p.candidate != nil {
		var err error
		step, err = p.take(ctx, r)
		if err != nil {
			return source.Failure{Err: err}.Restart(source.WhyAgain)
		}
		if p.turn.more {
			t.lookAhead.underWay = p.candidate
			return step
		}
		p.planner.withdraw(p.items[0].id)
		delete(t.suspects, p.items[0].id)
	}
	t.succeeded(&p.itemRequest)
	t.probing, step.Why = false, whyOthersWork
	return step
}

// failed reports a probe's failure only if it calls for a wait. The child is tried next, and reports its own.
func (p *probe) failed(r *source.Response) source.Step {
	t := &p.planner.triage
	t.streak = max(t.streak, 1)
	held := concernsAll(r.Failure, r.Reply)
	switch {
	case held && r.Reply.Status == 0: // it was never sent
	case p.candidate == nil:
		t.control = nil
	default:
		p.pages.fail(r)
		t.lookAhead.noteRefusal(r.Reply)
		// A single poll has no later chance, so it tries another candidate at once.
		t.probing = p.planner.Once && t.lookAhead.probes < probesOfOnePoll && t.errorsInRow <= maxErrors
	}
	if held || r.Delay > 0 {
		r.Transient = false
		return r.Restart(source.WhyAgain)
	}
	return source.Step{Outcome: source.Skip, Why: whyOthersFail}
}

// A lookAhead reads the list ahead of a child that keeps failing, on later pages and in later polls, for items to
// use as probes. The source's planner will read the same pages.
type lookAhead struct {
	planner   *planner // the source's own
	lister    *planner
	startedAt time.Time
	// refused says that a link or page has been refused since startedAt.
	refused bool
	// page is the one that is under way or is to be asked for again, or nil.
	page      source.Task
	notBefore time.Time
	stopped   bool

	candidates []*candidate
	// found says that a new one has come since the last probe.
	found bool
	// underWay is the one whose next page is to be fetched, or nil.
	underWay *candidate
	probes   int
}

type candidate struct {
	item
	listing *listing
	pages   *childPages
	probes  int
}

// probe returns the task for a candidate's next page.
func (la *lookAhead) probe(c *candidate) *probe {
	la.underWay = nil
	return &probe{itemRequest{planner: la.planner, listing: *c.listing, items: []item{c.item}, pages: c.pages}, c}
}

// nextPage returns the next page, until one has brought a new candidate. Without one it says when there may be
// another, if it knows.
func (la *lookAhead) nextPage(ctx context.Context) (source.Task, time.Time) {
	if la.lister == nil || la.refused && time.Since(la.startedAt) >= lookAheadLife {
		lister := la.planner.newLister(la.planner.position(), la.addCandidates)
		if lister == nil {
			return nil, time.Time{}
		}
		la.lister, la.startedAt = lister, time.Now()
		la.refused, la.page, la.stopped = false, nil, false
	}
	switch {
	case la.found || la.stopped:
		return nil, time.Time{}
	case time.Now().Before(la.notBefore):
		return nil, la.notBefore
	}
	var wake time.Time
	if la.page == nil {
		la.page, wake, _ = la.lister.nextOfPoll(ctx) // the source's planner will meet the same fault
	}
	if la.page == nil {
		return nil, wake
	}
	return &listerPage{Task: la.page, planner: la.planner, then: la.pageRead}, time.Time{}
}

func (la *lookAhead) pageRead(_ context.Context, step source.Step, reply *source.Reply) source.Step {
	if step.Outcome != source.Retry {
		la.page = nil
	}
	la.stopped = step.Outcome == source.Stop
	la.noteRefusal(reply)
	if step.Outcome == source.Wait || step.Outcome.Failed() && !concernsAll(step.Failure, reply) {
		la.notBefore = time.Now().Add(max(step.Delay, min(source.RestartDelay(la.planner.triage.streak), lookAheadGap)))
	}
	return source.Step{Outcome: source.Skip, Why: whyLookingAhead}
}

func (la *lookAhead) noteRefusal(reply *source.Reply) {
	la.refused = la.refused || reply.Status/100 == 4
}

// addCandidates takes a page's items as candidates. One that is known gets the fresher text.
func (la *lookAhead) addCandidates(page listedItems) {
	known := make(map[storage.ID]*candidate, len(la.candidates))
	for _, c := range la.candidates {
		known[c.id] = c
	}
	from, before := page.listing, len(la.others())
	for _, it := range page.unseen {
		c := known[it.id]
		if c == nil {
			c = &candidate{pages: newChildPages([]item{it})}
			la.candidates = append(la.candidates, c)
		}
		c.item, c.listing = it, &from
	}
	la.found = len(la.others()) > before
	la.candidates = slices.Delete(la.candidates, 0, max(0, len(la.candidates)-maxCandidates))
}

// others returns the candidates but for the item that is failing. Of a failing batch, each item may work alone.
func (la *lookAhead) others() []*candidate {
	failing := la.planner.triage.failing
	return slices.DeleteFunc(slices.Clone(la.candidates), func(c *candidate) bool { return len(failing) == 1 && c.id == failing[0].id })
}

// pick returns one of the candidates that have been tried least, or nil. Neighbours tend to fail together, so
// after the first it takes the last and the middle one alternately.
func (la *lookAhead) pick() *candidate {
	others := la.others()
	if len(others) == 0 {
		return nil
	}
	least := slices.MinFunc(others, func(a, b *candidate) int { return a.probes - b.probes }).probes
	if least > 0 && la.planner.Once {
		return nil
	}
	others = slices.DeleteFunc(others, func(c *candidate) bool { return c.probes > least })
	c := others[len(others)/2]
	if la.probes == 0 {
		c = others[0]
	} else if la.probes%2 == 1 {
		c = others[len(others)-1]
	}
	c.probes++
	la.probes, la.found = la.probes+1, false
	return c
}

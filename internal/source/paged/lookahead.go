package paged

import (
	"context"
	"log/slog"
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

// A lookAhead reads the list ahead of a child that keeps failing, on later pages and in later polls, for items to
// use as probes. The source's planner will read the same pages.
type lookAhead struct {
	planner   *planner
	lister    *planner
	startedAt time.Time
	// refused says that a link or page has been refused since then.
	refused bool
	// failed is the page to ask for again, or nil.
	failed    source.Task
	notBefore time.Time
	stopped   bool

	candidates []*candidate
	// found says that a new one has come since the last probe.
	found  bool
	probes int
}

type candidate struct {
	item
	listing *listing
	probes  int
}

// lister returns a planner that lists from a position, and gives the items to spot in place of fetching them.
// Its position is never saved, and its reports are dropped.
func (pl *planner) lister(from source.Position, spot func(from listing, unseen, queued []item)) (*planner, error) {
	o, c := pl.Options, *pl.Config
	c.MaxPages = 0
	o.Config, o.Log, o.Lost = &c, slog.New(slog.DiscardHandler), func(string) {}
	position, err := from()
	if err != nil {
		return nil, err
	}
	lister := pl.newPlanner(o)
	lister.spot = spot
	return lister, lister.Restore(position)
}

// A listerPage is a task of a lister, whose step goes to then.
type listerPage struct {
	source.Task
	planner *planner // the source's own
	then    func(ctx context.Context, step source.Step, reply *source.Reply) source.Step
	// unsent says that its request could not be rendered.
	unsent bool
}

func (p *listerPage) Prepare(ctx context.Context) (source.Fetch, error) {
	fetch, err := p.Task.Prepare(ctx)
	p.unsent = err != nil
	if p.unsent {
		return failing("url", err), nil
	}
	return fetch, nil
}

func (p *listerPage) Finish(ctx context.Context, reply *source.Reply) source.Step {
	p.planner.triage.sideTask = false
	p.planner.triage.count(reply)
	step := source.Failure{Err: reply.Err}.Retry()
	if !p.unsent {
		step = p.Task.Finish(ctx, reply)
	}
	step.Records.Close()
	own := p.then(ctx, step, reply)
	if step.Outcome.Failed() && concernsAll(step.Failure, reply) {
		return step.Restart(source.WhyAgain)
	}
	return own
}

func (la *lookAhead) start() error {
	lister, err := la.planner.lister(la.planner.Position(), la.spot)
	if err == nil {
		la.lister, la.startedAt, la.refused, la.failed, la.stopped = lister, time.Now(), false, nil, false
	}
	return err
}

// nextPage returns the next page, until one has brought a new candidate. Without one it says when there may be
// another, if it knows.
func (la *lookAhead) nextPage(ctx context.Context) (source.Task, time.Time) {
	if la.lister == nil || la.refused && time.Since(la.startedAt) >= lookAheadLife {
		if la.start() != nil {
			return nil, time.Time{} // a position that cannot be written is reported where it is saved
		}
	}
	switch {
	case la.found || la.stopped:
		return nil, time.Time{}
	case time.Now().Before(la.notBefore):
		return nil, la.notBefore
	}
	task, wake := la.failed, time.Time{}
	if task == nil {
		task, wake, _ = la.lister.nextOfPoll(ctx) // the source's planner will meet the same fault
	}
	la.failed = nil
	if task == nil {
		return nil, wake
	}
	return &listerPage{Task: task, planner: la.planner, then: func(_ context.Context, step source.Step, reply *source.Reply) source.Step {
		return la.pageRead(task, step, reply)
	}}, time.Time{}
}

func (la *lookAhead) pageRead(page source.Task, step source.Step, reply *source.Reply) source.Step {
	if step.Outcome == source.Retry {
		la.failed = page
	}
	la.stopped, la.refused = step.Outcome == source.Stop, la.refused || reply.Status/100 == 4
	if step.Outcome == source.Wait || step.Outcome.Failed() && !concernsAll(step.Failure, reply) {
		la.notBefore = time.Now().Add(max(step.Delay, min(source.RestartDelay(la.planner.triage.streak), lookAheadGap)))
	}
	return source.Step{Outcome: source.Skip, Why: whyLookingAhead}
}

func (la *lookAhead) hurry() {
	la.notBefore = time.Time{}
	if la.lister != nil {
		la.lister.Hurry()
	}
}

// spot takes a page's items as candidates. One that is known gets the fresher text.
func (la *lookAhead) spot(from listing, unseen, _ []item) {
	known := make(map[storage.ID]*candidate, len(la.candidates))
	for _, c := range la.candidates {
		known[c.id] = c
	}
	before := len(la.others(la.planner.triage.failing))
	for _, it := range unseen {
		c := known[it.id]
		if c == nil {
			c = &candidate{}
			la.candidates = append(la.candidates, c)
		}
		c.item, c.listing = it, &from
	}
	la.found = len(la.others(la.planner.triage.failing)) > before
	la.candidates = slices.Delete(la.candidates, 0, max(0, len(la.candidates)-maxCandidates))
}

// others returns the candidates that say something about a failing child. Each item of a batch does.
func (la *lookAhead) others(failing []item) []*candidate {
	return slices.DeleteFunc(slices.Clone(la.candidates), func(c *candidate) bool { return len(failing) == 1 && c.id == failing[0].id })
}

// pick returns one of the candidates that have been tried least, or nil. Neighbours tend to fail together, so
// after the first it takes the last and the middle one in turn.
func (la *lookAhead) pick(failing []item) *candidate {
	others := la.others(failing)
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

// missed notes that a candidate has failed, and reports whether another is to be tried at once.
func (la *lookAhead) missed(reply *source.Reply) bool {
	la.refused = la.refused || reply.Status/100 == 4
	return la.planner.Once && la.probes < probesOfOnePoll
}

package paging

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"http_loader/storage"
)

const (
	// mostCandidates bounds the items that a scout remembers. It keeps the last that it found.
	mostCandidates = 1000
	// scoutGap is the least time between a scout's polls, once a child has failed for about that long.
	scoutGap = 50 * time.Second
	// scoutLife is how long a scout goes on with links or a cursor that are refused, before it starts over.
	scoutLife = 15 * time.Minute
	// probesOfOnePoll is how many candidates a single poll tries.
	probesOfOnePoll = 8
)

// A scout reads the list ahead of a child that keeps failing, on later pages and in later polls, for items to
// use as probes. The source's planner will read the same pages.
type scout struct {
	d         *declared
	planner   *declared
	startedAt time.Time
	// refused says that a link or page has been refused since then.
	refused bool
	// failed is the page to ask for again, or nil.
	failed    Unit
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
func (d *declared) lister(from Position, spot func(from listing, unseen, queued []item)) (*declared, error) {
	o, source := d.Options, *d.Source
	source.Paging.MaxPages = 0
	o.Source, o.Log, o.Lost = &source, slog.New(slog.DiscardHandler), func(string) {}
	position, err := from()
	if err != nil {
		return nil, err
	}
	planner := newDeclared(o)
	planner.spot = spot
	return planner, planner.Restore(position)
}

// A listerPage is a unit of a lister, whose step goes to then.
type listerPage struct {
	Unit
	d    *declared // the source's planner
	then func(ctx context.Context, step Step, reply *Reply) Step
}

func (p listerPage) rendered(ctx context.Context) Unit {
	if _, _, err := p.Request(ctx); err != nil {
		return unrendered{p, "url", err}
	}
	return p
}

func (p listerPage) Finish(ctx context.Context, reply *Reply) Step {
	p.d.triage.aside = false
	p.d.triage.count(reply)
	step := Step{Err: reply.Err}
	if _, _, err := p.Request(ctx); err == nil {
		step = p.Unit.Finish(ctx, reply)
	}
	step.Records.Close()
	own := p.then(ctx, step, reply)
	if step.Err != nil && concernsAll(step, reply) {
		return Step{Err: step.Err, Wait: step.Wait, Throttled: step.Throttled, Retry: step.Retry, GivenUp: true, Why: whyAgain}
	}
	return own
}

func (s *scout) start() error {
	planner, err := s.d.lister(s.d.Position(), s.spot)
	if err == nil {
		s.planner, s.startedAt, s.refused, s.failed, s.stopped = planner, time.Now(), false, nil, false
	}
	return err
}

// nextPage returns the next page, until one has brought a new candidate. Without one it says when there may be
// another, if it knows.
func (s *scout) nextPage(ctx context.Context) (Unit, time.Time) {
	if s.planner == nil || s.refused && time.Since(s.startedAt) >= scoutLife {
		if s.start() != nil {
			return nil, time.Time{} // a position that cannot be written is reported where it is saved
		}
	}
	switch {
	case s.found || s.stopped:
		return nil, time.Time{}
	case time.Now().Before(s.notBefore):
		return nil, s.notBefore
	}
	unit, wake := s.failed, time.Time{}
	if unit == nil {
		unit, wake, _ = s.planner.nextOfPoll(ctx) // the source's planner will meet the same fault
	}
	if s.failed = nil; unit == nil {
		return nil, wake
	}
	return listerPage{unit, s.d, func(_ context.Context, step Step, reply *Reply) Step {
		return s.pageRead(unit, step, reply)
	}}.rendered(ctx), time.Time{}
}

func (s *scout) pageRead(page Unit, step Step, reply *Reply) Step {
	if step.Err != nil && !step.GivenUp {
		s.failed = page
	}
	s.stopped, s.refused = step.Stop, s.refused || reply.Status/100 == 4
	if step.PollDone || step.Err != nil && !concernsAll(step, reply) {
		s.notBefore = time.Now().Add(max(step.Wait, min(restartWait(s.d.triage.streak), scoutGap)))
	}
	return Step{Why: whyScouting}
}

func (s *scout) hurry() {
	if s.notBefore = (time.Time{}); s.planner != nil {
		s.planner.Hurry()
	}
}

// spot takes a page's items as candidates. One that is known gets the fresher text.
func (s *scout) spot(from listing, unseen, _ []item) {
	known := make(map[storage.ID]*candidate, len(s.candidates))
	for _, c := range s.candidates {
		known[c.id] = c
	}
	before := len(s.others(s.d.triage.failing))
	for _, it := range unseen {
		c := known[it.id]
		if c == nil {
			c = &candidate{}
			s.candidates = append(s.candidates, c)
		}
		c.item, c.listing = it, &from
	}
	s.found = len(s.others(s.d.triage.failing)) > before
	s.candidates = slices.Delete(s.candidates, 0, max(0, len(s.candidates)-mostCandidates))
}

// others returns the candidates that say something about a failing child. Each item of a batch does.
func (s *scout) others(failing []item) []*candidate {
	return slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return len(failing) == 1 && c.id == failing[0].id })
}

// pick returns one of the candidates that have been tried least, or nil. Neighbours tend to fail together, so
// after the first it takes the last and the middle one in turn.
func (s *scout) pick(failing []item) *candidate {
	others := s.others(failing)
	if len(others) == 0 {
		return nil
	}
	least := slices.MinFunc(others, func(a, b *candidate) int { return a.probes - b.probes }).probes
	if least > 0 && s.d.Once {
		return nil
	}
	others = slices.DeleteFunc(others, func(c *candidate) bool { return c.probes > least })
	c := others[len(others)/2]
	if s.probes == 0 {
		c = others[0]
	} else if s.probes%2 == 1 {
		c = others[len(others)-1]
	}
	c.probes++
	s.probes, s.found = s.probes+1, false
	return c
}

// missed notes that a candidate has failed, and reports whether another is to be tried at once.
func (s *scout) missed(reply *Reply) bool {
	s.refused = s.refused || reply.Status/100 == 4
	return s.d.Once && s.probes < probesOfOnePoll
}

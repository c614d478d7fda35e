package paged

import (
	"context"
	"errors"
	"slices"

	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/storage"
)

// A check is the task that tests what a page seems to say, by a request whose answer depends on that. It delivers
// nothing. Meanwhile its run stays at the page.
type check struct {
	page *page
	// controls are tried in turn, until one decides.
	controls []control
	// passed goes on where nothing speaks against the page, and returns what follows.
	passed func() (why string)

	attempt source.Attempt
	started bool
}

// A control is a request, and what its answer shows.
type control struct {
	query query
	judge func(findings) verdict
	// refuted returns the step that follows a verdict against the page.
	refuted func() source.Step
}

// findings are what a control has brought.
type findings struct {
	tally decode.Tally
	// identified says that the events have ids, though a reader may leave out all.
	identified bool
	ids        []storage.ID
	// seen says of each id whether it has been delivered.
	seen []bool
	next style.Token
}

// news counts the events that neither the page nor any other has had. Without ids, a page is new as a whole or not at all.
func (f findings) news(s summary) (n int) {
	if !f.identified && f.tally.Likeness != s.tally.Likeness {
		return f.tally.Met
	}
	for _, seen := range f.seen {
		if !seen {
			n++
		}
	}
	return n
}

// A verdict is upheld or refuted. With neither, the further controls come next, and then the check's own.
type verdict struct {
	upheld, refuted bool
	further         []control
}

// startCheck keeps a run at a page until a check of it is over.
func (p *page) startCheck(controls []control, passed func() string) (why string) {
	p.run.discard()
	p.run.check, p.run.Again = &check{page: p, controls: controls, passed: passed}, true
	return whyCheck
}

// nextCheck returns a check that has yet to start, or nil.
func (pl *planner) nextCheck() *check {
	for _, run := range pl.runs {
		if run.check != nil && !run.check.started {
			run.check.started = true
			return run.check
		}
	}
	return nil
}

func (c *check) Prepare(ctx context.Context) (_ source.Fetch, err error) {
	pl := c.page.planner
	if c.attempt.Request == nil {
		c.attempt, err = pl.newAttempt(ctx, c.controls[0].query)
	}
	return c.attempt.Fetch(pl.readerFor(c.page.run)), err
}

func (c *check) Finish(ctx context.Context, reply *source.Reply) source.Step {
	pl, asked := c.page.planner, c.controls[0]
	r := pl.Weigh(ctx, &c.attempt, reply, source.Expectation{Rereads: c.page.run.Backfill == "", Owed: -1})
	if r.Transient {
		return r.Retry()
	}
	c.attempt = source.Attempt{}
	var v verdict
	switch {
	case r.Err == nil:
		f, err := c.findings(ctx, reply)
		if err != nil {
			return r.Abandon(err)
		}
		if r.Provisional {
			pl.doubt(c.page.run)
		}
		v = asked.judge(f)
	case !c.objects(r):
		return r.Retry()
	}
	if !v.refuted { // so that a fault which lasts keeps being found
		pl.payForCheck()
	}
	c.controls, c.started = slices.Concat(v.further, c.controls[1:]), false
	switch {
	case v.refuted:
		c.page.run.check = nil
		return asked.refuted()
	case v.upheld || len(c.controls) == 0:
		c.page.run.check, c.page.run.strikes = nil, 0
		return pl.finished(source.Step{Moved: true, Why: c.passed()})
	}
	return pl.finished(source.Step{Outcome: source.Skip, Why: whyCheck})
}

// objects reports whether a failure is the server's answer to the control, which then shows nothing. A server that
// keeps failing for it must not hold up the pages that it does give.
func (c *check) objects(r *source.Response) bool {
	const patience = 5
	c.page.run.checkFailures++
	meant := r.Reply.Refused() || errors.Is(r.Err, source.ErrNoPage) || r.Action == source.EmptyAction || r.Action == source.SkipAction
	if !meant && c.page.run.checkFailures < patience {
		return false
	}
	if !meant {
		c.page.planner.leaveUnchecked(c.page.run)
	}
	c.page.run.checkFailures = 0
	return true
}

func (c *check) findings(ctx context.Context, reply *source.Reply) (f findings, err error) {
	pl, records := c.page.planner, reply.Page.Records
	f.tally, f.identified, f.ids = records.Tally(), pl.Reader.Identify, records.IDs()
	if pl.style.Next != nil {
		f.next, _ = pl.style.Next(ctx, c.controls[0].query.token, reply, f.tally.Met) // a fault offers nothing
	}
	if len(f.ids) == 0 {
		return f, nil
	}
	dates, err := pl.LookUp(ctx, f.ids)
	own := make(map[storage.ID]bool, len(c.page.summary.ids))
	for _, id := range c.page.summary.ids {
		own[id] = true // an item in the dead-letter queue is not among the seen
	}
	for i, at := range dates {
		f.seen = append(f.seen, at != 0 || own[f.ids[i]])
	}
	return f, err
}

// fails returns what follows a control that shows the config to be wrong. An event that has come between the page
// and the control shows the same, so both are first asked for again.
func (p *page) fails(fault error) func() source.Step {
	return func() source.Step {
		pl, run := p.planner, p.run
		run.strikes++
		if run.strikes == 1 {
			return pl.dropped(source.Step{Outcome: source.Skip, Why: source.WhyInDoubt})
		}
		failure := source.Failure{Err: p.summary.attempt.Explain(fault), Delay: source.RestartDelay(run.strikes)}
		return pl.dropped(failure.Restart(source.WhyAgain))
	}
}

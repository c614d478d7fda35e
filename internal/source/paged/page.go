package paged

import (
	"context"
	"time"

	"http_loader/internal/httpclient"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/internal/source/paged/window"
	"http_loader/template"
)

// A page is the task for one page of a run.
type page struct {
	planner *planner
	run     *run
	epoch   int
	token   style.Token
	attempt source.Attempt
	// summary is of the reply that is being dealt with.
	summary summary
}

func (p *page) Prepare(ctx context.Context) (_ source.Fetch, err error) {
	if p.attempt.Request == nil {
		p.attempt, err = p.newAttempt(ctx)
	}
	return source.HTTP{Request: p.attempt.Request, Reader: p.planner.Reader}, err
}

func (p *page) newAttempt(ctx context.Context) (source.Attempt, error) {
	pl, s := p.planner, p.planner.Scope
	s.Data.Window, s.Data.Cursor = nil, pl.style.Sent(p.token)
	if pl.Config.Windowed {
		s.Data.Window = &template.Window{Start: p.run.Since.UTC(), End: p.run.End.UTC()}
	}
	readsOnlyCursor := pl.Reads.Cursor && pl.Reads.Body == nil && !pl.Reads.Status && !pl.Reads.ResponseHeader
	if s.Data.Cursor == nil && readsOnlyCursor {
		s.Data.Response = nil // so that the cursor of a first page prints as nothing, as it did the first time
	}
	a, err := s.NewAttempt(ctx, pl.Config)
	if err == nil {
		err = p.address(a.Request)
	}
	if err != nil {
		return source.Attempt{}, err
	}
	return a, nil
}

// address points a rendered request at the page.
func (p *page) address(r *httpclient.Request) error {
	pl := p.planner
	var params []source.Param
	add := func(name string, value any) {
		if name != "" && value != nil {
			params = append(params, source.Param{Name: name, Value: value})
		}
	}
	alone := pl.style.Alone && !p.token.IsFirst()
	if !alone {
		add(pl.sinceParam, pl.Config.ParamFormat.Write(p.run.Since))
		add(pl.untilParam, pl.Config.ParamFormat.Write(p.run.End))
		if pl.common.Limit > 0 {
			add(pl.common.LimitParam, pl.common.Limit)
		}
	}
	add(pl.style.Param, pl.style.Sent(p.token))
	err := source.Place(r, params, alone)
	if err == nil && pl.style.IsLink && !p.token.IsFirst() {
		r.URL, err = source.ParseURL(p.token.String(), nil)
		r.Trusted = false
	}
	return err
}

func (p *page) Finish(ctx context.Context, reply *source.Reply) source.Step {
	pl := p.planner
	if p.epoch != p.run.epoch {
		return pl.finished(source.Step{Outcome: source.Skip, Why: whyUnwanted})
	}
	pl.readServerClock(reply)
	pl.triage.count(reply)
	step := pl.Finish(ctx, &p.attempt, reply, p)
	if step.Outcome == source.Retry {
		// The pages that were asked for ahead may by then no longer follow this one.
		p.run.discard()
		p.epoch, p.token = p.run.epoch, p.run.plan()
	}
	return step
}

// Follow implements source.Pager.
func (p *page) Follow(ctx context.Context, r *source.Response) (err error) {
	pl := p.planner
	p.summary, err = p.summarize(ctx, r)
	if err != nil {
		return err
	}
	s := &p.summary
	unchanged := s.alike && (p.run.Again || s.stuck != nil) && !pl.Reader.Identify // where there are ids, they say more
	r.Discard = r.Discard || unchanged || s.stuck != nil && pl.Config.Lists
	r.Dating = new(pl.dating(p.run.End))
	s.queued, err = pl.queuedItems(r.Records)
	return err
}

// Move implements source.Pager.
func (p *page) Move(ctx context.Context, r *source.Response, step source.Step) source.Step {
	pl, s := p.planner, &p.summary
	pl.pause, s.fresh, s.repeated = r.Interval, r.Records.Len(), len(r.Records.IDs())-r.Records.Len()
	switch {
	case s.stuck != nil:
		p.run.Sum, p.run.Again = s.tally.Sum, true
		step.Outcome, step.Err, step.Why = source.Retry, r.Attempt.Explain(s.stuck), source.WhyAgain
		return step
	case pl.Config.Lists:
		return p.startItemPage(ctx, step, r)
	}
	step.Why = p.move()
	return pl.finished(step)
}

// dating says how the ids of a window that ends at a time are dated. They go by that end, which none of its events
// is after, and are needed while a span may reach back there.
func (pl *planner) dating(end time.Time) source.Dating {
	if !pl.Config.Windowed {
		return pl.Memory.Clock.Dating()
	}
	const skew = 10 * time.Minute // how far the server's clock may be ahead
	if !pl.calendar.Closed {
		end = time.Now()
	}
	needed := pl.timeline.Planned.Add(-pl.calendar.Reach())
	for _, s := range pl.unread() {
		needed = window.Earlier(needed, s.Start)
	}
	return source.NewDating(end, needed.Add(-skew), max(pl.calendar.Reach()/2, skew))
}

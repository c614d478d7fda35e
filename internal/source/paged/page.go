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
	d       *planner
	run     *run
	epoch   int
	token   style.Token
	attempt source.Attempt
	// turn is of the reply that is being dealt with.
	turn turn
}

func (p *page) Prepare(ctx context.Context) (_ source.Fetch, err error) {
	if p.attempt.Request == nil {
		p.attempt, err = p.newAttempt(ctx)
	}
	return source.HTTP{Request: p.attempt.Request, Reader: p.d.Reader}, err
}

func (p *page) newAttempt(ctx context.Context) (source.Attempt, error) {
	d, s := p.d, p.d.Scope
	s.Data.Window, s.Data.Cursor = nil, d.style.Sent(p.token)
	if d.Config.Windowed {
		s.Data.Window = &template.Window{Start: p.run.Since.UTC(), End: p.run.End.UTC()}
	}
	readsOnlyCursor := d.Reads.Cursor && d.Reads.Body == nil && !d.Reads.Status && !d.Reads.ResponseHeader
	if s.Data.Cursor == nil && readsOnlyCursor {
		s.Data.Response = nil // so that the cursor of a first page prints as nothing, as it did the first time
	}
	a, err := s.NewAttempt(ctx, d.Config)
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
	d := p.d
	var params []source.Param
	add := func(name string, value any) {
		if name != "" && value != nil {
			params = append(params, source.Param{Name: name, Value: value})
		}
	}
	alone := d.style.Alone && !p.token.IsFirst()
	if !alone {
		add(d.sinceParam, d.Config.ParamFormat.Write(p.run.Since))
		add(d.untilParam, d.Config.ParamFormat.Write(p.run.End))
		if d.common.Limit > 0 {
			add(d.common.LimitParam, d.common.Limit)
		}
	}
	add(d.style.Param, d.style.Sent(p.token))
	err := source.Place(r, params, alone)
	if err == nil && d.style.IsLink && !p.token.IsFirst() {
		r.URL, err = source.ParseURL(p.token.String(), nil)
		r.Trusted = false
	}
	return err
}

func (p *page) Finish(ctx context.Context, reply *source.Reply) source.Step {
	d := p.d
	if p.epoch != p.run.epoch {
		return d.finished(source.Step{Outcome: source.Skip, Why: whyUnwanted})
	}
	d.heedClock(reply)
	d.triage.count(reply)
	step := d.Core.Finish(ctx, &p.attempt, reply, p)
	if step.Outcome == source.Retry {
		// The pages that were asked for ahead may by then no longer follow this one.
		p.run.discard()
		p.epoch, p.token = p.run.epoch, p.run.plan()
	}
	return step
}

// Follow implements source.Pager.
func (p *page) Follow(ctx context.Context, r *source.Response) (err error) {
	d := p.d
	p.turn, err = p.readTurn(ctx, r)
	if err != nil {
		return err
	}
	t := &p.turn
	unchanged := t.alike() && (p.run.Again || t.lead == stuck) && !d.Reader.Identify // where there are ids, they say more
	r.Discard = r.Discard || unchanged || t.lead == stuck && d.Config.Lists
	r.Dating = new(d.dating(p.run.End))
	t.queued, err = d.queuedItems(r.Records)
	return err
}

// Move implements source.Pager.
func (p *page) Move(ctx context.Context, r *source.Response, step source.Step) source.Step {
	d, t := p.d, p.turn
	d.pause, t.fresh, t.repeated = r.Interval, r.Records.Len(), len(r.Records.IDs())-r.Records.Len()
	switch {
	case t.lead == stuck:
		p.run.Sum, p.run.Again = t.tally.Sum, true
		step.Outcome, step.Err, step.Why = source.Retry, r.Attempt.Explain(t.stuck), source.WhyAgain
		return step
	case d.Config.Lists:
		return p.startItemPage(ctx, step, t, r)
	}
	step.Why = p.move(t)
	return d.finished(step)
}

// dating says how the ids of a window that ends at a time are dated. They go by that end, which none of its events
// is after, and are needed while a span may reach back there.
func (d *planner) dating(end time.Time) source.Dating {
	if !d.Config.Windowed {
		return d.Memory.Clock.Dating()
	}
	const skew = 10 * time.Minute // how far the server's clock may be ahead
	if !d.calendar.Closed {
		end = time.Now()
	}
	needed := d.timeline.Planned.Add(-d.calendar.Reach())
	for _, s := range d.unread() {
		needed = window.Earlier(needed, s.Start)
	}
	return source.NewDating(end, needed.Add(-skew), max(d.calendar.Reach()/2, skew))
}

package paging

import (
	"context"
	"errors"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/template"
)

// A page is the unit for one page of a lane.
type page struct {
	d       *declared
	lane    *lane
	epoch   int
	token   token
	attempt *attempt
}

func (p *page) Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error) {
	if p.attempt != nil {
		return p.attempt.request, p.d.reader, nil
	}
	d, s := p.d, p.d.scope
	s.data.Window, s.data.Cursor = p.window(), d.style.sent(p.token)
	if reads := d.archivist.reads; s.data.Cursor == nil && reads.Cursor && reads.Body == nil && !reads.Status && !reads.ResponseHeader {
		s.data.Response = nil // so that the cursor of a first page prints as nothing, as it did the first time
	}
	request, err := s.request(ctx, d.Source, mainRequest(d.Source), nil)
	if err == nil {
		err = p.address(request)
	}
	if err != nil {
		return nil, nil, err
	}
	p.attempt = &attempt{request: request, scope: s}
	return request, d.reader, nil
}

func (p *page) window() *template.Window {
	if !p.d.calendar.On {
		return nil
	}
	return &template.Window{Start: p.lane.Since.UTC(), End: p.lane.End.UTC()}
}

// address points a rendered request at the page.
func (p *page) address(r *httpclient.Request) error {
	paging, windows, style := p.d.Source.Paging, p.d.calendar, p.d.style
	var params []param
	add := func(name string, value any) {
		if name != "" && value != nil {
			params = append(params, param{name, value})
		}
	}
	alone := paging.CursorOnly && !p.token.isFirst()
	if !alone {
		add(windows.SinceParam, windows.Format.Write(p.lane.Since))
		add(windows.UntilParam, windows.Format.Write(p.lane.End))
		if paging.Limit > 0 {
			add(paging.LimitParam, paging.Limit)
		}
	}
	add(style.param, style.sent(p.token))
	err := place(r, params, alone)
	if err == nil && style.isLink && !p.token.isFirst() {
		r.URL, err = parseURL(p.token.String(), nil)
		r.Trusted = false
	}
	return err
}

func (p *page) Finish(ctx context.Context, reply *Reply) Step {
	d, a := p.d, p.attempt
	if p.epoch != p.lane.epoch {
		return d.finished(Step{Why: whyUnwanted})
	}
	d.heedClock(reply)
	d.triage.count(reply)
	v := d.judge(ctx, a, reply, d.Source.Skip)
	if v.Retry {
		return p.again(v.Step)
	}
	if p.attempt = nil; v.Err != nil {
		if d.heedError(ctx, &v, reply); v.Stop {
			return d.finished(v.Step)
		}
		return p.failed(v, reply)
	}
	v.Records = p.records(ctx, &v, reply)
	v.Stop = v.seen.truth(ctx, "stop", d.Source.Stop)
	interval := d.interval(ctx, &v.seen)
	stored := d.archivist.store(ctx, &v.seen, reply)
	t, err := p.turn(ctx, a.request, reply, v)
	if err = errors.Join(v.seen.err, err); err != nil {
		return p.again(v.abandon(a.explain(err)))
	}
	queued, err := d.queuedItems(v.Records)
	if err != nil {
		return p.again(v.abandon(err))
	}
	step, err := p.take(ctx, v, &t)
	if err != nil {
		return p.again(v.abandon(err))
	}
	d.remember(v.seen, stored, true)
	d.pause = interval
	switch {
	case t.stuck != nil:
		p.lane.Sum, p.lane.Again, step.Err = t.tally.Sum, true, a.explain(t.stuck)
		return p.again(step)
	case d.childReader != nil:
		return p.startFamily(ctx, step, t, reply, queued)
	}
	step.Why = p.move(t)
	return d.finished(step)
}

// records returns the events of a good reply. Those of one that is skipped still count in the paging,
// as far as they can be had.
func (p *page) records(ctx context.Context, v *verdict, reply *Reply) *decode.Batch {
	switch aside := v.seen; {
	case reply.Page.Misfit != nil:
		return nil
	case v.skipped:
		return p.d.records(ctx, &aside, reply)
	}
	return p.d.records(ctx, &v.seen, reply)
}

// take returns the step that delivers what is new on a page.
func (p *page) take(ctx context.Context, v verdict, t *turn) (step Step, err error) {
	d := p.d
	unchanged := t.alike && (p.lane.Again || t.stuck != nil) && !d.reader.Identify // where there are ids, they say more
	if v.skipped || unchanged || t.stuck != nil && d.childReader != nil {
		v.Records.Close()
	}
	step = Step{Records: v.Records, Moved: true, Stop: v.Stop}
	t.dating, step.ForgetBefore = d.dating(p.lane)
	if step.Seen, err = d.sift(ctx, v.Records, t.dating); err != nil {
		return Step{}, err
	}
	t.fresh, t.repeated = v.Records.Len() > 0, v.Records.Len() < len(v.Records.IDs())
	d.review(t.tally, "")
	return step, nil
}

// again has the page asked for again. Those that were asked ahead are discarded, as by then they may no
// longer follow it.
func (p *page) again(step Step) Step {
	p.lane.discard()
	p.epoch, p.token = p.lane.epoch, p.lane.plan()
	step.Why = whyAgain
	return step
}

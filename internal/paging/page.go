package paging

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/client"
	"http_loader/internal/config"
	"http_loader/internal/record"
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

func (p *page) Request(ctx context.Context) (*client.Request, *record.Reader, error) {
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
func (p *page) address(r *client.Request) error {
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
	d, l, a := p.d, p.lane, p.attempt
	if p.epoch != l.epoch {
		return d.finished(Step{})
	}
	v := d.judge(ctx, a, reply, d.Source.Skip)
	if v.Err != nil {
		p.goAlone()
	}
	if v.Retry {
		return v.Step
	}
	if p.attempt = nil; v.Err != nil {
		return p.failed(v, reply)
	}

	if reply.Page.Misfit == nil {
		v.Records = d.records(ctx, &v.seen, reply)
	}
	v.Stop = v.seen.truth(ctx, "stop", d.Source.Stop)
	interval := d.interval(ctx, &v.seen)
	stored := d.archivist.store(ctx, &v.seen, reply)
	t, err := p.turn(ctx, a.request, reply, v.Records.Tally())
	if err = errors.Join(v.seen.err, err); err != nil {
		return d.abandon(v, a.explain(err))
	}
	unchanged := l.Again && t.tally.Sum == l.Sum && !d.reader.Identify // where there are ids, they say more
	if v.skipped || unchanged || t.stuck != nil && d.childReader != nil {
		v.Records.Close()
	}

	step := Step{Records: v.Records, Moved: true, Stop: v.Stop}
	dating, forgetBefore := d.dating(l)
	if step.Seen, err = d.sift(ctx, v.Records, dating); err != nil {
		return d.abandon(v, err)
	}
	t.repeated, step.ForgetBefore = v.Records.Len() < len(v.Records.IDs()), forgetBefore
	d.review(t.tally, "")
	d.remember(v.seen, stored, true)
	d.poll.interval, l.touchedAt = interval, time.Now()
	d.heedClock(l, reply)
	switch {
	case t.stuck != nil:
		p.goAlone()
		l.Sum, l.Again, step.Err = t.tally.Sum, true, a.explain(t.stuck)
		return step
	case d.childReader != nil:
		return p.startFamily(step, t, reply, dating)
	}
	p.move(t)
	return d.finished(step)
}

// goAlone discards the pages that were asked ahead of this one. It is asked again, and by then they
// may no longer follow it.
func (p *page) goAlone() {
	p.lane.discard()
	p.epoch, p.token = p.lane.epoch, p.lane.plan(p.d.turn)
}

// restartWait spaces the restarts of a lane, each of which begins with a page that succeeds.
func restartWait(restarts int) time.Duration {
	return min(time.Second<<min(restarts-1, 10), 5*time.Minute)
}

// failed decides what follows a failure. Unless the lane is given up, the unit is tried again.
func (p *page) failed(v verdict, reply *Reply) Step {
	d, l := p.d, p.lane
	hasToken := !l.Token.isFirst() && (!d.style.numbered || v.action == resetAction)
	switch {
	case errors.Is(v.Err, record.ErrTooLarge) && d.halve(l, "a page is over max_response_size"):
		return d.finished(Step{Moved: true})
	case v.action == skipAction:
		return p.skip(v)
	case v.resets(reply, d.Source.OnError) && hasToken:
		if !d.calendar.On {
			d.Lost("possible gap: the server refused the saved cursor, so the source starts from its first page")
		} else if l.Restarts > 0 && d.halve(l, "its cursor was refused again") {
			d.Log.Warn(v.Err.Error())
			return d.finished(Step{Moved: true})
		}
		l.restart()
		v.Err = fmt.Errorf("%w; the cursor is dropped, and the source falls back to %s", v.Err, p.fallback())
		v.Moved, v.Retry, v.Wait = true, l.Restarts == 1, max(v.Wait, restartWait(l.Restarts))
	case v.action != noAction || !refused(reply):
	case hasToken:
		v.Err = fmt.Errorf("%w; if the server no longer knows this cursor, set on_error to reset, or give the source a time window", v.Err)
	case d.style.numbered && !l.Token.isFirst():
		v.Err = fmt.Errorf("%w; if that is how the API answers past its last page, set has_more_path", v.Err)
	case d.calendar.On:
		v.Err = fmt.Errorf("%w; if the range %s is too old or too long for the API, set retention or window", v.Err, l.span)
	}
	// While this is tried again and again, the window may age out.
	l.discard()
	if d.keepRetained(l); l.End.After(l.Start) || !d.calendar.On || l.Proven {
		p.goAlone()
		return v.Step
	}
	return d.finished(Step{Moved: true})
}

func (p *page) fallback() string {
	if p.d.calendar.On {
		return "its watermark, " + p.lane.Fresh.UTC().Format(time.RFC3339)
	}
	return "its first page"
}

// skip gives up a numbered page, or else the rest of the lane.
func (p *page) skip(v verdict) Step {
	d, l := p.d, p.lane
	next, _ := d.style.next(context.Background(), l.Token, &Reply{}, 0)
	// A server that fails on every page must not keep us counting for ever.
	if l.repeats++; d.style.numbered && next != l.Token && l.repeats < maxRepeats {
		d.Lost(fmt.Sprintf("error_action skips the page at %d, so its events are lost: %v", d.style.number(l.Token), v.Err))
		l.discard()
		l.Token = next
		return d.finished(Step{Moved: true})
	}
	what := "this poll"
	if d.calendar.On {
		what = "the range " + l.span.String()
	}
	d.Lost(fmt.Sprintf("error_action skips the rest of %s, so its events are lost: %v", what, v.Err))
	d.close(l)
	return d.finished(Step{Moved: true})
}

// halve replaces a lane by the halves of its window, if it has any.
func (d *declared) halve(l *lane, why string) bool {
	if !d.calendar.halve(&d.timeline, l.span) {
		return false
	}
	d.Log.Debug("the window " + l.span.String() + " is halved, as " + why)
	d.close(l)
	return true
}

// heedClock keeps the watermark from passing the server's clock: events that it has yet to date would
// fall before it.
func (d *declared) heedClock(l *lane, reply *Reply) {
	const resolution, implausible = 2 * time.Second, 24 * time.Hour
	date, err := http.ParseTime(reply.Header.Get("Date"))
	if ahead := l.End.Sub(date); err != nil || ahead <= resolution || ahead > implausible || d.Range != nil {
		return
	}
	d.timeline.Planned = later(d.timeline.Floor, earlier(d.timeline.Planned, d.calendar.floor(date.Add(-d.calendar.Delay))))
}

// hasMore evaluates has_more_path. Nothing there says nothing, so a misspelt path ends no poll early.
func (d *declared) hasMore(ctx context.Context, reply *Reply) (more, said bool, err error) {
	if reply.Page.Body == nil {
		return false, false, nil
	}
	value, err := first(ctx, d.Source.Paging.HasMorePath, reply.Page.Body)
	if err != nil {
		return false, false, &config.Error{Key: "has_more_path", Err: err}
	}
	if text, ok := value.(string); ok {
		if truth, err := config.ParseBool(text); err == nil {
			return truth, true, nil
		}
	}
	return !isEmpty(value), value != nil, nil
}

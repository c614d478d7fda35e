package paged

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/source"
)

// Failed implements source.Pager.
func (p *page) Failed(ctx context.Context, r *source.Response) source.Step {
	d, l := p.d, p.run
	d.HeedStatus(ctx, r)
	begun := !l.Token.IsFirst()
	switch {
	case r.Stop:
		return d.finished(d.StopAt(r))
	case errors.Is(r.Err, decode.ErrTooLarge) && d.halve(l, "a page is over max_response_size"):
		return d.finished(source.Step{Moved: true, Why: whyHalved})
	case !begun && r.Refused() && d.nudges(l):
		l.restart()
		r.Transient = true
		return d.dropped(r.Restart(source.WhyStartOver))
	case !begun && d.aged(l):
		l.discard() // the run is trimmed before it is given another task
		return d.dropped(r.Restart(source.WhyStartOver))
	case r.Action == source.SkipAction:
		return p.skip(ctx, r)
	case begun && r.Resets(d.Config.OnError) && (!d.style.Numbered || r.Action == source.ResetAction),
		d.aged(l) && r.Reply.Refused():
		return p.fallBack(r)
	case r.Action == source.ResetAction:
		return p.resetFirst(r)
	case !r.Refused():
	case begun && d.style.Numbered:
		r.Advise("if that is how the API answers past its last page, set has_more_path")
	case begun:
		r.Advise("if the server no longer knows this cursor, set on_error to reset, or give the source a time window")
	case d.Config.Windowed:
		r.Advise("if the range %s is too old or too long for the API, set retention or window", l.Span)
	}
	return r.Retry()
}

// fallBack drops a token that the server has refused.
func (p *page) fallBack(r *source.Response) source.Step {
	d, l := p.d, p.run
	place := "its watermark, " + l.Fresh.UTC().Format(time.RFC3339)
	if !d.Config.Windowed {
		place = "its first page"
		d.Lost("possible gap: the server refused the saved cursor, so the source starts from its first page")
	}
	r.Advise("the cursor is dropped, and the source falls back to %s", place)
	d.startOver(l, "its cursor was refused again")
	r.Transient, r.Delay = l.Restarts <= d.wholeRestarts(), max(r.Delay, source.RestartDelay(l.Restarts))
	return d.dropped(r.Restart(source.WhyStartOver))
}

// resetFirst does what error_action's reset can mean where there is no token to drop: setup_url is
// called again, or else a window that keeps failing is halved.
func (p *page) resetFirst(r *source.Response) source.Step {
	d, l := p.d, p.run
	if d.setup.URL != nil {
		d.setUp, d.setupChecked = "", false
		l.restart()
	} else {
		d.startOver(l, "error_action gives reset for it again")
	}
	r.Delay = max(r.Delay, source.RestartDelay(l.Restarts))
	return d.dropped(r.Restart(source.WhyStartOver))
}

// startOver has a run's window read again. When that is no cure it is read in halves, which are over sooner.
func (d *planner) startOver(l *run, why string) {
	if l.Restarts < d.wholeRestarts() || !d.halve(l, why) {
		l.restart()
	}
}

// wholeRestarts is how often a window is read again before it is halved. The second time, it may pass max_pages.
func (d *planner) wholeRestarts() int {
	if d.Config.MaxPages > 0 {
		return 2
	}
	return 1
}

// halve replaces a run by the halves of its window, if it has any.
func (d *planner) halve(l *run, why string) bool {
	if !d.calendar.Halve(&d.timeline, l.Span) {
		return false
	}
	d.Log.Debug(fmt.Sprintf("the window %s is halved, as %s", l.Span, why))
	d.close(l)
	return true
}

// skip gives up a numbered page, or else the rest of the run.
func (p *page) skip(ctx context.Context, r *source.Response) source.Step {
	d, l := p.d, p.run
	step := source.Step{Moved: true, Why: whySkipped}
	// A server that fails on every page must not keep us counting for ever.
	l.Repeats++
	if d.style.Numbered && l.Repeats < source.MaxRepeats {
		next, _ := d.style.Next(ctx, l.Token, nil, 0) // counting cannot fail
		if number := d.style.Number(l.Token); d.style.Number(next) != number {
			d.Lost(fmt.Sprintf("error_action skips the page at %d, so its events are lost: %v", number, r.Err))
			l.discard()
			l.Token, l.Count = next, l.Count+max(d.common.Limit, l.size)
			return d.finished(step)
		}
	}
	what := "this poll"
	if d.Config.Windowed {
		what = fmt.Sprint("the range ", l.Span)
	}
	d.Lost(fmt.Sprintf("error_action skips the rest of %s, so its events are lost: %v", what, r.Err))
	d.close(l)
	return d.finished(step)
}

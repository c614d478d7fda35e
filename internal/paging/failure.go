package paging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"http_loader/internal/decode"
)

// failed decides what follows a page's failure.
func (p *page) failed(v verdict, reply *Reply) Step {
	d, l := p.d, p.lane
	begun := !l.Token.isFirst()
	switch {
	case errors.Is(v.Err, decode.ErrTooLarge) && d.halve(l, "a page is over max_response_size"):
		return d.finished(Step{Moved: true, Why: whyHalved})
	case !begun && v.action == noAction && refused(reply) && d.nudges(l):
		l.restart()
		v.Retry, v.Why = true, whyStartOver
		return d.givenUp(v.Step)
	case !begun && d.aged(l):
		l.discard() // the lane is trimmed before it is given another unit
		v.Why = whyStartOver
		return d.givenUp(v.Step)
	case v.action == skipAction:
		return p.skip(v)
	case begun && v.resets(reply, d.Source.OnError) && (!d.style.numbered || v.action == resetAction),
		d.aged(l) && refused(reply):
		return p.fallBack(v)
	case v.action == resetAction:
		return p.resetFirst(v)
	case v.action != noAction || !refused(reply):
	case begun && d.style.numbered:
		v.Err = fmt.Errorf("%w; if that is how the API answers past its last page, set has_more_path", v.Err)
	case begun:
		v.Err = fmt.Errorf("%w; if the server no longer knows this cursor, set on_error to reset, or give the source a time window", v.Err)
	case d.calendar.On:
		v.Err = fmt.Errorf("%w; if the range %s is too old or too long for the API, set retention or window", v.Err, l.span)
	}
	return p.again(v.Step)
}

// fallBack drops a token that the server has refused.
func (p *page) fallBack(v verdict) Step {
	d, l := p.d, p.lane
	place := "its watermark, " + l.Fresh.UTC().Format(time.RFC3339)
	if !d.calendar.On {
		place = "its first page"
		d.Lost("possible gap: the server refused the saved cursor, so the source starts from its first page")
	}
	v.Err = fmt.Errorf("%w; the cursor is dropped, and the source falls back to %s", v.Err, place)
	d.startOver(l, "its cursor was refused again")
	v.Retry, v.Wait, v.Why = l.Restarts <= d.wholeRestarts(), max(v.Wait, restartWait(l.Restarts)), whyStartOver
	return d.givenUp(v.Step)
}

// resetFirst does what error_action's reset can mean where there is no token to drop: setup_url is
// called again, or else a window that keeps failing is halved.
func (p *page) resetFirst(v verdict) Step {
	d, l := p.d, p.lane
	if d.Source.Setup.URL != nil {
		d.setUp, d.setupChecked = "", false
		l.restart()
	} else {
		d.startOver(l, "error_action gives reset for it again")
	}
	v.Wait, v.Why = max(v.Wait, restartWait(l.Restarts)), whyStartOver
	return d.givenUp(v.Step)
}

// startOver has a lane's window read again. When that is no cure it is read in halves, which are over sooner.
func (d *declared) startOver(l *lane, why string) {
	if l.Restarts < d.wholeRestarts() || !d.halve(l, why) {
		l.restart()
	}
}

// wholeRestarts is how often a window is read again before it is halved. The second time, it may pass max_pages.
func (d *declared) wholeRestarts() int {
	if d.Source.Paging.MaxPages > 0 {
		return 2
	}
	return 1
}

// restartWait spaces the restarts of a lane, each of which begins with a page that succeeds.
func restartWait(restarts int) time.Duration {
	return min(time.Second<<min(max(restarts-1, 0), 10), 5*time.Minute)
}

// halve replaces a lane by the halves of its window, if it has any.
func (d *declared) halve(l *lane, why string) bool {
	if !d.calendar.halve(&d.timeline, l.span) {
		return false
	}
	d.Log.Debug(fmt.Sprintf("the window %s is halved, as %s", l.span, why))
	d.close(l)
	return true
}

// skip gives up a numbered page, or else the rest of the lane.
func (p *page) skip(v verdict) Step {
	d, l := p.d, p.lane
	step := Step{Moved: true, Why: whySkipped}
	// A server that fails on every page must not keep us counting for ever.
	if l.repeats++; d.style.numbered && l.repeats < maxRepeats {
		next, _ := d.style.next(context.Background(), l.Token, nil, 0) // counting cannot fail
		if number := d.style.number(l.Token); d.style.number(next) != number {
			d.Lost(fmt.Sprintf("error_action skips the page at %d, so its events are lost: %v", number, v.Err))
			l.discard()
			l.Token, l.Count = next, l.Count+max(d.Source.Paging.Limit, l.size)
			return d.finished(step)
		}
	}
	what := "this poll"
	if d.calendar.On {
		what = fmt.Sprint("the range ", l.span)
	}
	d.Lost(fmt.Sprintf("error_action skips the rest of %s, so its events are lost: %v", what, v.Err))
	d.close(l)
	return d.finished(step)
}

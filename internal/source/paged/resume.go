package paged

import (
	"slices"
	"time"

	"http_loader/internal/source"
	"http_loader/internal/source/paged/window"
)

// maxMisses is how many polls a cursor has to bring an event, after a sweep has found one. The first may
// have been asked before the event was there.
const maxMisses = 3

// rests reports whether the next poll goes on from where a run has ended, and leaves it at that token.
func (p *page) rests(t turn) bool {
	d, l := p.d, p.run
	switch {
	case d.calendar.Closed || d.style.Numbered || l.Sweep || d.Range != nil:
		return false
	case !t.next.IsFirst():
		l.Again, l.Token, l.Proven = t.same(), t.next, true
		return true
	case l.Token.IsFirst():
		return false
	}
	l.Again = true
	if d.Config.Windowed {
		// The watermark is the safer place, unless this token is known to be one to resume from.
		return l.Proven && t.tally.Met == 0
	}
	return l.Proven || t.tally.Met == 0 && !t.lead.said()
}

// weigh takes note of what a page shows about the token that polls are resumed from.
func (d *planner) weigh(l *run, t turn) {
	if t.tally.Met > 0 {
		l.Misses = 0
	}
	for _, other := range d.runs {
		if l.Sweep && t.fresh > 0 && other.Proven {
			other.Misses = max(other.Misses, 1)
		}
	}
}

// resting returns the run that rests at the end of the last poll, or nil. It drops one that may be at
// the end of a list that grows at its start, or at a cursor that has died without an error.
func (d *planner) resting() *run {
	i := slices.IndexFunc(d.runs, func(l *run) bool { return l.Resting })
	if i < 0 {
		return nil
	}
	l := d.runs[i]
	switch {
	case l.Misses >= maxMisses:
		d.Warn("missed", "a sweep found events that the saved link or cursor does not bring, so it is dropped; "+
			"if the API lists the newest first, set until_param")
		d.timeline.SweptAt = d.timeline.SweptAt.Add(-window.SweepEvery) // for what it has missed since
	case !l.Proven && d.Reader.Identify && time.Since(d.timeline.SweptAt) >= window.SweepEvery:
	default:
		return l
	}
	d.close(l)
	return nil
}

// beginRun starts the next run of pages of a source without time windows. Ids age only here, so none is
// forgotten while a run that may show it again is unfinished.
func (d *planner) beginRun() {
	d.Memory.Clock.Tick()
	if l := d.resting(); l != nil {
		l.resume(window.Span{})
		return
	}
	d.timeline.SweptAt = time.Now().Round(0)
	d.open(window.Span{})
}

func (l *run) resume(s window.Span) {
	l.Span, l.Resting, l.Count = s, false, 0
	l.Trail = source.Trail{}
	if l.Misses > 0 {
		l.Misses++
	}
}

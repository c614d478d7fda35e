package paging

import (
	"slices"
	"time"
)

// maxDoubts is how many polls a cursor has to bring an event, after a sweep has found one. The first may
// have been asked before the event was there.
const maxDoubts = 3

// rests reports whether the next poll goes on from where a lane has ended, and leaves it at that token.
func (p *page) rests(t turn) bool {
	d, l := p.d, p.lane
	switch {
	case d.calendar.Closed || d.style.numbered || l.Sweep || d.Range != nil:
		return false
	case !t.next.isFirst():
		l.Again, l.Token, l.Proven = t.same, t.next, true
		return true
	case l.Token.isFirst():
		return false
	}
	l.Again = true
	if d.calendar.On {
		// The watermark is the safer place, unless this token is known to be one to resume from.
		return l.Proven && t.tally.Met == 0
	}
	return l.Proven || t.tally.Met == 0 && !t.said
}

// weigh takes note of what a page shows about the token that polls are resumed from.
func (d *declared) weigh(l *lane, t turn) {
	if t.tally.Met > 0 {
		l.Doubts = 0
	}
	for _, other := range d.lanes {
		if l.Sweep && t.fresh && other.Proven {
			other.Doubts = max(other.Doubts, 1)
		}
	}
}

// resting returns the lane that rests at the end of the last poll, or nil. It drops one that may be at
// the end of a list that grows at its start, or at a cursor that has died without an error.
func (d *declared) resting() *lane {
	i := slices.IndexFunc(d.lanes, func(l *lane) bool { return l.Resting })
	if i < 0 {
		return nil
	}
	l := d.lanes[i]
	switch {
	case l.Doubts >= maxDoubts:
		d.warn("doubt", "a sweep found events that the saved link or cursor does not bring, so it is dropped; "+
			"if the API lists the newest first, set until_param")
		d.timeline.SweptAt = d.timeline.SweptAt.Add(-sweepEvery) // for what it has missed since
	case !l.Proven && d.reader.Identify && time.Since(d.timeline.SweptAt) >= sweepEvery:
	default:
		return l
	}
	d.close(l)
	return nil
}

// beginRun starts the next run of pages of a source without time windows. Ids age only here, so none is
// forgotten while a run that may show it again is unfinished.
func (d *declared) beginRun() {
	d.memory.Clock.tick()
	if l := d.resting(); l != nil {
		l.resume(span{})
		return
	}
	d.timeline.SweptAt = time.Now().Round(0)
	d.open(span{})
}

func (l *lane) resume(s span) {
	l.span, l.Resting, l.Count = s, false, 0
	l.visited, l.repeats, l.pacer = nil, 0, pacer{}
	if l.Doubts > 0 {
		l.Doubts++
	}
}

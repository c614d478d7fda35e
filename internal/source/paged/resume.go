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
func (p *page) rests(s summary) bool {
	pl, run := p.planner, p.run
	switch {
	case pl.calendar.Closed || pl.style.Numbered || run.Sweep || pl.Range != nil:
		return false
	case !s.next.IsFirst():
		run.Again, run.Token, run.Proven = s.same, s.next, true
		return true
	case run.Token.IsFirst():
		return false
	}
	run.Again = true
	if pl.Config.Windowed {
		// The watermark is the safer place, unless this token is known to be one to resume from.
		return run.Proven && s.tally.Met == 0
	}
	return run.Proven || s.tally.Met == 0 && !s.said
}

// countMisses takes note of what a page shows about the token that polls are resumed from.
func (pl *planner) countMisses(run *run, s summary) {
	if s.tally.Met > 0 {
		run.Misses = 0
	}
	for _, other := range pl.runs {
		if run.Sweep && s.fresh > 0 && other.Proven {
			other.Misses = max(other.Misses, 1)
		}
	}
}

// resting returns the run that rests at the end of the last poll, or nil. It drops one that may be at
// the end of a list that grows at its start, or at a cursor that has died without an error.
func (pl *planner) resting() *run {
	i := slices.IndexFunc(pl.runs, func(r *run) bool { return r.Resting })
	if i < 0 {
		return nil
	}
	run := pl.runs[i]
	switch {
	case run.Misses >= maxMisses:
		pl.Warn("missed", "a sweep found events that the saved link or cursor does not bring, so it is dropped; "+
			"if the API lists the newest first, set until_param")
		pl.timeline.SweptAt = pl.timeline.SweptAt.Add(-window.SweepEvery) // for what it has missed since
	case !run.Proven && pl.Reader.Identify && time.Since(pl.timeline.SweptAt) >= window.SweepEvery:
	default:
		return run
	}
	pl.close(run)
	return nil
}

// beginRun starts the next run of pages of a source without time windows. Ids age only here, so none is
// forgotten while a run that may show it again is unfinished.
func (pl *planner) beginRun() {
	pl.Memory.Clock.Tick()
	if run := pl.resting(); run != nil {
		run.resume(window.Span{})
		return
	}
	pl.timeline.SweptAt = time.Now().Round(0)
	pl.open(window.Span{})
}

func (r *run) resume(s window.Span) {
	r.Span, r.Resting, r.Count = s, false, 0
	r.Trail = source.Trail{}
	if r.Misses > 0 {
		r.Misses++
	}
}

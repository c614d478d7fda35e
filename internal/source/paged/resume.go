package paged

import (
	"slices"
	"time"

	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/internal/source/paged/window"
)

// maxMisses is how many polls a cursor has to bring an event, after a sweep has found one. The first may
// have been asked before the event was there.
const maxMisses = 3

// rests reports whether the next poll goes on from where a run has ended.
func (p *page) rests(s summary) bool {
	pl, run := p.planner, p.run
	// The end of a list that grows at its start, or of a scroll, never brings more. Without ids, reading such a
	// list from its start repeats it, so that waits for proof.
	deadEnd := pl.habits.GrowsAtStart || pl.Reader.Identify && (run.order.descends() || pl.habits.Descends || pl.habits.Scrolls)
	switch {
	case pl.calendar.Closed || pl.style.Numbered || run.Sweep || pl.Range != nil || deadEnd && !run.Ahead:
		return false
	case !s.next.IsFirst():
		return true
	case run.Token.IsFirst():
		return false
	case pl.Config.Windowed:
		// The watermark is the safer place, unless this token is known to be one to resume from.
		return run.Proven && s.tally.Met == 0
	}
	return run.Proven || s.tally.Met == 0 && !s.said
}

// rest leaves a run at the token that the next poll goes on from.
func (p *page) rest(s summary) {
	run := p.run
	run.discard()
	run.Ahead = p.ahead(s)
	run.Resting, run.Restarts, run.Again = true, 0, s.next.IsFirst() || s.same
	if !s.next.IsFirst() {
		run.Token, run.Proven = s.next, true
	}
	if !run.Again {
		run.count(s.copies)
	}
}

// ahead reports whether new events are known to come after the token that a run ends at.
func (p *page) ahead(s summary) bool {
	run := p.run
	listIsEmpty := !run.resumed && run.Count == 0 && !s.next.IsFirst() // so the token is of no event
	return run.Ahead || run.resumed && run.shift.fresh > 0 || run.order.ascends() && !p.planner.habits.Scrolls || listIsEmpty
}

// checkResting looks now and then at the start of a list whose end has never brought an event, in case it grows there.
func (p *page) checkResting(s summary, rest func() string) (why string) {
	pl, run := p.planner, p.run
	due := run.strikes > 0 || pl.Memory.Index >= max(pl.checks.PaidAt, checkPrice)
	if !due || !run.resumed || p.ahead(s) || !pl.Reader.Identify && pl.habits.Newest.IsZero() {
		return rest()
	}
	q := p.query
	q.token, q.since = style.Token{}, window.Later(q.since, pl.timeline.Heard)
	return p.startCheck([]control{{
		query: q,
		judge: func(f findings) verdict {
			if newest := f.tally.Times.Newest; !newest.IsZero() {
				return verdict{refuted: newest.After(pl.habits.Newest)}
			}
			return verdict{refuted: len(f.seen) > 0 && !f.seen[0]}
		},
		refuted: func() source.Step {
			run.strikes++ // the first time, the event may have come after the token was asked
			if run.strikes > 1 {
				pl.leaveEnd(run)
			}
			return pl.dropped(source.Step{Outcome: source.Skip, Why: source.WhyInDoubt})
		},
	}}, rest)
}

// leaveEnd has a list that has grown at its start read from there, now and in future.
func (pl *planner) leaveEnd(run *run) {
	pl.habits.GrowsAtStart = true
	message := "the saved link or cursor does not bring the new events, so each poll reads the list from its start"
	if !pl.Reader.Identify {
		message += ", and repeats its events; set id_path"
	}
	pl.Log.Warn(message)
	run.Start = window.Earlier(run.Start, pl.timeline.Heard)
	run.restart()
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
		pl.Warn("missed", "a re-read has found events that the saved link or cursor does not bring, so it is dropped, "+
			"and the time since its last event is read again")
		pl.timeline.Planned = window.Later(pl.timeline.Ladder.Kept, window.Earlier(pl.timeline.Planned, pl.timeline.Heard))
	case !run.Proven && pl.Reader.Identify && time.Since(pl.timeline.SweptAt) >= window.SweepEvery:
	default:
		return run
	}
	pl.close(run)
	return nil
}

// beginRun starts the next run of pages of a source without time windows. Ids age only here, so none is
// forgotten while a run that may show it again is unfinished, or while the list may have to be read from its start.
func (pl *planner) beginRun() {
	run := pl.resting()
	if run == nil || run.Ahead {
		pl.Memory.Clock.Tick()
	}
	if run != nil {
		run.resume(window.Span{})
		return
	}
	sinceSweep := time.Since(pl.timeline.SweptAt)
	brief := pl.habits.Descends && pl.Config.Events.IDPath != nil && sinceSweep >= 0 && sinceSweep < window.SweepEvery && !pl.checks.Unchecked
	if !brief {
		pl.timeline.SweptAt = time.Now().Round(0)
	}
	pl.open(window.Span{}).Brief = brief
}

func (r *run) resume(s window.Span) {
	*r = run{bookmark: r.bookmark, epoch: r.epoch, singles: r.singles, resumed: true}
	r.Span, r.Resting, r.Count = s, false, 0
	if r.Misses > 0 {
		r.Misses++
	}
}

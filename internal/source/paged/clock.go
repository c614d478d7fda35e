package paged

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"http_loader/internal/source"
	"http_loader/internal/source/paged/window"
)

// wrongClock is the difference between two clocks at which one of them is taken to be wrong.
const wrongClock = time.Hour

// serverNow is the present by the server's clock, if that is ahead of ours or ours is wrong.
func (pl *planner) serverNow() time.Time { return time.Now().Add(pl.ahead) }

// readServerClock reads the server's clock. If that is behind, the watermark must not pass it: events that the
// server has yet to date would fall before it.
func (pl *planner) readServerClock(reply *source.Reply) {
	const resolution, mostAhead, mostBehind = 2 * time.Second, 24 * time.Hour, 10 * 365 * 24 * time.Hour
	if !pl.Config.Windowed {
		return
	}
	date, err := http.ParseTime(reply.Header.Get("Date"))
	behind := reply.SentAt.Sub(date)
	if err != nil || behind < -mostAhead || behind > mostBehind {
		return
	}
	newest := window.Later(reply.Page.Records.Tally().Times.Newest, pl.habits.Newest)
	if behind > 24*time.Hour && newest.After(date.Add(24*time.Hour)) {
		return // the server's own events show its header to be wrong
	}
	pl.ahead = max(0, date.Sub(reply.ReceivedAt))
	if pl.Range != nil || pl.live != nil {
		return
	}
	trimmed := pl.trimmed
	pl.trimmed = window.Span{}
	if behind-pl.timeline.Ladder.Lag > wrongClock {
		pl.undoWrongClock(behind, trimmed)
	}
	if behind <= resolution {
		pl.timeline.Ladder.BoundLag(0, reply.ReceivedAt.Sub(date)-resolution)
		return
	}
	pl.timeline.Ladder.BoundLag(behind.Truncate(time.Second), reply.ReceivedAt.Sub(date).Truncate(time.Second)+time.Second)
	theirs := pl.calendar.Floor(date.Add(-pl.calendar.Delay))
	pl.timeline.Planned = window.Later(pl.Watermark(), window.Earlier(pl.timeline.Planned, theirs))
	if behind > wrongClock {
		pl.ahead = -behind
		pl.Warn("clock", fmt.Sprintf("this machine's clock is %s ahead of the API's, so the watermark follows the API's", behind.Round(time.Minute)))
		pl.turnBack(theirs, wrongClock)
	}
}

// undoWrongClock has the time read that has been left out by our clock, which has just proved to be ahead.
func (pl *planner) undoWrongClock(ahead time.Duration, trimmed window.Span) {
	t := &pl.timeline
	if !trimmed.Empty() {
		t.Add(window.Span{Start: trimmed.Start, End: trimmed.End.Add(pl.calendar.Step), Fresh: trimmed.Start})
	}
	if t.Afloat && pl.Memory.Index == 0 {
		pl.calendar.Anchor(t, ahead)
		pl.retractMarks(t.Floor)
	}
}

// hear takes note of a window that has brought events. That shows that the time before it had come when it was read, if
// it was read in one go with this, or if an event is recent enough to show that our clock is right.
func (pl *planner) hear(run *run, s summary) {
	t, newest := &pl.timeline, cmp.Or(s.tally.Times.Newest, run.Start) // a resume cursor brings events whatever the window
	if pl.inOneGo || t.Planned.Sub(newest) <= pl.pollLength() {
		t.Heard, t.Afloat = window.Later(t.Heard, window.Earlier(run.Start, newest)), false
	}
}

// pollLength is the most time that a poll asks for, unless it has to catch up.
func (pl *planner) pollLength() time.Duration {
	return 2*(pl.pause+pl.calendar.Step) + pl.Config.Jitter + pl.calendar.Overlap
}

// checkOwnClock notices that our clock has been put back.
func (pl *planner) checkOwnClock() {
	t := &pl.timeline
	polls := pl.Config.Windowed && pl.Range == nil && pl.live == nil
	if polls && (!t.Planned.Equal(t.Floor) || t.Afloat) { // start_from may name a time to come
		pl.turnBack(time.Now(), max(pl.calendar.Overlap, time.Minute))
	}
}

// turnBack takes back the time that was asked for before it had come, if the watermark lies over a margin after the present.
func (pl *planner) turnBack(present time.Time, margin time.Duration) {
	if lead := pl.timeline.Planned.Sub(present); lead > margin {
		pl.calendar.TurnBack(&pl.timeline, present, pl.pollLength()+pl.calendar.Delay)
		pl.retractMarks(window.Later(pl.timeline.Floor, pl.calendar.Final(pl.timeline)))
		pl.Warn("turned", fmt.Sprintf("the watermark is %s in the future, so a clock has been wrong; the time since %s is read again",
			lead.Round(time.Second), pl.timeline.Planned.UTC().Format(time.RFC3339)))
	}
}

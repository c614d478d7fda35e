package paged

import (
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
	if behind <= resolution || pl.Range != nil || pl.live != nil {
		return
	}
	theirs := pl.calendar.Floor(date.Add(-pl.calendar.Delay))
	pl.timeline.Planned = window.Later(pl.Watermark(), window.Earlier(pl.timeline.Planned, theirs))
	if behind > wrongClock {
		pl.ahead = -behind
		pl.Warn("clock", fmt.Sprintf("this machine's clock is %s ahead of the API's, so the watermark follows the API's", behind.Round(time.Minute)))
		pl.turnBack(theirs, wrongClock)
	}
}

// turnBack takes back the time that was asked for before it had come, if the watermark lies over a margin after the present.
func (pl *planner) turnBack(present time.Time, margin time.Duration) {
	if lead := pl.timeline.Planned.Sub(present); lead > margin {
		pl.calendar.TurnBack(&pl.timeline, present)
		pl.Warn("turned", fmt.Sprintf("the watermark is %s in the future, so a clock has been wrong; the time since %s is read again",
			lead.Round(time.Second), pl.timeline.Planned.UTC().Format(time.RFC3339)))
	}
}

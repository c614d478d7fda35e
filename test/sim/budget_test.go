package sim_test

import (
	"math/bits"
	"time"
)

// stormRequests is more than any world needs, whatever its config. Further ones get no answer.
const stormRequests = 12_000

// A tally is how hard a run was.
type tally struct {
	uptime             time.Duration
	requests, failures int
	lies               int
	setbacks           int // passes that have ended
	unsaved            int // requests whose outcome they had not saved
}

// budget is how many requests a run may make. An idle poll is one, and checks add a tenth.
func (w *world) budget(t tally) int {
	const firstChecks = 10
	size := w.Limit
	if w.PageCap > 0 {
		size = w.PageCap
	}
	pages := len(w.events)/size + 2 // of everything
	polls, age := int(t.uptime/w.Interval)+t.setbacks, w.present().Sub(epoch)+w.StartFrom
	ranges := polls*w.windows(w.Interval+w.Overlap) + w.windows(age-t.uptime)
	passes := 2 + int((w.Overlap+w.Step+w.Delay+w.Behind.Abs())/w.Interval) // over any one event
	if w.windowed() && w.Sweep > w.Overlap {
		// Two ages, each about once an hour. The second follows the first where the evidence asks for it.
		rereads := 2 * (1 + int(t.uptime/max(w.Interval, min(55*time.Minute, w.Sweep/2))) + t.setbacks)
		ranges, passes = ranges+rereads+2*w.windows(age-w.StartFrom+2*time.Hour), passes+2
		if w.Kind != closedWindow {
			passes += rereads // each reads on to the present
		}
	}
	for _, i := range w.Incidents {
		if i.What == backfill || i.What == clockChange || i.What == edit {
			ranges, passes = ranges+(1+int(i.Span/(6*time.Hour)))*w.windows(6*time.Hour)+w.windows(w.Ahead), passes+1
		}
	}
	if w.Twist == wrongClock { // each poll goes by our clock, in case it is Date that is wrong
		ranges += polls * (w.windows(w.Ahead) - 1)
	}
	if w.Idle != emptyList || t.lies > 0 { // an answer in doubt is asked for again, and its range is read again
		doubts := 1 + t.lies
		ranges, passes = ranges+doubts*(3+w.windows(age)), passes+doubts
	}
	if w.Twist == scrolling || w.Twist == shrinking { // their pages are read from the first again
		passes += 1 + t.failures + t.setbacks
	}
	reading := passes * pages
	switch {
	case w.Kind == wholeList:
		reading = (polls + passes) * pages
	case w.Kind == stream && w.Trails:
		reading += min(polls, int(t.uptime/time.Hour)+t.setbacks) * pages // its end is not known to be one to resume from
	case w.numbered() || w.Trails:
		reading += min(ranges, reading*size) // the empty page after events
	}
	if w.Cap > 0 || w.CursorLife > 0 {
		reading = 4*reading + 2*bits.Len(uint(w.StartFrom/w.Step)) // halves are read again, down to one step
	}
	if w.numbered() && !w.Children {
		reading += min(reading, ranges) * (w.Concurrency - 1) // a run of full pages asks past its end
	}
	if w.Children {
		reading += 2 * len(w.events) * (1 + w.count(backfill))
	}
	return (ranges+reading)*11/10 + firstChecks + (t.failures+t.setbacks)*(1+w.Concurrency) + t.unsaved
}

// windows is how many a span is cut into.
func (w *world) windows(span time.Duration) int {
	if w.Window == 0 {
		return 1
	}
	return 1 + int(span/(w.Window-w.Step))
}

func (w *world) count(what string) (n int) {
	for _, i := range w.Incidents {
		if i.What == what {
			n++
		}
	}
	return n
}

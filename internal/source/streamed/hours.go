package streamed

import (
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/decode"
)

// settlingHours is the age at which an hour is closed.
const settlingHours = 24

// hours says how far the coverage has been marked: as open up to Open, and as closed up to Closed.
type hours struct {
	Open   coverage.Hour `json:"open"`
	Closed coverage.Hour `json:"closed"`
}

// advance returns the marks for a stream that has come to some events, or is quiet and so has come to the present.
// Only one that can be resumed has had all events, and closes its hours.
func (h *hours) advance(times decode.Times, quiet, resumes bool) (marks []coverage.Mark) {
	now := coverage.HourOf(time.Now())
	first, last := now, now
	switch {
	case !times.Oldest.IsZero():
		first, last = min(now, coverage.HourOf(times.Oldest)), min(now, coverage.HourOf(times.Newest))
	case !quiet:
		return nil
	}
	if h.Open == 0 {
		h.Open, h.Closed = first, first
	}
	if first < h.Closed {
		marks = append(marks, coverage.Mark{From: first, To: min(last+1, h.Closed), State: coverage.Open})
	}
	if last >= h.Open {
		marks = append(marks, coverage.Mark{From: h.Open, To: last + 1, State: coverage.Open})
		h.Open = last + 1
	}
	if settled := last - settlingHours; settled > h.Closed {
		if resumes {
			marks = append(marks, coverage.Mark{From: h.Closed, To: settled, State: coverage.Closed})
		}
		h.Closed = settled
	}
	return marks
}

// lose returns the mark for a gap from the last hour that was read until now.
func (h *hours) lose(reason string) []coverage.Mark {
	now := coverage.HourOf(time.Now())
	from := now
	if h.Open != 0 {
		from = min(now, h.Open-1)
	}
	return []coverage.Mark{{From: from, To: now + 1, State: coverage.Lost, Reason: reason}}
}

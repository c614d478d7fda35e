// Package window is the arithmetic of time windows. It has no clock and no config: the time is an argument.
package window

import (
	"slices"
	"time"
)

// SweepEvery is how often a poll reads the key sweep's span again.
const SweepEvery = time.Hour

// A Span is a stretch of time to read. Servers differ on whether a bound belongs to it, so spans that
// follow each other always share a little.
type Span struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Fresh is where the part begins that no earlier span had.
	Fresh time.Time `json:"fresh,omitzero"`
	// Live says that it is the present, and is read beside a backlog.
	Live bool `json:"live,omitempty"`
	// Reread says that it has been read, and is read again as that was in doubt.
	Reread bool `json:"reread,omitempty"`
}

// A Timeline is which time a source has yet to read, as it is stored.
type Timeline struct {
	// Floor is start_from, resolved. Nothing before it is read.
	Floor time.Time `json:"floor,omitzero"`
	// Planned is the end of the last poll's Span. What is before it is read, being read, or in Waiting.
	Planned time.Time `json:"planned,omitzero"`
	SweptAt time.Time `json:"swept_at,omitzero"`
	Waiting []Span    `json:"waiting,omitempty"`
	// Doubted covers the windows that have been read without proof.
	Doubted Span `json:"doubted,omitzero"`
	// Heard is the start of the last window that brought events, which shows that its time had come.
	Heard time.Time `json:"heard,omitzero"`
	// Afloat says that no window has, and that Floor was counted back from the clock.
	Afloat bool `json:"afloat,omitempty"`
}

// Doubt adds a window to those in doubt.
func (t *Timeline) Doubt(s Span) {
	if !t.Doubted.Empty() {
		s.Start, s.End = Earlier(s.Start, t.Doubted.Start), Later(s.End, t.Doubted.End)
	}
	t.Doubted = Span{Start: s.Start, End: s.End, Fresh: s.End, Reread: true}
}

// Reread has the windows in doubt read next.
func (t *Timeline) Reread() {
	t.Waiting, t.Doubted = slices.Insert(t.Waiting, 0, t.Doubted), Span{}
}

// Add puts a span last. One that follows on from a backlog joins it, so that the list stays short.
func (t *Timeline) Add(s Span) {
	if n := len(t.Waiting); n > 0 && !s.Live && !t.Waiting[n-1].Live && !t.Waiting[n-1].Reread && !t.Waiting[n-1].End.Before(s.Start) {
		last := &t.Waiting[n-1]
		last.Start, last.Fresh, last.End = Earlier(last.Start, s.Start), Earlier(last.Fresh, s.Fresh), Later(last.End, s.End)
		return
	}
	t.Waiting = append(t.Waiting, s)
}

// A Calendar is how a source asks for time.
type Calendar struct {
	// Step is the smallest that the server is told of. Closed says that it is also told where a span ends.
	Step   time.Duration
	Closed bool

	Size                  time.Duration // of a window; 0: a poll is one window
	Delay, Overlap, Sweep time.Duration
	Retention             time.Duration // 0: unknown
}

// Floor rounds a time down to a step.
func (c Calendar) Floor(t time.Time) time.Time { return t.UTC().Truncate(c.Step) }

// Ceil rounds a time up to a step.
func (c Calendar) Ceil(t time.Time) time.Time { return c.Floor(t.Add(c.Step - 1)) }

// Reach is how far before the watermark a poll may read.
func (c Calendar) Reach() time.Duration { return max(c.Overlap, c.Sweep, c.Step) }

// Plan moves the timeline to now, and returns the span that a poll has to read. If a sweep is due, it
// also returns the longer span for that. There is nothing to read unless ok.
func (c Calendar) Plan(t *Timeline, now time.Time) (usual, swept Span, ok bool) {
	end := c.Floor(now.Add(-c.Delay))
	if !end.After(t.Floor) {
		return Span{}, Span{}, false
	}
	fresh := Earlier(t.Planned, end) // a clock that was put back takes the watermark with it
	back := func(d time.Duration) Span {
		return Span{Start: Later(t.Floor, c.Floor(fresh.Add(-d))), End: end, Fresh: fresh}
	}
	usual = back(max(c.Overlap, c.Step))
	swept = usual
	// A short sweep must come often enough to leave nothing out.
	every := min(SweepEvery, c.Sweep/2)
	if t.SweptAt.IsZero() || t.SweptAt.After(end) {
		t.SweptAt = end
	} else if c.Sweep > c.Overlap && end.Sub(t.SweptAt) >= every {
		swept, t.SweptAt = back(c.Reach()), end
	}
	t.Planned = end
	return usual, swept, true
}

// Take cuts the first window off the waiting span at i.
func (c Calendar) Take(t *Timeline, i int) Span {
	window := t.Waiting[i]
	if c.Size == 0 || window.End.Sub(window.Start) <= c.Size {
		t.Waiting = slices.Delete(t.Waiting, i, i+1)
		return window
	}
	size, length := c.Size, window.End.Sub(window.Start)
	if rest := length - size; rest < size/4 && size >= 8*c.Step { // a server may refuse a sliver
		size = length / 2
	}
	window, t.Waiting[i] = c.cut(window, c.Floor(window.Start.Add(size)))
	return window
}

// Stretch lets the latest window end at the present, as far as its size allows.
func (c Calendar) Stretch(t *Timeline, s *Span, now time.Time) {
	end := c.Floor(now.Add(-c.Delay))
	if c.Size > 0 {
		end = Earlier(end, c.Floor(s.Start.Add(c.Size)))
	}
	s.End = Later(s.End, end)
	t.Planned = Later(t.Planned, s.End)
}

// TurnBack is for a timeline that has run ahead of the present. It goes back to where events were last heard of.
func (c Calendar) TurnBack(t *Timeline, present time.Time) {
	if t.Afloat {
		t.Floor = c.Floor(t.Floor.Add(present.Sub(t.Planned)))
		t.Heard = t.Floor
	}
	t.Planned = Later(t.Floor, Earlier(t.Heard, present))
}

func (c Calendar) cut(s Span, at time.Time) (first, second Span) {
	first, second = s, s
	first.End, first.Fresh = at, Earlier(s.Fresh, at)
	second.Start, second.Fresh = at.Add(-c.Step), Later(s.Fresh, at)
	return first, second
}

// Halve puts both halves of a window back to be read first, unless it is too short to have any.
func (c Calendar) Halve(t *Timeline, s Span) bool {
	length := s.End.Sub(s.Start)
	if !c.Closed || length < 3*c.Step {
		return false
	}
	first, second := c.cut(s, c.Floor(s.Start.Add(length/2+c.Step)))
	t.Waiting = slices.Insert(t.Waiting, 0, first, second)
	return true
}

// Empty reports whether there is no time in it.
func (s Span) Empty() bool { return !s.End.After(s.Start) }

func (s Span) String() string {
	return s.Start.UTC().Format(time.RFC3339) + " to " + s.End.UTC().Format(time.RFC3339)
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

package paging

import (
	"encoding/json"
	"slices"
	"time"

	"http_loader/internal/config"
)

// sweepEvery is how often a poll reads the key sweep's span again.
const sweepEvery = time.Hour

// A span is a stretch of time to read. Servers differ on whether a bound belongs to it, so spans that
// follow each other always share a little.
type span struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Fresh is where the part begins that no earlier span had.
	Fresh time.Time `json:"fresh,omitzero"`
	// Live says that it is the present, and is read beside a backlog.
	Live bool `json:"live,omitempty"`
}

// A timeline is which time a source has yet to read, as it is stored.
type timeline struct {
	// Floor is start_from, resolved. Nothing before it is read.
	Floor time.Time `json:"floor,omitzero"`
	// Planned is the end of the last poll's span. What is before it is read, being read, or in Waiting.
	Planned time.Time `json:"planned,omitzero"`
	SweptAt time.Time `json:"swept_at,omitzero"`
	Waiting []span    `json:"waiting,omitempty"`
}

// add puts a span last. One that follows on from a backlog joins it, so that the list stays short.
func (t *timeline) add(s span) {
	if n := len(t.Waiting); n > 0 && !s.Live && !t.Waiting[n-1].Live && !t.Waiting[n-1].End.Before(s.Start) {
		last := &t.Waiting[n-1]
		last.Start, last.Fresh, last.End = earlier(last.Start, s.Start), earlier(last.Fresh, s.Fresh), later(last.End, s.End)
		return
	}
	t.Waiting = append(t.Waiting, s)
}

// A calendar does the arithmetic of a source's windows.
type calendar struct {
	config.Windows
	step time.Duration // the smallest that the server is told of
}

func newCalendar(w config.Windows) calendar { return calendar{Windows: w, step: w.Format.Step()} }

func (c calendar) floor(t time.Time) time.Time { return t.UTC().Truncate(c.step) }

func (c calendar) ceil(t time.Time) time.Time { return c.floor(t.Add(c.step - 1)) }

// reach is how far before the watermark a poll may read.
func (c calendar) reach() time.Duration { return max(c.Overlap, c.Sweep, c.step) }

// plan moves the timeline to now, and returns the span that a poll has to read. If a sweep is due, it
// also returns the longer span for that. There is nothing to read unless ok.
func (c calendar) plan(t *timeline, now time.Time) (usual, swept span, ok bool) {
	end := c.floor(now.Add(-c.Delay))
	if !end.After(t.Floor) {
		return span{}, span{}, false
	}
	fresh := earlier(t.Planned, end) // a clock that was put back takes the watermark with it
	back := func(d time.Duration) span {
		return span{Start: later(t.Floor, c.floor(fresh.Add(-d))), End: end, Fresh: fresh}
	}
	usual = back(max(c.Overlap, c.step))
	swept = usual
	// A short sweep must come often enough to leave nothing out.
	if every := min(sweepEvery, c.Sweep/2); t.SweptAt.IsZero() || t.SweptAt.After(end) {
		t.SweptAt = end
	} else if c.Sweep > c.Overlap && end.Sub(t.SweptAt) >= every {
		swept, t.SweptAt = back(c.reach()), end
	}
	t.Planned = end
	return usual, swept, true
}

// take cuts the first window off the waiting span at i.
func (c calendar) take(t *timeline, i int) span {
	window := t.Waiting[i]
	if c.Size == 0 || window.End.Sub(window.Start) <= c.Size {
		t.Waiting = slices.Delete(t.Waiting, i, i+1)
		return window
	}
	window, t.Waiting[i] = c.cut(window, c.floor(window.Start.Add(c.Size)))
	return window
}

func (c calendar) cut(s span, at time.Time) (first, second span) {
	first, second = s, s
	first.End, first.Fresh = at, earlier(s.Fresh, at)
	second.Start, second.Fresh = at.Add(-c.step), later(s.Fresh, at)
	return first, second
}

// halve puts both halves of a window back to be read first, unless it is too short to have any.
func (c calendar) halve(t *timeline, s span) bool {
	length := s.End.Sub(s.Start)
	if !c.Closed || length < 3*c.step {
		return false
	}
	first, second := c.cut(s, c.floor(s.Start.Add(length/2+c.step)))
	t.Waiting = slices.Insert(t.Waiting, 0, first, second)
	return true
}

func (s span) empty() bool { return !s.End.After(s.Start) }

func (s span) String() string {
	return s.Start.UTC().Format(time.RFC3339) + " to " + s.End.UTC().Format(time.RFC3339)
}

// PositionAt returns the position of a source with time windows that goes on from t, and reads nothing older.
func PositionAt(source *config.Source, t time.Time) ([]byte, error) {
	t = newCalendar(source.Windows).floor(t)
	return json.Marshal(progress{Timeline: timeline{Floor: t, Planned: t}})
}

package run

import (
	"cmp"
	"fmt"
	"time"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/engine"
	"http_loader/internal/engine/status"
)

const (
	redrawEvery = 250 * time.Millisecond
	// mostBars is how many backlogs are shown.
	mostBars = 20
	// backlogAfter is how long a source must be busy for its work to be called a backlog.
	backlogAfter = time.Second
	// restAfter is how soon the next request must be due for a source to count as busy.
	restAfter = 500 * time.Millisecond
)

// A meter follows a source through one stretch of work.
type meter struct {
	since   time.Time // zero while the source rests
	records uint64    // at that time
	// from is the first watermark of the stretch, which was seen at fromAt.
	from, fromAt time.Time
}

// progress returns a line for each source that is working through a backlog.
func (f *fleet) progress(now time.Time) (lines []string) {
	before := f.meters
	f.meters = map[*engine.Source]*meter{}
	for _, s := range f.sources() {
		m := cmp.Or(before[s], &meter{})
		f.meters[s] = m
		goal := now.Add(-s.Config().Delay)
		if f.Range != nil {
			goal = f.Range.End
		}
		if line := m.read(s.Status(), now, goal); line != "" && len(lines) < mostBars {
			lines = append(lines, s.Config().Name+": "+line)
		}
	}
	return lines
}

func busy(s status.Status, now time.Time) bool {
	return s.Phase == status.Fetching || s.Phase == status.Blocked ||
		s.Phase == status.Waiting && (s.Fault != "" || s.NextPoll.Sub(now) < restAfter)
}

// read describes the work towards a goal for the watermark. Only windows tell how much is left.
func (m *meter) read(s status.Status, now, goal time.Time) string {
	if !busy(s, now) {
		*m = meter{records: s.Records}
		return ""
	}
	if m.since.IsZero() {
		m.since = now
	}
	if m.from.IsZero() {
		m.from, m.fromAt = s.Watermark, now
	}
	elapsed, records := now.Sub(m.since), s.Records-m.records
	if elapsed < backlogAfter {
		return ""
	}
	line := fmt.Sprintf("%s, %.0f/s", terminal.Plural(records, "record"), float64(records)/elapsed.Seconds())
	if done, left := s.Watermark.Sub(m.from), goal.Sub(s.Watermark); done > 0 && left > 0 {
		share := float64(done) / float64(done+left)
		estimate := time.Duration(float64(now.Sub(m.fromAt)) * float64(left) / float64(done))
		line = fmt.Sprintf("%s, %s, at %s", terminal.Bar(share, estimate), line, s.Watermark.UTC().Format("Jan 2 15:04 MST"))
	}
	if s.Fault != "" {
		line = "(" + string(s.Fault) + ") " + line
	}
	return line
}

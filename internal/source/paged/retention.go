package paged

import (
	"slices"
	"strings"
	"time"

	"http_loader/internal/source/paged/window"
)

// maxNudges is how often the refusal of a first page widens the margin. It may have another cause, and
// must not cost much.
const maxNudges = 3

// serverNow is the present by the server's clock, if that is ahead of ours.
func (d *planner) serverNow() time.Time { return time.Now().Add(d.ahead) }

func (d *planner) aged(l *run) bool { return d.calendar.Aged(l.Span, d.serverNow()) }

// nudges reports whether a refused first page is so near the edge that a wider margin may cure it.
func (d *planner) nudges(l *run) bool {
	return d.calendar.Retention > 0 && l.Restarts < maxNudges && l.Start.Before(d.calendar.Edge(d.serverNow(), l.Restarts+1))
}

// trim cuts from a span what the API no longer has, and reports what that costs.
func (d *planner) trim(s *window.Span, restarts int) {
	unread, reread := d.calendar.Trim(s, d.serverNow(), restarts)
	var what []string
	if !unread.Empty() {
		what = append(what, "the range "+unread.String()+" is lost, as far as it was not yet read")
	}
	if !reread.Empty() {
		what = append(what, "late events in the range "+reread.String()+" may be lost")
	}
	if what != nil {
		d.Lost(strings.Join(what, ", and ") + ": that is older than the API's retention")
	}
}

// trimRuns keeps first pages within retention. A later one is left to the server to honour or refuse,
// as starting again would cost a long run all its progress.
func (d *planner) trimRuns() {
	if d.calendar.Retention == 0 {
		return
	}
	for _, l := range slices.Clone(d.runs) {
		if !l.Token.IsFirst() || l.flying > 0 || l.Restarts == 0 && !d.aged(l) {
			continue
		}
		d.trim(&l.Span, l.Restarts)
		l.Since = l.Start
		if l.Empty() {
			d.close(l)
		}
	}
}

// reportAged reports what has aged out of a run's window while it was being read.
func (d *planner) reportAged(l *run) {
	if d.aged(l) {
		d.trim(&l.Span, 0)
	}
}

package paging

import (
	"slices"
	"strings"
	"time"
)

// maxNudges is how often the refusal of a first page widens the margin. It may have another cause, and
// must not cost much.
const maxNudges = 3

// edge returns the oldest time to ask for. It keeps clear of the true edge of retention, which moves
// while a window is read, and more so with each restart, so that in the end there is time to finish.
func (d *declared) edge(restarts int) time.Time {
	c := d.calendar
	return c.ceil(d.horizon().Add(min(c.margin()<<min(restarts, 20), (c.Retention-c.Delay)/2)))
}

func (c calendar) margin() time.Duration { return min(c.Retention/100, 5*time.Minute) }

// horizon is the time of the oldest event that the API may have.
func (d *declared) horizon() time.Time { return time.Now().Add(d.ahead - d.calendar.Retention) }

// aged reports whether retention has reached a lane's window, or is about to.
func (d *declared) aged(l *lane) bool {
	return d.calendar.Retention > 0 && l.Start.Before(d.horizon().Add(d.calendar.margin()/2))
}

// nudges reports whether a refused first page is so near the edge that a wider margin may cure it.
func (d *declared) nudges(l *lane) bool {
	return d.calendar.Retention > 0 && l.Restarts < maxNudges && l.Start.Before(d.edge(l.Restarts+1))
}

// trim cuts from a span what the API no longer has, and reports what that costs.
func (d *declared) trim(s *span, restarts int) {
	c, edge := d.calendar, d.edge(restarts)
	if c.Retention == 0 || !s.Start.Before(edge) {
		return
	}
	var what []string
	if unread := (span{Start: later(s.Start, s.Fresh), End: earlier(edge, s.End)}); !unread.empty() {
		what = append(what, "the range "+unread.String()+" is lost, as far as it was not yet read")
	}
	// Where retention is about as short as a sweep, every sweep is cut, and that is no news.
	if reread := (span{Start: s.Start, End: earlier(edge, s.Fresh)}); s.Fresh.Sub(s.Start) > c.step && c.Retention > 2*c.reach() {
		what = append(what, "late events in the range "+reread.String()+" may be lost")
	}
	if what != nil {
		d.Lost(strings.Join(what, ", and ") + ": that is older than the API's retention")
	}
	s.Start, s.Fresh = edge, later(s.Fresh, edge)
}

// trimLanes keeps first pages within retention. A later one is left to the server to honour or refuse,
// as starting again would cost a long run all its progress.
func (d *declared) trimLanes() {
	if d.calendar.Retention == 0 {
		return
	}
	for _, l := range slices.Clone(d.lanes) {
		if !l.Token.isFirst() || l.flying > 0 || l.Restarts == 0 && !d.aged(l) {
			continue
		}
		d.trim(&l.span, l.Restarts)
		if l.Since = l.Start; l.empty() {
			d.close(l)
		}
	}
}

// reportAged reports what has aged out of a lane's window while it was being read.
func (d *declared) reportAged(l *lane) {
	if d.aged(l) {
		d.trim(&l.span, 0)
	}
}

package paging

import (
	"slices"
	"time"
)

// margin keeps a window clear of the edge of retention, which moves while it is read. It grows with each
// restart, so that in the end there is time to finish.
func (c calendar) margin(restarts int) time.Duration {
	return min(min(c.Retention/100, 5*time.Minute)<<min(restarts, 20), (c.Retention-c.Delay)/2)
}

// aged reports whether the edge of retention has reached a span, or is about to.
func (d *declared) aged(s span) bool {
	c := d.calendar
	return c.Retention > 0 && s.Start.Before(time.Now().Add(c.margin(0)/2-c.Retention))
}

// trim cuts from a span what the API no longer has, and reports the part of that which is new.
func (d *declared) trim(s *span, restarts int) {
	c := d.calendar
	edge := c.ceil(time.Now().Add(c.margin(restarts) - c.Retention))
	if c.Retention == 0 || !s.Start.Before(edge) {
		return
	}
	if lost := (span{Start: later(s.Start, s.Fresh), End: earlier(edge, s.End)}); !lost.empty() {
		d.Lost("the range " + lost.String() + " is lost, as far as it was not yet read: it is older than the API's retention")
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
		if !l.Token.isFirst() || l.flying > 0 || !d.aged(l.span) {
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
	if d.aged(l.span) {
		d.trim(&l.span, 0)
	}
}

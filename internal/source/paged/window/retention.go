package window

import "time"

// The functions here take now by the server's clock, and mean something only where Retention is known.

func (c Calendar) margin() time.Duration { return min(c.Retention/100, 5*time.Minute) }

// Edge returns the oldest time to ask for. It keeps clear of the true edge of retention, which moves
// while a window is read, and more so with each restart, so that in the end there is time to finish.
func (c Calendar) Edge(now time.Time, restarts int) time.Time {
	return c.Ceil(now.Add(min(c.margin()<<min(restarts, 20), (c.Retention-c.Delay)/2) - c.Retention))
}

// Aged reports whether retention has reached a span, or is about to.
func (c Calendar) Aged(s Span, now time.Time) bool {
	return c.Retention > 0 && s.Start.Before(now.Add(c.margin()/2-c.Retention))
}

// Trim cuts from a span what lies before the edge. It returns the part of that which had never been read, and the
// part which was to be read again for late events. Either may be empty.
func (c Calendar) Trim(s *Span, now time.Time, restarts int) (unread, reread Span) {
	edge := c.Edge(now, restarts)
	if c.Retention == 0 || !s.Start.Before(edge) {
		return Span{}, Span{}
	}
	unread = Span{Start: Later(s.Start, s.Fresh), End: Earlier(edge, s.End)}
	// Where retention is about as short as the overlap, every poll is cut, and that is no news.
	if s.Fresh.Sub(s.Start) > c.Step && c.Retention > 2*c.Overlap {
		reread = Span{Start: s.Start, End: Earlier(edge, s.Fresh)}
	}
	s.Start, s.Fresh = edge, Later(s.Fresh, edge)
	return unread, reread
}

package coverage

import (
	"time"
)

// A span is the times of the first and the last of some events of an hour, as offsets.
type span struct{ first, last uint64 }

// An offset counts the milliseconds of an hour from 1, so that 0 is none.
const lastOffset = uint64(time.Hour / time.Millisecond)

func offsetOf(t time.Time) uint64 { return uint64(t.UnixMilli())%lastOffset + 1 }

// Empty reports whether the change would change nothing.
func (c *Change) Empty() bool { return len(c.Added)+len(c.Recounted)+len(c.Marks) == 0 }

// AddBetween adds events of one hour, which lie from first to last.
func (c *Change) AddBetween(first, last time.Time, count Count) {
	c.add(HourOf(first), count, span{offsetOf(first), offsetOf(last)})
}

func (c *Change) add(h Hour, more Count, s span) {
	if c.Added == nil {
		c.Added = map[Hour]Count{}
	}
	if c.spans == nil {
		c.spans = map[Hour]span{}
	}
	count, has := c.Added[h]
	if has {
		s = span{min(s.first, c.spanOf(h).first), max(s.last, c.spanOf(h).last)}
	}
	count.Add(more)
	c.Added[h], c.spans[h] = count, s
}

// spanOf returns where the events that are added to an hour lie, for all that is known.
func (c *Change) spanOf(h Hour) span {
	if s, known := c.spans[h]; known {
		return s
	}
	return span{1, lastOffset}
}

// Merge makes c stand for itself and the change after it, with which it shares no memory.
func (c *Change) Merge(next Change) {
	for h, count := range next.Added {
		c.add(h, count, next.spanOf(h))
	}
	if len(next.Recounted) > 0 || len(c.Recounted) > 0 && len(next.Added) > 0 {
		c.mergeRecounts(next)
	}
	for _, m := range next.Marks {
		c.mark(m)
	}
}

// mergeRecounts keeps the order of the two: a recount applies after what is added, so it takes in what is added later.
func (c *Change) mergeRecounts(next Change) {
	if c.Recounted == nil {
		c.Recounted = map[Hour]Count{}
	}
	for h, more := range next.Added {
		if count, has := c.Recounted[h]; has {
			count.Add(more)
			c.Recounted[h] = count
		}
	}
	for h, count := range next.Recounted {
		if count.Events >= c.Recounted[h].Events {
			c.Recounted[h] = count
		}
	}
}

// mark adds a mark, or extends the last one if that says the same of hours next to it.
func (c *Change) mark(m Mark) {
	if n := len(c.Marks); n > 0 {
		last := &c.Marks[n-1]
		if last.State == m.State && last.Reason == m.Reason && last.Recovers == m.Recovers && last.Retracts == m.Retracts &&
			m.From <= last.To && last.From <= m.To {
			last.From, last.To = min(last.From, m.From), max(last.To, m.To)
			return
		}
	}
	c.Marks = append(c.Marks, m)
}

package vendors

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A clock is one of the times that an event has.
type clock int

const (
	happened clock = iota
	stored
	created
)

func (k clock) of(e Event) time.Time { return [...]time.Time{e.Time, e.Stored, e.created}[k] }

// A search is what a request asks for. It is also what a cursor holds.
type search struct {
	From, To time.Time // either may be never
	// FromOpen and ToOpen leave out the events at a bound.
	FromOpen, ToOpen bool
	Filter, Order    clock
	Newest           bool // first
	Size             int

	// After and AfterN say which event was the last so far.
	After      time.Time
	AfterN     int
	Generation int
}

// vague is for an API that does not say whether its bounds are included.
func (c *call) vague(s search) search {
	s.FromOpen, s.ToOpen = c.harsh(), c.harsh()
	return s
}

func (s search) holds(e Event) bool {
	t := s.Filter.of(e)
	return (t.After(s.From) || t.Equal(s.From) && !s.FromOpen) && (s.To.IsZero() || t.Before(s.To) || t.Equal(s.To) && !s.ToOpen)
}

// compare places an event before or after a position.
func (s search) compare(e Event, t time.Time, n int) int {
	order := cmp.Or(s.Order.of(e).Compare(t), e.N-n)
	if s.Newest {
		return -order
	}
	return order
}

// find returns all that is left of a search, in order. For an API of files, an event stands for each.
func (c *call) find(s search) (found []Event) {
	require(s.To.IsZero() || !s.From.After(s.To), "the range ends before it starts")
	c.slow = c.longest > 0 && s.To.Sub(s.From) > c.longest
	for _, e := range c.events {
		if !e.Stored.After(c.now) && s.holds(e) && (s.AfterN == 0 || s.compare(e, s.After, s.AfterN) > 0) && (!c.api.Files || e.file == e.N) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b Event) int { return s.compare(a, s.Order.of(b), b.N) })
	return found
}

// A page is a part of what a search finds.
type page struct {
	events []Event
	more   bool
	total  int
	rest   search
}

// page returns the next events of a search.
func (c *call) page(s search) page {
	found := c.find(s)
	p := page{events: found[:min(len(found), s.Size, c.pageSize)], total: len(found), rest: s}
	if p.more = len(p.events) < len(found); len(p.events) > 0 {
		last := p.events[len(p.events)-1]
		p.rest.After, p.rest.AfterN, c.midway = s.Order.of(last), last.N, s.AfterN != 0
	}
	p.rest.Generation = c.generation
	return p
}

// skipping returns the events after a number of others, as they stand now.
func (c *call) skipping(s search, skip int) page {
	found := c.find(s)
	rest := found[min(skip, len(found)):]
	p := page{events: rest[:min(len(rest), s.Size, c.pageSize)], total: len(found)}
	c.midway = skip > 0 && len(p.events) > 0
	return p
}

// whole returns the events of an API without pages.
func (c *call) whole(s search) []Event {
	found := c.find(s)
	c.midway = len(found) > 0
	return found
}

// file returns the events of the file whose first event has a number.
func (c *call) file(n int) []Event {
	events := slices.DeleteFunc(slices.Clone(c.events), func(e Event) bool { return e.file != n })
	require(len(events) > 0, "there is no such file")
	c.midway = true
	return events
}

// cursorStart has what a client that does not escape would spoil.
const cursorStart = "c+/="

// cursor is where a search goes on after the page, even if nothing is there yet.
func (p page) cursor() string {
	text, _ := json.Marshal(p.rest) // it is plain data
	return cursorStart + base64.RawURLEncoding.EncodeToString(text)
}

// next is the cursor, or nothing on the last page.
func (p page) next() string {
	if !p.more {
		return ""
	}
	return p.cursor()
}

// recall returns the search of a cursor.
func (c *call) recall(cursor string) (s search) {
	encoded, ours := strings.CutPrefix(cursor, cursorStart)
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	require(ours && err == nil && json.Unmarshal(text, &s) == nil, "the cursor %q is malformed", cursor)
	if c.resumed = true; s.Generation != c.generation {
		c.refuseCursor()
	}
	return s
}

// resume returns the page at a cursor, if there is one, which must come with the filters that it was given for.
func (c *call) resume(s search, cursor string) page {
	if cursor != "" {
		was := c.recall(cursor)
		require(was.From.Equal(s.From) && was.To.Equal(s.To) && was.Newest == s.Newest, "the cursor belongs to another query")
		s = was
	}
	return c.page(s)
}

// follow returns the page at a cursor, if there is one, which must come with none but the allowed parameters.
func (c *call) follow(s search, p params, name, allowed string) page {
	if p.has(name) {
		s = c.recall(p.only(name + " " + allowed).text(name))
	}
	return c.page(s)
}

package script

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/dop251/goja"
)

const (
	// mostHeld bounds the memory of the events that a History holds before those of its last page.
	mostHeld = 16 << 20
	// eventOverhead is what holding an event takes beside its text.
	eventOverhead = 160
)

// A History is the events of one poll, for commitState, in bounded memory. It holds the latest ones, and
// stores only their number and the four on which a state usually rests.
//
// An event that is no longer there reads as the oldest. So a count, the first, the last, the least and the
// greatest time are exact, and the greatest of anything else can only fall short, which repeats events.
// Calling commitState for each page would need no memory, but a hook that moves a window on would skip some.
type History struct {
	Count  int      `json:"count"`
	First  landmark `json:"first"`
	Last   landmark `json:"last"`
	Oldest landmark `json:"oldest"`
	Newest landmark `json:"newest"`

	latest []Event
	size   int // of latest
}

// A landmark is an event, its place in the poll, and its time if it has one.
type landmark struct {
	Event
	Index int       `json:"index"`
	Time  time.Time `json:"time,omitzero"`
}

// With returns the History after one more page. h stays good until With is called on it again.
func (h History) With(page []Event, timeOf func(Event) time.Time) History {
	for h.size > mostHeld {
		h.size, h.latest = h.size-h.latest[0].size(), h.latest[1:]
	}
	for _, e := range page {
		e.Event, e.Meta = slices.Clone(e.Event), slices.Clone(e.Meta) // or they would keep their whole response
		l := landmark{e, h.Count, timeOf(e)}
		if h.Count == 0 {
			h.First, h.Oldest, h.Newest = l, l, l
		}
		if !l.Time.IsZero() && (h.Oldest.Time.IsZero() || l.Time.Before(h.Oldest.Time)) {
			h.Oldest = l
		}
		if !l.Time.Before(h.Newest.Time) {
			h.Newest = l
		}
		h.Count, h.Last, h.latest, h.size = h.Count+1, l, append(h.latest, e), h.size+e.size()
	}
	return h
}

// Stored returns the part of h that is saved, which keeps no more alive than that.
func (h History) Stored() History {
	h.latest, h.size = nil, 0
	return h
}

func (e Event) size() int {
	return len(e.Event) + len(e.TS) + len(e.Source) + len(e.Meta) + eventOverhead
}

// at returns the event at an index, if it is still there.
func (h History) at(i int) (Event, bool) {
	if held := i - (h.Count - len(h.latest)); held >= 0 {
		return h.latest[held], true
	}
	for _, l := range []landmark{h.First, h.Last, h.Oldest, h.Newest} {
		if l.Index == i {
			return l.Event, true
		}
	}
	return Event{}, false
}

func (c *call) history(h History) goja.Value {
	c.meter.AddInput(parsedPerByte*h.size + elementSize*h.Count)
	return c.vm.NewDynamicArray(&eventList{c: c, history: h, length: h.Count, made: map[int]goja.Value{}})
}

// An eventList is the argument events. Its elements are made as they are read.
type eventList struct {
	c       *call
	history History
	length  int
	made    map[int]goja.Value
	standIn goja.Value // nil until an event that is gone is read
}

func (l *eventList) Len() int { return l.length }

func (l *eventList) Get(i int) goja.Value {
	if i < 0 || i >= l.length {
		return nil
	}
	if made, ok := l.made[i]; ok {
		return made
	}
	if i >= l.history.Count {
		return goja.Undefined()
	}
	if e, ok := l.history.at(i); ok {
		l.made[i] = l.c.event(e)
		return l.made[i]
	}
	if l.standIn == nil {
		l.standIn = l.c.event(l.history.Oldest.Event)
		l.c.console.add(slog.LevelInfo, fmt.Sprintf("commitState reads events that are no longer held, as the poll was long or was "+
			"resumed; of its %d events, those read as the oldest", l.history.Count))
	}
	return l.standIn
}

func (l *eventList) Set(i int, value goja.Value) bool {
	if i < 0 || value == nil {
		return false
	}
	l.made[i], l.length = value, max(l.length, i+1)
	return true
}

func (l *eventList) SetLen(length int) bool {
	l.length = length
	return true
}

func (c *call) event(e Event) goja.Value {
	object := c.vm.NewObject()
	if e.TS != nil {
		c.set(object, "ts", c.parsed(e.TS))
	}
	c.set(object, "source", c.hooked.SourceID)
	if e.Source != nil {
		c.set(object, "source", c.parsed(e.Source))
	}
	c.set(object, "event", c.parsed(e.Event))
	c.set(object, "meta", goja.Null())
	if e.Meta != nil {
		c.set(object, "meta", c.parsed(e.Meta))
	}
	return object
}

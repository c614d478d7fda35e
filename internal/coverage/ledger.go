package coverage

import (
	"bytes"
	"maps"
	"slices"
	"time"
)

const (
	// keptDays is how long an hour stays on record, and aheadDays how far a server's clock may be ahead.
	keptDays  = 400
	aheadDays = 2
)

// Kept returns the hours that can be put on record now: from, up to but not including to.
func Kept() (from, to Hour) {
	now := HourOf(time.Now())
	return max(0, now-keptDays*hoursPerDay), now + aheadDays*hoursPerDay
}

// A Ledger is the record of a source as it is stored: an entry for each day, by its date. Its methods leave it as it
// is. Those that edit it return the entries to change, where nil removes one.
type Ledger map[string][]byte

// day returns a copy of one, which is blank if there is none.
func (l Ledger) day(midnight Hour) *day {
	data, has := l[dayName(midnight)]
	if !has {
		return &day{}
	}
	if d := decodeDay(data); d != nil {
		return d
	}
	return damagedDay()
}

// midnights returns the first hour of each day, oldest first.
func (l Ledger) midnights() (hours []Hour) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if midnight, ok := parseDayName(name); ok {
			hours = append(hours, midnight)
		}
	}
	return hours
}

// An edit holds the days of a ledger that are being worked on.
type edit struct {
	ledger Ledger
	days   map[Hour]*day
}

func (l Ledger) edit() edit { return edit{l, map[Hour]*day{}} }

func (e edit) hour(h Hour) *record {
	d := e.days[h.midnight()]
	if d == nil {
		d = e.ledger.day(h.midnight())
		e.days[h.midnight()] = d
	}
	return &d[h-h.midnight()]
}

// changes returns the entries that differ, and removes days that are too old. It does so only to make room, so that
// a clock which jumps ahead does not empty the ledger.
func (e edit) changes() map[string][]byte {
	changes, size := map[string][]byte{}, len(e.ledger)
	for midnight, d := range e.days {
		d.fitReasons()
		name, data := dayName(midnight), d.encode()
		stored, has := e.ledger[name]
		if bytes.Equal(stored, data) || !has && *d == (day{}) {
			continue
		}
		changes[name] = data
		if !has {
			size++
		}
	}
	if size > len(e.ledger) && size > keptDays {
		from, _ := Kept()
		midnights := e.ledger.midnights()
		for _, midnight := range midnights[:min(len(midnights), size-keptDays)] {
			if midnight < from.midnight() {
				changes[dayName(midnight)] = nil
			}
		}
	}
	return changes
}

// Apply puts a change on record, as far as its hours are Kept.
func (l Ledger) Apply(c Change) map[string][]byte {
	if c.Empty() {
		return nil
	}
	e := l.edit()
	from, to := Kept()
	for h, count := range c.Added {
		if from <= h && h < to {
			e.hour(h).add(count, c.spanOf(h))
		}
	}
	for h, count := range c.Recounted {
		if from <= h && h < to {
			e.hour(h).recount(count)
		}
	}
	for _, m := range c.Marks {
		for h := max(m.From, from); h < min(m.To, to); h++ {
			e.hour(h).mark(m)
		}
	}
	return e.changes()
}

// Drop makes the hours of dropped dead letters Lost, and takes from each the events that had been counted.
func (l Ledger) Drop(events map[Hour]uint64) map[string][]byte {
	e := l.edit()
	from, to := Kept()
	for h, lost := range events {
		if from <= h && h < to {
			r := e.hour(h)
			r.mark(Mark{State: Lost, Reason: "dead letters were dropped by hand"})
			r.dropped++
			r.count.Events, r.again.Events = r.count.Events-min(lost, r.count.Events), r.again.Events-min(lost, r.again.Events)
		}
	}
	return e.changes()
}

// each visits the hours of every day that is stored, oldest first.
func (e edit) each(visit func(Hour, *record)) {
	for _, midnight := range e.ledger.midnights() {
		for h := midnight; h < midnight+hoursPerDay; h++ {
			visit(h, e.hour(h))
		}
	}
}

// ForgetIDs prepares for events that have been counted to come again as new. Their hours then keep their counts, until
// a second reading has found more. With keepOpen, it passes over the Open hours, whose ids are still known.
func (l Ledger) ForgetIDs(keepOpen bool) map[string][]byte {
	e := l.edit()
	e.each(func(_ Hour, r *record) {
		if !keepOpen || !r.is(Open) {
			r.forgetIDs()
		}
	})
	return e.changes()
}

// Import lays another ledger over this one, for a source that takes its position and ids too. Losses stay.
func (l Ledger) Import(other Ledger) map[string][]byte {
	e := l.edit()
	e.each(func(_ Hour, r *record) { r.forgetIDs() })
	other.edit().each(func(h Hour, theirs *record) {
		if *theirs == (record{}) {
			return
		}
		ours := e.hour(h)
		if theirs.reason == "" && ours.reason != "" {
			theirs.reason, theirs.state, theirs.dropped = ours.reason, max(theirs.state, ours.state), ours.dropped
		}
		*ours = *theirs
	})
	return e.changes()
}

// first returns the oldest hour on record, if there is one.
func (l Ledger) first() (Hour, bool) {
	for _, midnight := range l.midnights() {
		if i := slices.IndexFunc(l.day(midnight)[:], func(r record) bool { return r != record{} }); i >= 0 {
			return midnight + Hour(i), true
		}
	}
	return 0, false
}

// Rows returns one for each hour that has some of the time from from up to to. The zero times stand for the first
// hour on record, and for the end of the present one.
func (l Ledger) Rows(from, to time.Time) ([]Row, error) {
	if from.IsZero() {
		first, found := l.first()
		if !found || !to.IsZero() && !first.Start().Before(to) {
			return []Row{}, nil
		}
		from = first.Start()
	}
	if err := checkRange(from, to); err != nil {
		return nil, err
	}
	if to.IsZero() {
		to = (HourOf(time.Now()) + 1).Start()
	}
	rows := []Row{}
	var d *day
	for h := HourOf(from); h.Start().Before(to); h++ {
		if d == nil || h == h.midnight() {
			d = l.day(h.midnight())
		}
		r := &d[h-h.midnight()]
		rows = append(rows, Row{Start: h.Start(), Events: r.count.Events, Late: r.count.Late, State: states[r.state], Reason: r.reason, Digest: r.count.Digest})
	}
	return rows, nil
}

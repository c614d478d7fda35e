package sim_test

import (
	"fmt"
	"slices"
	"time"
)

// A twist is what a world has beyond the faults of any other.
type twist string

const (
	plain      twist = ""
	lying      twist = "lies"
	capped     twist = "pages are capped below limit"
	scrolling  twist = "one cursor for all pages"
	wrapping   twist = "the last cursor leads to the first page"
	shrinking  twist = "events are removed"
	wrongClock twist = "our clock is ahead"
	edited     twist = "the request is edited"
	misspelt   twist = "a key is misspelt"
	smallStore twist = "the store is small"
	backfilled twist = "backfills"
)

// twists are the parts of a world that its Twist decides.
type twists struct {
	Twist twist

	// Idle is the honest answer without events. With Flagged, every answer has "ok": true.
	Idle    idleAnswer
	Flagged bool
	// Total says that an answer has the length of the whole list.
	Total bool
	// KnowsErrors says that the config has an error_path.
	KnowsErrors bool
	// PageCap is the most that a page has. With ByLength, has_more_path takes a page below limit for the last.
	PageCap  int
	ByLength bool
	// Ahead is how wrong our clock is between two incidents "clock", or with StartsAhead up to the first.
	Ahead               time.Duration
	StartsAhead, NoDate bool
	Misspelt            string
	// StoreSize is how many ids the store has room for.
	StoreSize int
	// Verifies says that the run ends with a verification and a repair.
	Verifies bool
}

type idleAnswer string

const (
	emptyList  idleAnswer = "an empty list"
	nullList   idleAnswer = "null"
	noList     idleAnswer = "no list"
	wordedList idleAnswer = "an empty list and words"
	onlyWords  idleAnswer = "words"
)

// suits reports whether the config is right for the API. Otherwise the source may fail, if it says so.
func (w *world) suits() bool {
	return w.Misspelt == "" && w.Twist != wrapping && !slices.ContainsFunc(w.Incidents, func(i incident) bool { return i.What == liesForEver })
}

func (w *world) offersCursors() bool { return !w.numbered() && w.Style != "none" }

func (w *world) drawTwist(d dice) {
	w.Idle = pick(d, emptyList, emptyList, emptyList, emptyList, nullList, noList, wordedList, onlyWords)
	w.Flagged, w.KnowsErrors = d.oneIn(2), d.oneIn(2)
	w.Verifies = w.windowed() && d.oneIn(4)
	options := []twist{plain, plain, plain, lying, lying, lying, edited, misspelt, misspelt, misspelt}
	add := func(when bool, more ...twist) {
		if when {
			options = append(options, more...)
		}
	}
	add(w.Style != "none", capped)
	add(w.offersCursors() && !w.resumes(), scrolling, scrolling, wrapping)
	// A cursor that counts passes over events when others leave, and does not show that it counts.
	add(w.numbered() || !w.CountingCursor, shrinking)
	add(w.windowed(), wrongClock, smallStore, backfilled, backfilled, backfilled)

	switch w.Twist = pick(d, options...); w.Twist {
	case capped:
		w.Limit, w.PageCap, w.Cap = 20, pick(d, 3, 5, 10), 0
		w.ByLength = !w.SaysMore && d.oneIn(2)
	case scrolling:
		w.Cap, w.Trails = 0, true
	case wrapping:
		w.Cap, w.Trails, w.SaysMore = 0, true, false
	case shrinking:
		// Numbered pages that can neither overlap nor show a total would all have to be read twice.
		w.Total = w.numbered() && (w.Style == "page" || w.Limit < 10 || !w.IDs || d.oneIn(2))
		// Nor does a total show a removal if as many events join the list meanwhile, as they do in a window without an end.
		if overlaps := w.Style == "offset" && w.Limit >= 10 && w.IDs; w.numbered() && !overlaps && w.Kind == openWindow {
			w.Twist = plain
		}
	case wrongClock:
		w.Ahead, w.StartsAhead, w.NoDate = pick(d, 90*time.Minute, 5*time.Hour, 25*time.Hour), d.oneIn(3), d.oneIn(2)
		// Without Date nothing shows a server's clock to be behind, or what has aged out by it.
		if w.NoDate {
			w.Behind, w.Retention, w.RefusesOld = 0, 0, false
		}
	case misspelt:
		keys := w.keys()
		w.Misspelt = pick(d, slices.DeleteFunc(slices.Clone(misspellable), func(key string) bool { return keys[key] == "" })...)
	case smallStore:
		w.StoreSize = pick(d, 5, 30)
	}
}

var misspellable = []string{
	"cursor_path", "cursor_param", "has_more_path", "records", "id_path", "time_path", "since_param", "until_param",
	"limit_param", "page_param", "offset_param", "next_url_path",
}

func (w *world) misspell(keys map[string]string) {
	if w.Misspelt != "" {
		keys[w.Misspelt] += "x"
	}
	if w.Misspelt == "records" || w.Idle == noList || w.Idle == onlyWords {
		keys["records"] += " // []"
	}
}

// The incidents of twists.
const (
	liesAWhile  = "one lie for a while"
	liesForEver = "one lie for ever"
	notReady    = "not ready"
	clockChange = "clock"
	edit        = "edit"
	backfill    = "backfill"
)

// drawTwistIncidents puts those of the twist among the others.
func (w *world) drawTwistIncidents(d dice) {
	insert := func(from int, i incident) (at int) {
		at = from + d.IntN(len(w.Incidents)+1-from)
		i.After += d.upTo(pick(d, 2*w.Latency, 6*w.Interval))
		w.Incidents = slices.Insert(w.Incidents, at, i)
		return at
	}
	switch w.Twist {
	case lying:
		for range d.IntN(3) {
			i := incident{What: pick(d, liesAWhile, liesAWhile, notReady), Length: d.upTo(pick(d, 10*time.Second, 4*w.Interval, 30*w.Interval))}
			i.Lie = drawLie(d)
			insert(0, i)
		}
		if d.oneIn(6) {
			insert(0, incident{What: liesForEver, Lie: pick(d, loudLies...)})
		}
	case wrongClock:
		first := 0
		if !w.StartsAhead {
			first = insert(0, incident{What: clockChange}) + 1
		}
		insert(first, incident{What: clockChange, After: d.upTo(min(4*time.Hour, 40*w.Interval))})
	case edited:
		insert(0, incident{What: edit})
	case backfilled:
		for range 1 + d.IntN(3) {
			back := d.upTo(pick(d, time.Hour, w.StartFrom, w.StartFrom+day)) + time.Minute
			insert(0, incident{What: backfill, Back: back, Span: pick(d, back, d.upTo(back)+time.Second)})
		}
	}
}

// twistEvents marks those that are removed, or that the request leaves out until it is edited.
func (w *world) twistEvents(d dice) {
	for i := range w.events {
		e := &w.events[i]
		switch {
		case w.Twist == shrinking && d.oneIn(4):
			// Most leave while the backlog is read.
			e.removed = later(e.visible, epoch).Add(d.upTo(pick(d, 5*w.Latency, 30*w.Latency, 3*w.Interval)))
		case w.Twist == edited:
			e.filtered = d.oneIn(3)
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (w *world) twistKeys(keys map[string]string) {
	if w.KnowsErrors {
		keys["error_path"] = ".error // .errors"
	}
	if w.ByLength {
		keys["has_more_path"] = fmt.Sprint(".items | length >= ", w.Limit)
	}
	if w.Twist == edited {
		keys["url"] += "?type=login"
	}
	if w.wasEdited {
		keys["url"] += ",admin"
	}
	w.misspell(keys)
}

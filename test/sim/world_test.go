package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

const (
	day          = 24 * time.Hour
	defaultSweep = day
)

// epoch is what the fake clock shows at first.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// A kind is how an API lets a client ask for only what is new.
type kind string

const (
	closedWindow kind = "closed window"
	openWindow   kind = "open window"
	resumed      kind = "open window with a resume cursor"
	stream       kind = "resume cursor alone"
	wholeList    kind = "whole list"
)

// A world is an API, a config that suits it, and what goes wrong.
type world struct {
	Seed uint64

	Kind                           kind
	Style                          string
	NewestFirst                    bool
	SinceExclusive, UntilExclusive bool
	Step, Precision                time.Duration // of the bounds, and of the events' times
	Lateness                       time.Duration
	Behind                         time.Duration // the server's clock; negative is ahead
	SaysMore                       bool
	Trails                         bool // the last page that has events still has a cursor
	CountingCursor                 bool // a cursor is an offset, not a key
	CursorLife                     time.Duration
	Cap                            int
	Retention                      time.Duration
	RefusesOld                     bool // a range beyond retention, where others give what is left
	IDs, Children                  bool

	Interval, StartFrom, Window, Overlap, Sweep, Delay time.Duration
	Concurrency, MaxPages, Limit, Batch                int

	Latency, OutputDelay time.Duration
	FaultRate            float64 // of requests
	CrashRate            float64 // of steps: each side of a request, a write and a save
	Incidents            []incident

	// The output takes no write of over BatchSize events, and says so. It refuses those of over MostEvents,
	// and one event in RefuseEvery. Each is 0 for none.
	BatchSize, MostEvents, RefuseEvery int

	twists

	events []event // in the order in which they become visible
	// skew is how far our clock is ahead now.
	skew      time.Duration
	wasEdited bool
	reveals   bool // the API has the event that it withholds
}

// An incident happens after the source has run for a while.
type incident struct {
	After  time.Duration
	What   string
	Length time.Duration
	Lie    lie
	// A backfill starts Back before now, and is Span long.
	Back, Span time.Duration
}

func (i incident) halts() bool { return i.What == "stop" || i.What == "crash" || i.What == edit }

// lasts is the time until the next incident's wait begins, which may be before this one is over.
func (i incident) lasts() time.Duration {
	if i.halts() {
		return i.Length
	}
	return i.Length / 2
}

type event struct {
	n       int
	at      time.Time // by the server's clock
	visible time.Time // by a clock that is right
	removed time.Time // zero if it stays
	// filtered says that the request leaves it out until it is edited.
	filtered bool
	withheld bool // the API has it only for verify
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) upTo(most time.Duration) time.Duration {
	return time.Duration(d.Int64N(int64(most/time.Millisecond)+1)) * time.Millisecond
}

func draw(seed uint64) *world {
	w, d := &world{Seed: seed}, dice{rand.New(rand.NewPCG(seed, 0))}
	w.drawAPI(d)
	w.drawConfig(d)
	w.drawLimits(d)
	w.drawTwist(d)
	w.drawLateness(d)
	w.drawFaults(d)
	w.drawTwistIncidents(d)
	w.drawEvents(d)
	w.twistEvents(d)
	w.withhold(d)
	w.drawOutput(d)
	return w
}

func (w *world) drawOutput(d dice) {
	w.BatchSize = pick(d, 0, 0, 0, 3)
	// An output that takes seconds over each part could not keep up with a cursor that expires.
	if w.OutputDelay < time.Second || w.CursorLife == 0 {
		w.MostEvents, w.RefuseEvery = pick(d, 0, 0, 0, 4), pick(d, 0, 0, 0, 3, 25)
	}
}

// refuses is whether the output has something against an event. It has no more once all is calm.
func (s *simulation) refuses(n int) bool { return s.refusable(n) && !s.calm }

func (w *world) refusable(n int) bool { return w.RefuseEvery > 0 && n%w.RefuseEvery == 1 }

func (w *world) windowed() bool { return w.Kind != stream && w.Kind != wholeList }

func (w *world) resumes() bool { return w.Kind == resumed || w.Kind == stream }

func (w *world) numbered() bool { return w.Style == "page" || w.Style == "offset" }

func (w *world) drawAPI(d dice) {
	w.Kind = pick(d, closedWindow, closedWindow, closedWindow, closedWindow, openWindow, openWindow, resumed, resumed, stream, wholeList)
	w.Style = pick(d, "link", "next_url", "cursor")
	if !w.resumes() {
		w.Style = pick(d, "none", "link", "next_url", "cursor", "page", "page", "offset", "offset")
		w.NewestFirst, w.CountingCursor = d.oneIn(2), d.oneIn(3)
	}
	w.SinceExclusive, w.UntilExclusive = d.oneIn(2), d.oneIn(2)
	w.Step = pick(d, time.Millisecond, time.Second, time.Minute)
	w.Precision = pick(d, time.Millisecond, time.Second, w.Step, w.Step)
	w.Behind = pick(d, 0, 0, 0, 30*time.Second, 10*time.Minute, -30*time.Second, -5*time.Minute)
	w.SaysMore = w.Style != "none" && d.oneIn(2)
	// Beside has_more, and with no end to the window, such a cursor would be one to resume from.
	w.Trails = (!w.SaysMore || w.Kind == closedWindow) && d.oneIn(3)
	w.IDs, w.Children = w.Kind == wholeList || !d.oneIn(3), d.oneIn(4)
}

func (w *world) drawConfig(d dice) {
	w.Interval = pick(d, time.Minute, 5*time.Minute, 20*time.Minute)
	w.StartFrom = pick(d, 10*time.Minute, 3*time.Hour, day, 3*day)
	w.Overlap, w.Sweep = pick(d, 0, 2*time.Minute, 2*time.Minute, 15*time.Minute), pick(d, 0, 20*time.Minute, 2*time.Hour)
	if w.Interval == 20*time.Minute && d.oneIn(3) { // days of shorter polls would take too long
		w.Sweep = defaultSweep
	}
	w.Delay = pick(d, 0, 0, 2*time.Minute)
	w.Concurrency, w.MaxPages, w.Limit = pick(d, 1, 1, 2, 8), pick(d, 0, 0, 0, 1, 4), pick(d, 2, 5, 20)
	if w.Children {
		w.Batch = pick(d, 0, 0, 3)
	}
	if w.Kind == wholeList {
		w.Limit = 20
	}
	if w.Kind == closedWindow {
		w.Window = pick(d, 0, time.Hour, 6*time.Hour)
	}
	if w.MaxPages > 0 && w.Window > 0 {
		w.Window = max(w.Window, 20*w.Interval) // or so few pages could not keep up with the clock
	}
}

// drawLateness draws how late an event may be, as far as the config promises to bear it.
func (w *world) drawLateness(d dice) {
	if !w.windowed() {
		w.Lateness = time.Hour
		return
	}
	borne := w.Overlap + w.Delay
	if w.Sweep > w.Overlap && !d.oneIn(3) {
		borne = w.Sweep
	}
	if w.Behind > 0 {
		borne -= 2 * time.Second // a Date header tells no more
	}
	w.Lateness = max(0, borne)
}

// drawLimits draws what an API may do to a client.
func (w *world) drawLimits(d dice) {
	if !w.windowed() {
		return
	}
	if d.oneIn(3) {
		w.CursorLife = 40 * w.Interval
		if w.Kind == closedWindow && d.oneIn(2) {
			w.CursorLife = 30 * time.Second
		}
	}
	if w.Kind == closedWindow && d.oneIn(3) {
		w.Cap = w.Limit * (20 / w.Limit)
	}
	if d.oneIn(4) {
		// A cursor that counts would pass over events as the oldest leave, and no client could tell.
		w.Retention, w.RefusesOld = 2*day, w.CountingCursor && !w.numbered() || d.oneIn(2)
	}
}

func (w *world) drawFaults(d dice) {
	w.Latency, w.OutputDelay = pick(d, 20*time.Millisecond, 3*time.Second), pick(d, time.Millisecond, time.Second, 10*time.Second)
	w.FaultRate, w.CrashRate = pick(d, 0, 0.03, 0.25), pick(d, 0, 0.003, 0.02)
	for range 2 + d.IntN(7) {
		i := incident{After: d.upTo(pick(d, 2*w.Latency, 10*w.Latency, 6*w.Interval)), Length: d.upTo(4 * w.Interval)}
		i.What = pick(d, "stop", "crash", "outage", "failing saves", "backpressure", "dropped output")
		switch {
		case !i.halts():
		case d.oneIn(4):
			i.Length = d.upTo(pick(d, 5*time.Hour, 3*day))
		case d.oneIn(2):
			i.Length = 0
		}
		w.Incidents = append(w.Incidents, i)
	}
}

// drawEvents spreads events over the backlog and over each stretch between two incidents.
func (w *world) drawEvents(d dice) {
	marks := []time.Duration{-w.StartFrom + 11*time.Minute, 0, w.Interval}
	if w.Twist == backfilled {
		marks[0] -= min(day, w.StartFrom)
	}
	for _, i := range w.Incidents {
		last := marks[len(marks)-1] + i.After
		marks = append(marks, last, last+i.lasts())
	}
	for count := 20 + d.IntN(100); len(w.events) < count; {
		i := max(0, d.IntN(len(marks)+3)-4)
		happened := epoch.Add(marks[i] + d.upTo(max(0, marks[i+1]-marks[i])))
		at := happened.Add(-w.Behind).Truncate(w.Precision)
		for range pick(d, 1, 1, 1, 2, 5) {
			// An event is late by as much as its time was cut, at the least.
			late := min(happened.Sub(at.Add(w.Behind)), w.Lateness)
			if d.oneIn(4) {
				late = pick(d, w.Lateness, d.upTo(w.Lateness))
			}
			if at.After(epoch.Add(-w.StartFrom)) || w.Twist == backfilled {
				w.events = append(w.events, event{at: at, visible: at.Add(w.Behind + late)})
			}
		}
	}
	slices.SortStableFunc(w.events, func(a, b event) int { return a.visible.Compare(b.visible) })
	for i := range w.events {
		w.events[i].n = i
	}
}

// keys returns the config.
func (w *world) keys() map[string]string {
	keys := map[string]string{
		"url": "http://api.test/events", "records": ".items", "time_path": ".at", "pagination": w.Style,
		"pull_interval": w.Interval.String(), "jitter": "0s", "no_proxy": "*",
		"concurrency": strconv.Itoa(w.Concurrency), "max_pages": strconv.Itoa(w.MaxPages),
	}
	set := func(when bool, pairs ...any) {
		for i := 0; when && i < len(pairs); i += 2 {
			keys[pairs[i].(string)] = fmt.Sprint(pairs[i+1])
		}
	}
	set(w.Style != "none", "limit", w.Limit, "limit_param", "limit")
	set(w.numbered(), w.Style+"_param", w.Style)
	set(w.Style == "next_url", "next_url_path", ".next")
	set(w.Style == "cursor", "cursor_path", ".cursor", "cursor_param", "cursor")
	set(w.SaysMore, "has_more_path", ".more")
	set(w.IDs, "id_path", ".n")
	set(w.windowed(), "since_param", "since", "param_time_format", layouts[w.Step], "start_from", w.StartFrom,
		"overlap", w.Overlap, "delay", w.Delay, "retention", w.Retention)
	set(w.windowed() && w.Sweep != defaultSweep, "sweep", w.Sweep)
	set(w.Kind == closedWindow, "until_param", "until", "window", w.Window)
	set(w.Cap > 0, "max_results", w.Cap)
	set(w.Children, "each_url", "/items?n={{.Item.n}}&signed={{.Item.signed}}")
	set(w.Batch > 0, "each_batch", w.Batch, "each_url", "/items?{{range .Item}}n={{.n}}&{{end}}")
	w.twistKeys(keys)
	return keys
}

var layouts = map[time.Duration]string{
	time.Millisecond: "2006-01-02T15:04:05.000", time.Second: "2006-01-02T15:04:05", time.Minute: "2006-01-02T15:04",
}

package paging

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/record"
)

// progress is the position of a declared source, as it is stored.
type progress struct {
	memory
	// Style is what the tokens are of.
	Style    config.Style `json:"style,omitempty"`
	SetUp    string       `json:"set_up,omitempty"`
	Timeline timeline     `json:"timeline,omitzero"`
	Lanes    []bookmark   `json:"lanes,omitempty"`
}

// declared is the planner for a source that names its paging and its time. A poll reads its lanes to
// their ends. With windows, it first adds the time since the last poll to the timeline, from which
// lanes are opened.
type declared struct {
	core
	style       style
	calendar    calendar
	childReader *record.Reader

	setUp        string // a hash of the setup request that was made
	setupChecked bool   // it is the one that the config asks for
	timeline     timeline
	lanes        []*lane

	flying int // units that have not finished
	turn   int
	poll   *poll // nil between polls
	// everOffered says that the server has offered a link or a cursor.
	everOffered bool
}

// A poll is one round of catching up.
type poll struct {
	pages int
	// extended says that it has taken in the present. Beside a backlog it does so again at extendAt.
	extended bool
	extendAt time.Time
	// postponed says that the rest is left to the next poll.
	postponed bool
	interval  time.Duration
}

func newDeclared(o Options) *declared {
	s := o.Source
	d := &declared{core: newCore(o), style: newStyle(s.Paging), calendar: newCalendar(s.Windows)}
	d.reader.Sum = true
	d.reader.Identify = d.reader.Identify || s.Windows.On
	events := d.reader
	if s.Children.URL != nil {
		d.reader.Items, d.reader.Identify, d.reader.Encoding, d.reader.Envelope = true, true, record.JSONLines, ""
		d.childReader = o.readerOf(s.Children.Events)
		events = d.childReader
	}
	if o.Range != nil && !s.Windows.Closed {
		events.NotAfter = o.Range.End
	}
	return d
}

func (d *declared) Restore(position []byte) error {
	var p progress
	if position != nil {
		if err := json.Unmarshal(position, &p); err != nil {
			return err
		}
	}
	d.setUp, d.timeline, d.lanes, d.flying, d.poll = p.SetUp, p.Timeline, nil, 0, nil
	d.setupChecked = false
	for _, b := range p.Lanes {
		d.adopt(&lane{bookmark: b}, p.Style)
	}
	switch {
	case !d.calendar.On:
		d.timeline = timeline{SweptAt: d.timeline.SweptAt}
	case !d.timeline.Floor.IsZero():
	case d.Range != nil:
		start, end := d.calendar.floor(d.Range.Start), d.calendar.floor(d.Range.End.Add(d.calendar.step-1))
		d.timeline = timeline{Floor: start, Planned: end, Waiting: []span{{Start: start, End: end, Fresh: start}}}
	default:
		start := d.calendar.floor(d.calendar.StartFrom.Time(time.Now()))
		d.timeline = timeline{Floor: start, Planned: start}
	}
	return d.restore(p.memory)
}

// adopt takes in a stored lane, as far as it still fits the config.
func (d *declared) adopt(l *lane, style config.Style) {
	if d.calendar.On == l.End.IsZero() {
		return
	}
	if style != d.Source.Paging.Style || l.Resting && d.calendar.Closed {
		if l.Resting {
			return
		}
		l.restart()
	}
	d.lanes = append(d.lanes, l)
}

func (d *declared) Position() Position {
	p := progress{memory: d.memory, Style: d.Source.Paging.Style, SetUp: d.setUp, Timeline: d.timeline}
	p.Timeline.Waiting = slices.Clone(p.Timeline.Waiting)
	for _, l := range d.lanes {
		p.Lanes = append(p.Lanes, l.bookmark)
	}
	return func() ([]byte, error) { return json.Marshal(p) }
}

// unread returns the spans that are waiting or being read.
func (d *declared) unread() []span {
	spans := slices.Clone(d.timeline.Waiting)
	for _, l := range d.lanes {
		if !l.Resting {
			spans = append(spans, l.span)
		}
	}
	return spans
}

func (d *declared) Watermark() time.Time {
	mark := d.timeline.Planned
	for _, s := range d.unread() {
		mark = earlier(mark, s.Fresh)
	}
	return mark
}

func (d *declared) Next(ctx context.Context) (Unit, time.Time, error) {
	if err := d.wait(ctx); err != nil {
		return nil, time.Time{}, err
	}
	if d.poll == nil {
		if time.Now().Before(d.due) {
			return d.notDue()
		}
		d.poll = &poll{interval: max(d.fixedInterval, defaultInterval)}
	}
	if d.flying >= d.Source.Paging.Concurrency {
		return nil, time.Time{}, nil
	}
	unit, wake, err := d.choose(ctx)
	switch {
	case unit != nil:
		d.flying++
	case err == nil && d.flying == 0 && wake.IsZero():
		d.endPoll() // there was nothing to read
		return d.notDue()
	}
	return unit, wake, err
}

// choose returns the most urgent unit, or else when a lane that is being slowed may go on.
func (d *declared) choose(ctx context.Context) (Unit, time.Time, error) {
	if unit, err := d.setup(ctx); unit != nil && d.flying == 0 {
		return unit, time.Time{}, nil
	} else if unit != nil || err != nil {
		return nil, time.Time{}, err
	}
	for _, l := range d.lanes {
		if child := l.family.next(d); child != nil {
			return child, time.Time{}, nil
		}
	}
	if d.spent() {
		return nil, time.Time{}, nil
	}
	d.extend()
	d.openLanes()
	var best *lane
	var wake time.Time
	for _, l := range d.lanes {
		switch {
		case !l.free():
		case time.Now().Before(l.notBefore):
			if wake.IsZero() || l.notBefore.Before(wake) {
				wake = l.notBefore
			}
		case best == nil || l.flying < best.flying || l.flying == best.flying && l.turn < best.turn:
			best = l
		}
	}
	if best == nil {
		return nil, wake, nil
	}
	d.turn++
	d.poll.pages++
	return &page{d: d, lane: best, epoch: best.epoch, token: best.plan(d.turn)}, time.Time{}, nil
}

// spent reports whether the poll may ask for no more pages.
func (d *declared) spent() bool {
	most := d.Source.Paging.MaxPages
	return d.poll.postponed || most > 0 && d.poll.pages >= most && d.Range == nil
}

// extend takes the present into the poll: once, and again at intervals while a backlog is read in windows.
func (d *declared) extend() {
	unread, now := d.unread(), time.Now()
	switch {
	case d.Range != nil:
		d.poll.extended = true
		return
	case !d.calendar.On:
		if !d.poll.extended && len(unread) == 0 {
			d.resume(span{})
		}
		d.poll.extended = true
		return
	case len(unread) == 0 && d.poll.extended,
		len(unread) > 0 && (d.calendar.Size == 0 || slices.ContainsFunc(unread, func(s span) bool { return s.live })),
		d.poll.extended && (d.Once || now.Before(d.poll.extendAt)):
		return
	}
	d.poll.extended, d.poll.extendAt = true, now.Add(d.poll.interval)
	usual, swept, ok := d.calendar.plan(&d.timeline, now)
	switch {
	case !ok:
	case slices.ContainsFunc(d.lanes, func(l *lane) bool { return l.Resting }):
		if d.resume(usual); swept != usual {
			d.open(swept).Sweep = true
		}
	default:
		swept.live = len(unread) > 0 && usual.End.Sub(usual.Fresh) <= d.calendar.Size+2*d.poll.interval
		d.timeline.Waiting = append(d.timeline.Waiting, swept)
	}
}

// resume wakes the lane that rests at the end of the last poll, or opens one.
func (d *declared) resume(s span) {
	i := slices.IndexFunc(d.lanes, func(l *lane) bool { return l.Resting })
	// A cursor that was kept only for want of another may be the end of a list that grows at its start.
	if now := time.Now(); i >= 0 && !d.lanes[i].Proven && d.reader.Identify && now.Sub(d.timeline.SweptAt) >= sweepEvery {
		d.lanes, i = slices.Delete(d.lanes, i, i+1), -1
	}
	if i < 0 {
		d.timeline.SweptAt = time.Now().Round(0)
		d.open(s)
		return
	}
	l := d.lanes[i]
	l.span, l.Resting, l.Count, l.visited = s, false, 0, nil
}

func (d *declared) open(s span) *lane {
	l := &lane{bookmark: bookmark{span: s, Since: s.Start}, turn: d.turn}
	d.lanes = append(d.lanes, l)
	return l
}

// openLanes takes windows from the timeline, oldest first. The present has a lane of its own. It also
// keeps every lane within retention.
func (d *declared) openLanes() {
	for _, l := range slices.Clone(d.lanes) {
		d.keepRetained(l)
	}
	for i := 0; i < len(d.timeline.Waiting); {
		waiting := &d.timeline.Waiting[i]
		room := d.Source.Paging.Concurrency
		if waiting.live {
			room = 1
		}
		for _, l := range d.lanes {
			if l.live == waiting.live && !l.Resting {
				room--
			}
		}
		if room <= 0 {
			i++
		} else if d.retain(waiting); waiting.empty() {
			d.timeline.Waiting = slices.Delete(d.timeline.Waiting, i, i+1)
		} else {
			d.open(d.calendar.take(&d.timeline, i)).touchedAt = time.Now()
		}
	}
}

// retain cuts a span down to what the API still has, and reports whether that changed it.
func (d *declared) retain(s *span) bool {
	lost, cut := d.calendar.retain(s, time.Now())
	if !lost.empty() {
		d.Lost("the range " + lost.String() + " is lost: it is older than the API's retention")
	}
	return cut
}

// keepRetained looks at a lane that has stood still, as its window may have aged out meanwhile. A
// resumed cursor is left to the server to honour or refuse.
func (d *declared) keepRetained(l *lane) {
	if !l.free() || l.flying > 0 || time.Since(l.touchedAt) < d.calendar.margin() {
		return
	}
	l.touchedAt = time.Now()
	switch {
	case !d.retain(&l.span) || l.Proven:
	case l.empty():
		d.close(l)
	default:
		l.restart()
	}
}

func (d *declared) close(l *lane) {
	l.discard()
	d.lanes = slices.DeleteFunc(d.lanes, func(other *lane) bool { return other == l })
}

// finished completes the step of a unit that is done, and ends the poll if it was the last.
func (d *declared) finished(step Step) Step {
	d.flying--
	fetching := slices.ContainsFunc(d.lanes, func(l *lane) bool { return l.family != nil })
	if d.flying == 0 && !fetching && (d.spent() || d.poll.extended && len(d.unread()) == 0) {
		d.endPoll()
		step.PollDone, step.Moved = true, true
	}
	return step
}

func (d *declared) endPoll() {
	if d.fixedInterval > 0 {
		d.poll.interval = d.fixedInterval
	}
	d.rest(d.poll.interval)
	d.poll = nil
}

// dating says how the ids that a lane brings are dated, and which are no longer needed. A window's are
// dated by its end, which none of its events is after, and are needed while a span may reach back there.
func (d *declared) dating(l *lane) (s sighting, forgetBefore uint32) {
	if !d.calendar.On {
		return d.byClock()
	}
	const skew = 10 * time.Minute // how far the server's clock may be ahead
	slack := max(d.calendar.reach()/2, skew)
	at, needed := time.Now(), d.timeline.Planned.Add(-d.calendar.reach())
	if d.calendar.Closed {
		at = l.End
	}
	for _, s := range d.unread() {
		needed = earlier(needed, s.Start)
	}
	return sightingAt(seconds(at), slack), seconds(needed.Add(-slack - skew))
}

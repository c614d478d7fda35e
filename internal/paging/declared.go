package paging

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"http_loader/internal/decode"
)

// progress is the position of a declared source, as it is stored.
type progress struct {
	memory
	// Style is the name of the style that the tokens are of.
	Style    string     `json:"style,omitempty"`
	SetUp    string     `json:"set_up,omitempty"`
	Timeline timeline   `json:"timeline,omitzero"`
	Lanes    []bookmark `json:"lanes,omitempty"`
}

// declared is the planner for a source that names its paging and its time. A poll reads its lanes to
// their ends. With windows, it first adds the time since the last poll to the timeline, from which
// lanes are opened.
type declared struct {
	core
	style       style
	calendar    calendar
	childReader *decode.Reader

	setUp        string // a hash of the setup request that was made
	setupChecked bool   // it is the one that the config asks for
	timeline     timeline
	lanes        []*lane // the one that has waited longest for a unit comes first

	flying int   // units that have not finished
	poll   *poll // nil between polls
	// ahead is how far the server's clock is ahead of ours, if it is.
	ahead time.Duration
	// pause is pull_interval, as last evaluated.
	pause time.Duration
	// everOffered says that the server has offered a link or a cursor, and everMore that has_more_path
	// has been true.
	everOffered, everMore bool

	// These are for children that fail. A planner that only lists has spot, which takes each page's items.
	triage  triage
	letters childLetters
	spot    func(from listing, unseen, queued []item)
}

// A poll is one round of catching up.
type poll struct {
	pages int
	// extended says that it has taken in the present. Beside a backlog it does so again at extendAt.
	extended bool
	extendAt time.Time
	// postponed says that the rest is left to the next poll.
	postponed bool
}

func newDeclared(o Options) *declared {
	s := o.Source
	d := &declared{core: newCore(o), style: newStyle(s.Paging), calendar: newCalendar(s.Windows)}
	d.pause = cmp.Or(d.fixedInterval, defaultInterval)
	d.reader.Sum = true
	d.reader.Identify = d.reader.Identify || s.Windows.On
	timed := d.reader
	if s.Children.URL != nil {
		d.reader.Items, d.reader.Identify, d.reader.Encoding = true, true, decode.JSONLines
		d.reader.Envelope, d.reader.SourceTag = "", ""
		if d.childReader = o.readerOf(s.Children.Events); s.Events.TimePath == nil {
			timed = d.childReader
		}
	}
	if o.Range != nil && !s.Windows.Closed {
		timed.NotAfter = o.Range.End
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
	d.setupChecked, d.triage, d.letters = false, triage{}, childLetters{added: d.letters.added}
	for _, b := range p.Lanes {
		d.adopt(&lane{bookmark: b}, p.Style)
	}
	switch {
	case !d.calendar.On:
		d.timeline = timeline{SweptAt: d.timeline.SweptAt}
	case !d.timeline.Floor.IsZero():
	case d.Range != nil:
		start, end := d.calendar.floor(d.Range.Start), d.calendar.ceil(d.Range.End)
		d.timeline = timeline{Floor: start, Planned: end, Waiting: []span{{Start: start, End: end, Fresh: start}}}
	default:
		start := d.calendar.floor(d.calendar.StartFrom.Time(time.Now()))
		d.timeline = timeline{Floor: start, Planned: start}
	}
	return d.restore(p.memory)
}

// adopt takes in a stored lane, as far as it still fits the config.
func (d *declared) adopt(l *lane, style string) {
	if d.calendar.On == l.End.IsZero() {
		return
	}
	if style != d.style.name || l.Resting && d.calendar.Closed {
		if l.Resting {
			return
		}
		l.restart()
	}
	d.lanes = append(d.lanes, l)
}

func (d *declared) Position() Position {
	p := progress{memory: d.memory, Style: d.style.name, SetUp: d.setUp, Timeline: d.timeline}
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
	if d.childReader != nil {
		return d.nextWithChildren(ctx)
	}
	return d.nextOfPoll(ctx)
}

// nextOfPoll is Next for the units that move the position.
func (d *declared) nextOfPoll(ctx context.Context) (Unit, time.Time, error) {
	if d.poll == nil {
		if time.Now().Before(d.due) {
			return d.notDue()
		}
		d.poll = &poll{}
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
		if c := l.family.next(d); c != nil {
			return c.rendered(ctx, c), time.Time{}, nil
		}
	}
	if d.spent() {
		return nil, time.Time{}, nil
	}
	d.extend()
	d.openLanes()
	return d.nextPage()
}

// nextPage gives the lanes a unit in turn. One asks ahead only when no other could go.
func (d *declared) nextPage() (Unit, time.Time, error) {
	best, wake := -1, time.Time{}
	for i, l := range d.lanes {
		switch {
		case !l.free():
		case time.Now().Before(l.notBefore):
			if wake.IsZero() || l.notBefore.Before(wake) {
				wake = l.notBefore
			}
		case best < 0 || l.flying < d.lanes[best].flying:
			best = i
		}
	}
	if best < 0 {
		return nil, wake, nil
	}
	l := d.lanes[best]
	d.lanes = append(slices.Delete(d.lanes, best, best+1), l)
	d.poll.pages++
	return &page{d: d, lane: l, epoch: l.epoch, token: l.plan()}, time.Time{}, nil
}

// spent reports whether the poll may ask for no more pages.
func (d *declared) spent() bool {
	most := d.Source.Paging.MaxPages
	if d.poll.postponed || most == 0 || d.poll.pages < most || d.Range != nil {
		return d.poll.postponed
	}
	// A run whose cursors do not last from one poll to the next would never end.
	return !slices.ContainsFunc(d.lanes, func(l *lane) bool { return l.Restarts > 1 })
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
			d.beginRun()
		}
		d.poll.extended = true
		return
	case len(unread) == 0 && d.poll.extended,
		len(unread) > 0 && (d.calendar.Size == 0 || slices.ContainsFunc(unread, func(s span) bool { return s.Live })),
		d.poll.extended && (d.Once || now.Before(d.poll.extendAt)):
		return
	}
	d.poll.extended, d.poll.extendAt = true, now.Add(max(d.pause, defaultInterval))
	resting := d.resting()
	usual, swept, ok := d.calendar.plan(&d.timeline, now)
	switch {
	case !ok:
		if from := d.timeline.Floor.Add(d.calendar.step + d.calendar.Delay); from.Sub(now) > d.pause {
			d.warn("early", "nothing can be asked before "+from.UTC().Format(time.RFC3339)+
				", given start_from, delay and the smallest step of param_time_format")
		}
	case resting != nil:
		if resting.resume(usual); swept != usual {
			d.open(swept).Sweep = true
		}
	default:
		swept.Live = len(unread) > 0 && usual.End.Sub(usual.Fresh) <= d.calendar.Size+2*d.pause
		d.timeline.add(swept)
	}
}

func (d *declared) open(s span) *lane {
	l := &lane{bookmark: bookmark{span: s, Since: s.Start}}
	d.lanes = append(d.lanes, l)
	return l
}

// openLanes takes windows from the timeline, oldest first. The present has a lane of its own.
func (d *declared) openLanes() {
	d.trimLanes()
	for i := 0; i < len(d.timeline.Waiting); {
		waiting := &d.timeline.Waiting[i]
		room := d.Source.Paging.Concurrency
		if waiting.Live {
			room = 1
		}
		for _, l := range d.lanes {
			if l.Live == waiting.Live && !l.Resting {
				room--
			}
		}
		if room <= 0 {
			i++
		} else if d.trim(waiting, 0); waiting.empty() {
			d.timeline.Waiting = slices.Delete(d.timeline.Waiting, i, i+1)
		} else {
			d.open(d.calendar.take(&d.timeline, i))
		}
	}
}

func (d *declared) close(l *lane) {
	l.discard()
	d.lanes = slices.DeleteFunc(d.lanes, func(other *lane) bool { return other == l })
}

// finished completes the step of a unit that is done, and ends the poll if it was the last.
func (d *declared) finished(step Step) Step {
	if d.flying--; step.Stop {
		step.Why = whyStop
		return d.lastStep(step)
	}
	fetching := slices.ContainsFunc(d.lanes, func(l *lane) bool { return l.family != nil })
	if d.flying > 0 || fetching {
		return step
	}
	caughtUp := d.poll.extended && len(d.unread()) == 0
	if !caughtUp && !d.spent() {
		return step
	}
	if !caughtUp && !d.poll.postponed {
		step.Why = whyMaxPages
	}
	d.endPoll()
	step.PollDone, step.Moved = true, true
	return d.lastStep(step)
}

// lastStep has a single poll end with an error if it has set children aside.
func (d *declared) lastStep(step Step) Step {
	if err := d.shortfall(); err != nil {
		step.Err, step.GivenUp = err, true
	}
	return step
}

// givenUp completes the step of a unit that has failed, and that another will replace.
func (d *declared) givenUp(step Step) Step {
	d.flying--
	d.poll.pages = max(0, d.poll.pages-1) // the page is asked for again
	step.GivenUp, step.Moved = true, true
	return step
}

func (d *declared) endPoll() {
	d.rest(d.pause)
	d.poll = nil
	d.triage.acquit()
}

// heedClock reads the server's clock. If that is behind, the watermark must not pass it: events that the
// server has yet to date would fall before it.
func (d *declared) heedClock(reply *Reply) {
	const resolution, implausible = 2 * time.Second, 24 * time.Hour
	if !d.calendar.On {
		return
	}
	date, err := http.ParseTime(reply.Header.Get("Date"))
	behind := reply.SentAt.Sub(date)
	if err != nil || behind.Abs() > implausible {
		return
	}
	if d.ahead = max(0, date.Sub(reply.ReceivedAt)); behind > resolution && d.Range == nil {
		theirs := d.calendar.floor(date.Add(-d.calendar.Delay))
		d.timeline.Planned = later(d.Watermark(), earlier(d.timeline.Planned, theirs))
	}
}

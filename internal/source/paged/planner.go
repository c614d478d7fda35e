package paged

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/window"
)

// position is that of a paged source, as it is stored.
type position struct {
	source.Memory
	// Style is the name of the style that the tokens are of.
	Style    string          `json:"style,omitempty"`
	SetUp    string          `json:"set_up,omitempty"`
	Timeline window.Timeline `json:"timeline,omitzero"`
	Runs     []bookmark      `json:"lanes,omitempty"`
}

// A planner reads its runs of pages to their ends in each poll. With windows, it first adds the time since the
// last poll to the timeline, from which runs are opened.
type planner struct {
	source.Core
	*Kind
	childReader *decode.Reader

	setUp        string // a hash of the setup request that was made
	setupChecked bool   // it is the one that the config asks for
	timeline     window.Timeline
	runs         []*run // the one that has waited longest for a task comes first

	flying int   // tasks that have not finished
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

func (d *planner) Restore(text []byte) error {
	var p position
	if err := source.Unmarshal(text, &p); err != nil {
		return err
	}
	d.setUp, d.timeline, d.runs, d.flying, d.poll = p.SetUp, p.Timeline, nil, 0, nil
	d.setupChecked, d.triage, d.letters = false, triage{}, childLetters{added: d.letters.added}
	for _, b := range p.Runs {
		d.adopt(&run{bookmark: b}, p.Style)
	}
	switch {
	case !d.Config.Windowed:
		d.timeline = window.Timeline{SweptAt: d.timeline.SweptAt}
	case !d.timeline.Floor.IsZero():
	case d.Range != nil:
		start, end := d.calendar.Floor(d.Range.Start), d.calendar.Ceil(d.Range.End)
		d.timeline = window.Timeline{Floor: start, Planned: end, Waiting: []window.Span{{Start: start, End: end, Fresh: start}}}
	default:
		start := d.calendar.Floor(d.Config.StartFrom.Time(time.Now()))
		d.timeline = window.Timeline{Floor: start, Planned: start}
	}
	return d.Recall(p.Memory)
}

// adopt takes in a stored run, as far as it still fits the config.
func (d *planner) adopt(l *run, styleName string) {
	if d.Config.Windowed == l.End.IsZero() {
		return
	}
	if styleName != d.style.Name || l.Resting && d.calendar.Closed {
		if l.Resting {
			return
		}
		l.restart()
	}
	d.runs = append(d.runs, l)
}

func (d *planner) Position() source.Position {
	p := position{Memory: d.Memory, Style: d.style.Name, SetUp: d.setUp, Timeline: d.timeline}
	p.Timeline.Waiting = slices.Clone(p.Timeline.Waiting)
	for _, l := range d.runs {
		p.Runs = append(p.Runs, l.bookmark)
	}
	return func() ([]byte, error) { return json.Marshal(p) }
}

// unread returns the spans that are waiting or being read.
func (d *planner) unread() []window.Span {
	spans := slices.Clone(d.timeline.Waiting)
	for _, l := range d.runs {
		if !l.Resting {
			spans = append(spans, l.Span)
		}
	}
	return spans
}

func (d *planner) Watermark() time.Time {
	mark := d.timeline.Planned
	for _, s := range d.unread() {
		mark = window.Earlier(mark, s.Fresh)
	}
	return mark
}

func (d *planner) Next(ctx context.Context) (source.Task, time.Time, error) {
	if err := d.Start(ctx); err != nil {
		return nil, time.Time{}, err
	}
	if d.Config.Lists {
		return d.nextWithChildren(ctx)
	}
	return d.nextOfPoll(ctx)
}

// nextOfPoll is Next for the tasks that move the position.
func (d *planner) nextOfPoll(ctx context.Context) (source.Task, time.Time, error) {
	if d.poll == nil {
		if time.Now().Before(d.Due) {
			return d.NotDue()
		}
		d.poll = &poll{}
	}
	if d.flying >= d.Config.Concurrency {
		return nil, time.Time{}, nil
	}
	task, wake, err := d.choose(ctx)
	switch {
	case task != nil:
		d.flying++
	case err == nil && d.flying == 0 && wake.IsZero():
		d.endPoll() // there was nothing to read
		return d.NotDue()
	}
	return task, wake, err
}

// choose returns the most urgent task, or else when a run that is being slowed may go on.
func (d *planner) choose(ctx context.Context) (source.Task, time.Time, error) {
	switch setup, err := d.nextSetup(ctx); {
	case setup != nil && d.flying == 0:
		return setup, time.Time{}, nil
	case setup != nil || err != nil:
		return nil, time.Time{}, err
	}
	for _, l := range d.runs {
		if c := l.itemPage.next(d); c != nil {
			return c, time.Time{}, nil
		}
	}
	if d.spent() {
		return nil, time.Time{}, nil
	}
	d.extend()
	d.openRuns()
	return d.nextPage()
}

// nextPage gives the runs a task in turn. One asks ahead only when no other could go.
func (d *planner) nextPage() (source.Task, time.Time, error) {
	best, wake := -1, time.Time{}
	for i, l := range d.runs {
		switch {
		case !l.free():
		case time.Now().Before(l.notBefore):
			if wake.IsZero() || l.notBefore.Before(wake) {
				wake = l.notBefore
			}
		case best < 0 || l.flying < d.runs[best].flying:
			best = i
		}
	}
	if best < 0 {
		return nil, wake, nil
	}
	l := d.runs[best]
	d.runs = append(slices.Delete(d.runs, best, best+1), l)
	d.poll.pages++
	return &page{d: d, run: l, epoch: l.epoch, token: l.plan()}, time.Time{}, nil
}

// spent reports whether the poll may ask for no more pages.
func (d *planner) spent() bool {
	most := d.Config.MaxPages
	if d.poll.postponed || most == 0 || d.poll.pages < most || d.Range != nil {
		return d.poll.postponed
	}
	// A run whose cursors do not last from one poll to the next would never end.
	return !slices.ContainsFunc(d.runs, func(l *run) bool { return l.Restarts > 1 })
}

// extend takes the present into the poll: once, and again at intervals while a backlog is read in windows.
func (d *planner) extend() {
	unread, now := d.unread(), time.Now()
	switch {
	case d.Range != nil:
		d.poll.extended = true
		return
	case !d.Config.Windowed:
		if !d.poll.extended && len(unread) == 0 {
			d.beginRun()
		}
		d.poll.extended = true
		return
	case len(unread) == 0 && d.poll.extended,
		len(unread) > 0 && (d.calendar.Size == 0 || slices.ContainsFunc(unread, func(s window.Span) bool { return s.Live })),
		d.poll.extended && (d.Once || now.Before(d.poll.extendAt)):
		return
	}
	d.poll.extended, d.poll.extendAt = true, now.Add(max(d.pause, source.DefaultInterval))
	resting := d.resting()
	usual, swept, ok := d.calendar.Plan(&d.timeline, now)
	switch {
	case !ok:
		if from := d.timeline.Floor.Add(d.calendar.Step + d.calendar.Delay); from.Sub(now) > d.pause {
			d.Warn("early", "nothing can be asked before "+from.UTC().Format(time.RFC3339)+
				", given start_from, delay and the smallest step of param_time_format")
		}
	case resting != nil:
		resting.resume(usual)
		if swept != usual {
			d.open(swept).Sweep = true
		}
	default:
		swept.Live = len(unread) > 0 && usual.End.Sub(usual.Fresh) <= d.calendar.Size+2*d.pause
		d.timeline.Add(swept)
	}
}

func (d *planner) open(s window.Span) *run {
	l := &run{bookmark: bookmark{Span: s, Since: s.Start}}
	d.runs = append(d.runs, l)
	return l
}

// openRuns takes windows from the timeline, oldest first. The present has a run of its own.
func (d *planner) openRuns() {
	d.trimRuns()
	for i := 0; i < len(d.timeline.Waiting); {
		waiting := &d.timeline.Waiting[i]
		room := d.Config.Concurrency
		if waiting.Live {
			room = 1
		}
		for _, l := range d.runs {
			if l.Live == waiting.Live && !l.Resting {
				room--
			}
		}
		if room <= 0 {
			i++
			continue
		}
		d.trim(waiting, 0)
		if waiting.Empty() {
			d.timeline.Waiting = slices.Delete(d.timeline.Waiting, i, i+1)
		} else {
			d.open(d.calendar.Take(&d.timeline, i))
		}
	}
}

func (d *planner) close(l *run) {
	l.discard()
	d.runs = slices.DeleteFunc(d.runs, func(other *run) bool { return other == l })
}

// finished completes the step of a task that is done, and ends the poll if it was the last.
func (d *planner) finished(step source.Step) source.Step {
	d.flying--
	if step.Outcome == source.Stop {
		step.Why = source.WhyStop
		return d.lastStep(step)
	}
	fetching := slices.ContainsFunc(d.runs, func(l *run) bool { return l.itemPage != nil })
	if d.flying > 0 || fetching {
		return step
	}
	caughtUp := d.poll.extended && len(d.unread()) == 0
	if !caughtUp && !d.spent() {
		return step
	}
	if !caughtUp && !d.poll.postponed {
		step.Why = source.WhyMaxPages
	}
	d.endPoll()
	step.Outcome, step.Moved = source.Wait, true
	return d.lastStep(step)
}

// lastStep has a single poll end with an error if it has set children aside.
func (d *planner) lastStep(step source.Step) source.Step {
	if err := d.shortfall(); err != nil {
		step.Outcome, step.Err = source.Restart, err
	}
	return step
}

// dropped completes the step of a task that another will replace.
func (d *planner) dropped(step source.Step) source.Step {
	d.flying--
	d.poll.pages = max(0, d.poll.pages-1) // the page is asked for again
	step.Moved = true
	return step
}

func (d *planner) endPoll() {
	d.Rest(d.pause)
	d.poll = nil
	d.triage.acquit()
}

// heedClock reads the server's clock. If that is behind, the watermark must not pass it: events that the
// server has yet to date would fall before it.
func (d *planner) heedClock(reply *source.Reply) {
	const resolution, implausible = 2 * time.Second, 24 * time.Hour
	if !d.Config.Windowed {
		return
	}
	date, err := http.ParseTime(reply.Header.Get("Date"))
	behind := reply.SentAt.Sub(date)
	if err != nil || behind.Abs() > implausible {
		return
	}
	d.ahead = max(0, date.Sub(reply.ReceivedAt))
	if behind > resolution && d.Range == nil {
		theirs := d.calendar.Floor(date.Add(-d.calendar.Delay))
		d.timeline.Planned = window.Later(d.Watermark(), window.Earlier(d.timeline.Planned, theirs))
	}
}

package sim_test

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"time"

	"http_loader/internal/deadletter"
)

// A ledger knows what has become of each event.
type ledger struct {
	*world
	arrived []bool
	// excused says that an event may arrive once more.
	excused []bool
	// setAside says that an event has been a dead letter. It may then also be fetched again, after a crash.
	setAside []bool
	letters  int            // times that one was saved
	reported [][2]time.Time // ranges that the source said it has lost
	findings []string
}

func newLedger(w *world) *ledger {
	return &ledger{world: w, arrived: make([]bool, len(w.events)), excused: make([]bool, len(w.events)), setAside: make([]bool, len(w.events))}
}

func (l *ledger) find(format string, args ...any) {
	l.findings = append(l.findings, fmt.Sprintf(format, args...))
}

func (l *ledger) describe(n int) string {
	e := l.events[n]
	return fmt.Sprintf("event %d (dated %s, visible from %s)", n, e.at.Format(time.StampMilli), e.visible.Format(time.StampMilli))
}

func (l *ledger) arrive(events []int) {
	for _, n := range events {
		if l.arrived[n] && !l.excused[n] && !l.setAside[n] {
			l.find("twice: %s, at %s", l.describe(n), time.Now().UTC().Format(time.StampMilli))
		}
		l.arrived[n], l.excused[n] = true, false
	}
}

func (l *ledger) excuse(events []int) {
	for _, n := range events {
		l.excused[n] = true
	}
}

// readLetter takes a dead letter as it is stored, or nil. Only an event that the output refuses may be one,
// unless an outage was so short that it fits between two writes.
func (l *ledger) readLetter(text []byte) {
	var letter deadletter.Letter
	if json.Unmarshal(text, &letter) != nil || letter.Kind != deadletter.Event {
		return
	}
	events, err := eventsIn(letter.Data)
	if err != nil || len(events) != 1 {
		l.find("a dead letter holds %q", letter.Data)
		return
	}
	l.letters++
	brief := slices.ContainsFunc(l.Incidents, func(i incident) bool { return i.What == "dropped output" && i.Length < 5*l.OutputDelay })
	if !l.refusable(events[0]) && !brief {
		l.find("set aside in an outage: %s", l.describe(events[0]))
	}
	l.setAside[events[0]] = true
}

var lossReport = regexp.MustCompile(`range (\S+) to (\S+) (is|may be) lost`)

// read takes a line of the log. A report of loss must have its cause in the world.
func (l *ledger) read(line string) {
	for _, m := range lossReport.FindAllStringSubmatch(line, -1) {
		from, _ := time.Parse(time.RFC3339, m[1]) // a report that names no time covers nothing
		to, _ := time.Parse(time.RFC3339, m[2])
		aged := l.Retention > 0 && time.Since(to) >= l.Retention-6*time.Hour
		if crowded := l.Cap > 0 && to.Sub(from) <= 3*l.Step+time.Second; !aged && !crowded {
			l.find("false alarm: %s", line)
		}
		l.reported = append(l.reported, [2]time.Time{from, to.Add(time.Second)})
	}
}

// missing returns the first event that has neither arrived nor been reported as lost, or -1.
func (l *ledger) missing() int {
	return slices.IndexFunc(l.events, func(e event) bool {
		return !l.arrived[e.n] && !slices.ContainsFunc(l.reported, func(r [2]time.Time) bool {
			return !e.at.Before(r[0].Add(-l.Step)) && !e.at.After(r[1])
		})
	})
}

// A tally is how hard a run was.
type tally struct {
	uptime             time.Duration
	requests, failures int
	setbacks           int // passes that have ended
	unsaved            int // requests whose outcome they had not saved
}

// budget is how many requests a run may make.
func (w *world) budget(t tally) int {
	uptime, setbacks := t.uptime, t.setbacks
	pages := len(w.events)/w.Limit + 2 // of everything
	polls := int(uptime/w.Interval) + setbacks
	windows := func(span time.Duration) int {
		if w.Window == 0 {
			return 1
		}
		return 1 + int(span/(w.Window-w.Step))
	}
	// rereads is the pages that a poll's reach holds, summed over all polls.
	rereads := func(reach, every time.Duration) int {
		return pages * (2 + int((reach+w.Step+w.Delay+w.Behind.Abs())/every))
	}
	ranges, reading := polls*windows(w.Interval+w.Overlap), rereads(w.Overlap, w.Interval)
	if every := max(w.Interval, min(time.Hour, w.Sweep/2)); w.Sweep > w.Overlap {
		ranges, reading = ranges+(int(uptime/every)+setbacks)*windows(w.Sweep), reading+rereads(w.Sweep, every)
	}
	ranges += windows(time.Since(epoch) + w.StartFrom - uptime)
	switch {
	case w.Kind == wholeList:
		reading = polls * pages
	case w.Kind == stream && w.Trails:
		reading += min(polls, int(uptime/time.Hour)+setbacks) * pages // its end is not known to be one to resume from
	case w.numbered() || w.Trails:
		reading += min(ranges, reading*w.Limit) // the empty page after events
	}
	if w.Cap > 0 || w.CursorLife > 0 {
		reading = 4*reading + 2*bits.Len(uint(w.StartFrom/w.Step)) // halves are read again, down to one step
	}
	if w.numbered() && !w.Children {
		reading += min(reading, ranges) * (w.Concurrency - 1) // a run of full pages asks past its end
	}
	if w.Children {
		reading += 2 * len(w.events)
	}
	return ranges + reading + (t.failures+setbacks)*(1+w.Concurrency) + t.unsaved
}

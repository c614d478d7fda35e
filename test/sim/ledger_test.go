package sim_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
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

	// floor is the time from which the polls owe events. asked says that a backfill owes one, and spare counts the
	// times that backfills may repeat it.
	floor time.Time
	asked []bool
	spare []int
	// deleted says that an event has arrived, and has been deleted at the destination.
	deleted []bool
	// evicted is the time up to which the store has dropped ids for want of room.
	evicted, editedAt time.Time
	reach             time.Duration // the least that the source has said it is left with, or 0
	// blind says that nothing has shown the source that hours which it has read had not yet come.
	blind bool
	// lostNulls says that events have been lost as null, whose hours no client can know.
	lostNulls bool
	lossHours []time.Time // those that have had a loss on record
}

func newLedger(w *world) *ledger {
	n := len(w.events)
	l := &ledger{world: w, arrived: make([]bool, n), excused: make([]bool, n), setAside: make([]bool, n)}
	l.asked, l.spare, l.deleted = make([]bool, n), make([]int, n), make([]bool, n)
	if w.windowed() {
		l.floor = epoch.Add(-w.StartFrom + 1)
	}
	if w.StartsAhead && w.NoDate { // start_from is counted from the only clock that there is
		l.floor = l.floor.Add(min(w.Ahead, w.StartFrom))
	}
	return l
}

func (l *ledger) stamp() string { return l.present().Format(time.StampMilli) }

func (l *ledger) find(format string, args ...any) {
	l.findings = append(l.findings, fmt.Sprintf(format, args...))
}

func (l *ledger) describe(n int) string {
	e := l.events[n]
	return fmt.Sprintf("event %d (dated %s, visible from %s)", n, e.at.Format(time.StampMilli), e.visible.Format(time.StampMilli))
}

func (l *ledger) arrive(events []int) {
	for _, n := range events {
		switch {
		case !l.arrived[n] || l.excused[n] || l.setAside[n] || l.Misspelt != "":
		case l.spare[n] > 0:
			l.spare[n]--
		default:
			l.find("twice: %s, at %s", l.describe(n), l.stamp())
		}
		l.arrived[n], l.excused[n] = true, false
	}
}

func (l *ledger) spareAll() {
	for n := range l.spare {
		l.spare[n]++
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

var (
	lossReport = regexp.MustCompile(`range (\S+) to (\S+) (is|may be) lost`)
	shortReach = regexp.MustCompile(`store of seen ids is full, so an event is only found if it is at most (\S+) late`)
)

// read takes a line of the log. A report of loss must have its cause in the world.
func (l *ledger) read(line string) {
	if strings.Contains(line, "internal error") || strings.Contains(line, "is stuck") && l.suits() {
		l.find("logged: %s", line)
	}
	if m := shortReach.FindStringSubmatch(line); m != nil {
		reach, _ := time.ParseDuration(m[1])
		l.reach = min(cmp.Or(l.reach, reach), reach)
	}
	if strings.Contains(line, "keeps giving null") && l.Twist == lying { // null has no time
		l.reported, l.lostNulls = append(l.reported, [2]time.Time{{}, l.now()}), true
	}
	for _, m := range lossReport.FindAllStringSubmatch(line, -1) {
		from, _ := time.Parse(time.RFC3339, m[1]) // a report that names no time covers nothing
		to, _ := time.Parse(time.RFC3339, m[2])
		aged := l.Retention > 0 && time.Since(to) >= l.Retention-6*time.Hour
		if crowded := l.Cap > 0 && to.Sub(from) <= 3*l.Step+time.Second; !aged && !crowded && l.suits() {
			l.find("false alarm: %s", line)
		}
		l.reported = append(l.reported, [2]time.Time{from, to.Add(time.Second)})
	}
}

// owes reports whether an event must arrive, unless its loss is reported.
func (l *ledger) owes(e event) bool {
	switch late := e.visible.Sub(e.at) - l.Behind; {
	case l.deleted[e.n]:
		return true
	case !e.removed.IsZero() || e.withheld:
		return false
	case e.filtered:
		// A source with windows goes on from its watermark.
		return l.wasEdited && (!l.windowed() || e.at.After(l.editedAt.Add(-min(0, l.Behind)+l.Step)))
	case late > l.Overlap+l.Delay && (e.at.Before(l.evicted) || l.reach > 0 && late > l.reach):
		return false // the source has said that it looks less far back
	}
	return !e.at.Before(l.floor) || l.asked[e.n]
}

func (l *ledger) isReported(e event) bool {
	return slices.ContainsFunc(l.reported, func(r [2]time.Time) bool { return !e.at.Before(r[0].Add(-l.Step)) && !e.at.After(r[1]) })
}

// missing returns the first event that is owed, and has neither arrived nor been reported as lost, or -1.
func (l *ledger) missing() int {
	return slices.IndexFunc(l.events, func(e event) bool { return !l.arrived[e.n] && l.owes(e) && !l.isReported(e) })
}

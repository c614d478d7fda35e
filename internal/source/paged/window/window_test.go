package window

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func within(r *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(most)))
}

// eachCalendar runs a property for seeded calendars.
func eachCalendar(t *testing.T, property func(r *rand.Rand, c Calendar)) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := Calendar{
			Step: pick(r, time.Millisecond, time.Second, time.Minute), Closed: true,
			Size: pick(r, 0, 10*time.Minute, time.Hour), Delay: pick(r, 0, 90*time.Second),
			Overlap: pick(r, 0, 5*time.Minute), Sweep: pick(r, 0, 20*time.Minute, 6*time.Hour),
		}
		property(r, c)
		if t.Failed() {
			t.Fatalf("seed %d: %+v", seed, c)
		}
	}
}

// wantNoGap checks that spans cover a range, even for a server that leaves out both bounds of each.
func wantNoGap(t *testing.T, spans []Span, from, to time.Time) {
	t.Helper()
	slices.SortFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	reached := from
	for _, s := range spans {
		if s.Start.Before(from) || !s.Start.Equal(from) && !s.Start.Before(reached) {
			t.Errorf("%s does not overlap what was read from %s to %s", s, from, reached)
			return
		}
		reached = Later(reached, s.End)
	}
	if reached.Before(to) {
		t.Errorf("reading ended at %s, before %s", reached, to)
	}
}

func TestWindowsLeaveNoGap(t *testing.T) {
	eachCalendar(t, func(r *rand.Rand, c Calendar) {
		timeline, now := Timeline{Floor: epoch, Planned: epoch}, epoch.Add(within(r, 12*time.Hour))
		var read []Span
		take := func() {
			s := c.Take(&timeline, r.IntN(len(timeline.Waiting)))
			switch {
			case s.Empty(), c.Size > 0 && s.End.Sub(s.Start) > c.Size, !c.Floor(s.Start).Equal(s.Start), !c.Floor(s.End).Equal(s.End):
				t.Errorf("%s is empty, too long or between steps", s)
			case r.IntN(4) == 0 && c.Halve(&timeline, s):
			default:
				read = append(read, s)
			}
		}
		for range 30 {
			now = now.Add(within(r, time.Hour) - 5*time.Minute) // now and then the clock is put back
			if swept, ok := c.Plan(&timeline, now); ok {
				swept.Live = r.IntN(3) == 0
				timeline.Add(swept)
				if swept.End.After(now.Add(-c.Delay)) {
					t.Errorf("%s ends within the delay before %s", swept, now)
				}
			}
			for len(timeline.Waiting) > 0 && r.IntN(3) > 0 && !t.Failed() {
				take()
			}
		}
		for len(timeline.Waiting) > 0 && !t.Failed() {
			take()
		}
		wantNoGap(t, read, epoch, timeline.Planned)
	})
}

func TestAnEventThatIsLateByUpToTheSweepIsReadAFewTimes(t *testing.T) {
	eachCalendar(t, func(r *rand.Rand, c Calendar) {
		const interval = time.Minute
		dated := epoch.Add(time.Hour + within(r, time.Hour))
		shown := dated.Add(c.Delay + within(r, max(c.Overlap, c.Sweep)+1))
		down := epoch.Add(within(r, 8*time.Hour))
		up := down.Add(pick(r, 0, 0, within(r, 30*time.Hour)))
		timeline, found, readings := Timeline{Floor: epoch, Planned: epoch}, false, 0
		for now := epoch; now.Before(Later(shown, up).Add(c.Sweep + 2*SweepEvery)); now = now.Add(interval) {
			if now.After(down) && now.Before(up) {
				continue
			}
			poll, ok := c.Plan(&timeline, now)
			if !ok {
				continue
			}
			spans := c.Climb(&timeline, poll, Conditions{})
			if fresh, late, splits := c.Split(poll); splits {
				spans = append(spans, fresh, late)
			} else {
				spans = append(spans, poll)
			}
			for _, s := range spans {
				if !s.Start.After(dated) && s.End.After(dated) {
					found, readings = found || !now.Before(shown), readings+1
				}
			}
		}
		if !found || readings > 4 && c.Step == time.Millisecond {
			t.Errorf("the event of %s, which was there from %s, was read %d times; found: %v", dated, shown, readings, found)
		}
	})
}

func TestHalvesAreShorterAndCoverTheWindow(t *testing.T) {
	eachCalendar(t, func(r *rand.Rand, c Calendar) {
		steps := 1 + r.IntN(12)
		whole := Span{Start: epoch, End: epoch.Add(time.Duration(steps) * c.Step), Fresh: epoch}
		var timeline Timeline
		if halved := c.Halve(&timeline, whole); halved != (steps >= 3) {
			t.Errorf("halving %d steps gave %v", steps, halved)
		}
		for _, half := range timeline.Waiting {
			if half.End.Sub(half.Start) >= whole.End.Sub(whole.Start) {
				t.Errorf("%s is no shorter than %s", half, whole)
			}
		}
		if steps >= 3 {
			wantNoGap(t, timeline.Waiting, whole.Start, whole.End)
		}
	})
}

func TestWhatRetentionCutsOffUnreadIsReported(t *testing.T) {
	eachCalendar(t, func(r *rand.Rand, c Calendar) {
		c.Retention = pick(r, time.Hour, 24*time.Hour)
		fresh := epoch.Add(within(r, time.Hour))
		before := Span{Start: epoch, Fresh: fresh, End: fresh.Add(1 + within(r, 4*time.Hour))}
		now, after := before.End.Add(within(r, 2*c.Retention)), before
		unread, _ := c.Trim(&after, now, r.IntN(8))
		if after.Start.Before(now.Add(-c.Retention)) {
			t.Errorf("%s reaches past retention at %s", after, now)
		}
		cut := Span{Start: fresh, End: Earlier(after.Start, before.End)}
		if cut.Empty() != unread.Empty() || !cut.Empty() && cut != unread {
			t.Errorf("%s was cut off unread, and %s reported", cut, unread)
		}
	})
}

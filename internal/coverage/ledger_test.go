package coverage

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/storage"
)

// A book is a ledger whose changes are saved, on a fake clock that starts at a midnight.
type book struct {
	*testing.T
	Ledger
	now Hour
}

func withBook(t *testing.T, test func(*book)) {
	synctest.Test(t, func(t *testing.T) { test(&book{T: t, now: HourOf(time.Now())}) })
}

func (b *book) save(changes map[string][]byte) { b.Ledger = storage.WithChanges(b.Ledger, changes) }

// events returns a change that adds an event at each of some minutes of the present hour. Its digest is its minute.
func (b *book) events(minutes ...int) (c Change) {
	for _, minute := range minutes {
		at := b.now.Start().Add(time.Duration(minute) * time.Minute)
		c.AddBetween(at, at, Count{Events: 1, Digest: uint64(minute)})
	}
	return c
}

func (b *book) add(minutes ...int) { b.save(b.Apply(b.events(minutes...))) }

func (b *book) mark(m Mark) {
	m.From, m.To = b.now, b.now+1
	b.save(b.Apply(Change{Marks: []Mark{m}}))
}

func (b *book) recount(c Count) { b.save(b.Apply(Change{Recounted: map[Hour]Count{b.now: c}})) }

// want checks the row of the present hour.
func (b *book) want(want Row) {
	b.Helper()
	want.Start = b.now.Start()
	if got, err := b.Rows(want.Start, want.Start.Add(1)); err != nil || !reflect.DeepEqual(got, []Row{want}) {
		b.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestALossStaysOnRecord(t *testing.T) {
	withBook(t, func(b *book) {
		b.mark(Mark{State: Closed})
		b.mark(Mark{State: Open, Recovers: true})
		b.want(Row{State: Closed})
		b.mark(Mark{State: Lost, Reason: "first"})
		b.mark(Mark{State: Lost, Reason: "second"})
		b.mark(Mark{State: Closed})
		b.save(b.ForgetIDs(false))
		b.want(Row{State: Lost, Reason: "first"})
		b.mark(Mark{State: Open, Recovers: true})
		b.want(Row{State: Open, Reason: "first"})
		b.mark(Mark{State: Lost, Reason: "third"})
		b.want(Row{State: Lost, Reason: "third"})
	})
}

func TestADroppedEventIsRecoveredOnlyOnceItsIDIsForgotten(t *testing.T) {
	withBook(t, func(b *book) {
		const reason = "dead letters were dropped by hand"
		b.add(1, 2)
		b.save(b.Drop(map[Hour]uint64{b.now: 1, math.MaxInt32: 1}))
		b.mark(Mark{State: Closed, Recovers: true})
		b.want(Row{Events: 1, Digest: 3, State: Lost, Reason: reason})
		b.recount(Count{Events: 2, Digest: 3})
		b.mark(Mark{State: Closed, Recovers: true})
		b.want(Row{Events: 2, Digest: 3, State: Closed, Reason: reason})
	})
}

func TestAnHourIsNotCountedTwiceOnceItsIDsAreForgotten(t *testing.T) {
	for name, c := range map[string]struct {
		commits        [][]int
		events, digest uint64
	}{
		"not read again":       {nil, 3, 60},
		"read again in part":   {[][]int{{10}}, 3, 60},
		"read again":           {[][]int{{10}, {20, 30}}, 3, 60},
		"read again, and on":   {[][]int{{10, 20}, {30, 40}, {50}}, 5, 150},
		"newest first":         {[][]int{{50}, {40, 30}, {20}, {10}}, 5, 150},
		"read on only":         {[][]int{{40}, {50}}, 5, 150},
		"with one that is new": {[][]int{{10, 15, 20, 30}}, 4, 75},
	} {
		t.Run(name, func(t *testing.T) {
			withBook(t, func(b *book) {
				b.add(10, 20, 30)
				for range 2 {
					b.save(b.ForgetIDs(false))
					for _, minutes := range c.commits {
						b.add(minutes...)
					}
					b.want(Row{Events: c.events, Digest: c.digest, State: Unread})
				}
			})
		})
	}
}

func TestARecountReplacesNoGreaterCount(t *testing.T) {
	withBook(t, func(b *book) {
		b.save(b.Apply(Change{Added: map[Hour]Count{b.now: {Events: 2, Late: 1, Digest: 5}}}))
		b.recount(Count{Events: 1, Digest: 1})
		b.want(Row{Events: 2, Late: 1, Digest: 5, State: Unread})
		b.recount(Count{Events: 3, Digest: 9})
		b.want(Row{Events: 3, Late: 1, Digest: 9, State: Unread})
	})
}

func TestMergedChangesApplyInTheirOrder(t *testing.T) {
	withBook(t, func(b *book) {
		var merged Change
		for _, c := range []Change{
			b.events(1),
			{Recounted: map[Hour]Count{b.now: {Events: 4, Digest: 40}}, Marks: []Mark{{From: b.now, To: b.now + 1, State: Lost, Reason: "gone"}}},
			b.events(2),
			{Marks: []Mark{{From: b.now - 1, To: b.now, State: Closed, Recovers: true}, {From: b.now, To: b.now + 1, State: Closed, Recovers: true}}},
		} {
			merged.Merge(c)
		}
		b.save(b.Apply(merged))
		b.want(Row{Events: 5, Digest: 42, State: Closed, Reason: "gone"})
	})
}

func TestAnImportKeepsLossesAndOtherHours(t *testing.T) {
	withBook(t, func(b *book) {
		b.add(1)
		b.mark(Mark{State: Open})
		exported := b.Ledger
		b.add(2)
		b.mark(Mark{State: Lost, Reason: "gone"})
		b.now++
		b.add(3)
		b.save(b.Import(exported))
		b.add(3)
		b.want(Row{Events: 1, Digest: 3, State: Unread})
		b.now--
		b.add(2)
		b.want(Row{Events: 2, Digest: 3, State: Lost, Reason: "gone"})
	})
}

func TestAbsurdHoursAreLeftOut(t *testing.T) {
	withBook(t, func(b *book) {
		c := Change{Added: map[Hour]Count{}, Marks: []Mark{{From: math.MinInt32, To: math.MaxInt32, State: Open}}}
		for h := Hour(-50_000); h < 600_000; h += 7 {
			c.Added[h] = Count{Events: 1}
		}
		b.save(b.Apply(c))
		if len(b.Ledger) != keptDays+aheadDays {
			b.Errorf("there are %d days", len(b.Ledger))
		}
	})
}

func TestYearsOfLossesStaySmall(t *testing.T) {
	withBook(t, func(b *book) {
		for range 500 {
			time.Sleep(24 * time.Hour)
			c := Change{Added: map[Hour]Count{}}
			for ; b.now < HourOf(time.Now()); b.now++ {
				c.Added[b.now] = Count{Events: 1 << 30, Late: 1 << 20, Digest: math.MaxUint64}
				c.Marks = append(c.Marks, Mark{From: b.now, To: b.now + 1, State: Lost, Reason: fmt.Sprint(b.now, strings.Repeat("é", 500))})
			}
			changes := b.Apply(c)
			if len(changes) > 2 {
				b.Fatalf("%d entries change for one day", len(changes))
			}
			b.save(changes)
		}
		size := 0
		for name, data := range b.Ledger {
			size += len(name) + len(data)
		}
		rows, err := b.Rows(time.Time{}, time.Now())
		if err != nil || len(rows) != keptDays*hoursPerDay || size > 700_000 {
			b.Errorf("%d hours take %d bytes: %v", len(rows), size, err)
		}
		b.Logf("%d bytes", size)

		time.Sleep(10 * 365 * 24 * time.Hour)
		b.now = HourOf(time.Now())
		b.add(1)
		if len(b.Ledger) != keptDays {
			b.Errorf("a jump of the clock has left %d days", len(b.Ledger))
		}
	})
}

func TestADamagedDayIsLost(t *testing.T) {
	withBook(t, func(b *book) {
		b.Ledger = Ledger{dayName(b.now): []byte("damaged"), "no date": nil}
		b.add(1)
		b.want(Row{Events: 1, Digest: 1, State: Lost, Reason: "the record of this day is damaged"})
	})
}

func TestRanges(t *testing.T) {
	withBook(t, func(b *book) {
		b.now -= 3
		b.add(1)
		for ends, want := range map[[2]string]int{
			{"", ""}: 4, {"", "5h"}: 0, {"90m", ""}: 3, {"90m", "1h"}: 1, {"1999-12-31T22:59:00Z", "1999-12-31T23:00:01Z"}: 2,
			{"1h", "2h"}: -1, {"1970-01-01T00:00:00Z", ""}: -1, {"", "9999-01-01T00:00:00Z"}: -1, {"yesterday", ""}: -1,
		} {
			var rows []Row
			from, to, err := ParseRange(ends[0], ends[1])
			if err == nil {
				rows, err = b.Rows(from, to)
			}
			if errors.Is(err, ErrBadRange) != (want < 0) || len(rows) != max(want, 0) {
				b.Errorf("%q has %d rows, want %d: %v", ends, len(rows), want, err)
			}
		}
	})
}

func FuzzDecodeDay(f *testing.F) {
	f.Add(damagedDay().encode())
	f.Add((&day{3: {count: Count{Events: 5, Digest: math.MaxUint64}, state: 2, reason: "gone"}}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if d := decodeDay(data); d != nil && !reflect.DeepEqual(decodeDay(d.encode()), d) {
			t.Errorf("%+v does not survive being stored", d)
		}
	})
}

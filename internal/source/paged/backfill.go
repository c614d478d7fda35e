package paged

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/source"
	"http_loader/internal/source/paged/window"
	"http_loader/storage"
)

const (
	// stretchLength is how much of a backfill is planned, and recounted, at a time.
	stretchLength = 6 * time.Hour
	// A position holds so many backfills that are to come, and so many that have ended.
	maxBackfills, endedBackfills = 1000, 20
)

// Backfills implements source.Backfiller.
func (k *Kind) Backfills(text []byte) ([]source.Backfill, error) {
	var p position
	err := source.Unmarshal(text, &p)
	return p.Backfills, err
}

// WithBackfill implements source.Backfiller.
func (k *Kind) WithBackfill(text []byte, b source.Backfill) ([]byte, error) {
	return editBackfills(text, func(p *position) error {
		switch {
		case !b.From.Before(b.To):
			return errors.New("the range of a backfill must end after it starts")
		case len(p.Backfills) >= maxBackfills+endedBackfills:
			return fmt.Errorf("%d backfills are waiting, which is the limit", maxBackfills)
		}
		b.Done = b.From
		p.Backfills = append(p.Backfills, b)
		return nil
	})
}

// WithoutBackfill implements source.Backfiller.
func (k *Kind) WithoutBackfill(text []byte, id string) ([]byte, error) {
	return editBackfills(text, func(p *position) error {
		i := slices.IndexFunc(p.Backfills, func(b source.Backfill) bool { return b.ID == id && b.EndedAt.IsZero() })
		if i < 0 {
			return fmt.Errorf("no backfill %.40q is waiting or being read", id)
		}
		if p.Behind != nil && i == activeBackfill(p.Backfills) {
			behind := p.Behind
			behind.Runs = slices.DeleteFunc(behind.Runs, func(b bookmark) bool { return b.Backfill == id })
			behind.Timeline.Waiting = slices.DeleteFunc(behind.Timeline.Waiting, func(s window.Span) bool { return s.Backfill == id })
			behind.Recount = recount{}
		}
		p.Backfills = endBackfill(p.Backfills, i)
		return nil
	})
}

func editBackfills(text []byte, edit func(*position) error) ([]byte, error) {
	var p position
	if err := source.Unmarshal(text, &p); err != nil {
		return nil, err
	}
	if err := edit(&p); err != nil {
		return nil, err
	}
	return json.Marshal(p)
}

// activeBackfill returns the index of the first that has not ended, or -1.
func activeBackfill(all []source.Backfill) int {
	return slices.IndexFunc(all, func(b source.Backfill) bool { return b.EndedAt.IsZero() })
}

// endBackfill returns a list in which one has ended, without the oldest of those that have.
func endBackfill(all []source.Backfill, i int) []source.Backfill {
	all = slices.Clone(all)
	all[i].EndedAt = time.Now().Truncate(time.Second)
	ended := 0
	for _, b := range all {
		if !b.EndedAt.IsZero() {
			ended++
		}
	}
	return slices.DeleteFunc(all, func(b source.Backfill) bool {
		drop := ended > endedBackfills && !b.EndedAt.IsZero()
		if drop {
			ended--
		}
		return drop
	})
}

// A recount is the stretch of a backfill that is being read, as it is stored. Its map is replaced, and never changed.
type recount struct {
	End time.Time `json:"end,omitzero"`
	// Counts are all the events that it has met in hours whose ids are not known, delivered or not.
	Counts map[coverage.Hour]coverage.Count `json:"counts,omitempty"`
	// Flawed says that a loss has been reported in it.
	Flawed bool `json:"flawed,omitempty"`
}

// backfill returns the one that the task being finished belongs to, or nil.
func (pl *planner) backfill() *source.Backfill {
	i := activeBackfill(pl.backfills)
	if pl.finishing == nil || i < 0 || pl.finishing.Backfill != pl.backfills[i].ID { // a page that was asked for ahead may outlast it
		return nil
	}
	return &pl.backfills[i]
}

// planBackfill ends the stretch of a backfill that has been read, and plans the next.
func (pl *planner) planBackfill() {
	isBackfill := func(s window.Span) bool { return s.Backfill != "" }
	i := activeBackfill(pl.backfills)
	if i < 0 || slices.ContainsFunc(pl.unread(), isBackfill) {
		return
	}
	pl.backfills = slices.Clone(pl.backfills)
	b := &pl.backfills[i]
	if !pl.recount.End.IsZero() {
		pl.endStretch(b)
	}
	if !b.Done.Before(b.To) {
		pl.Log.Info(fmt.Sprintf("the backfill of %s has ended, with %d events", window.Span{Start: b.From, End: b.To}, b.Events))
		pl.backfills, pl.recount = endBackfill(pl.backfills, i), recount{}
		pl.planBackfill()
		return
	}
	if b.StartedAt.IsZero() {
		b.StartedAt = time.Now().Truncate(time.Second)
		pl.Log.Info(fmt.Sprintf("the backfill of %s starts", window.Span{Start: b.From, End: b.To}))
	}
	end := b.To
	if length := max(stretchLength, pl.calendar.Size, pl.calendar.Step); pl.calendar.Closed && b.To.Sub(b.Done) > length*3/2 {
		end = b.Done.Add(length).Truncate(time.Hour)
	}
	start := pl.calendar.Floor(b.Done)
	pl.recount.End = end
	shared := start.Add(-pl.calendar.Step) // for a server that leaves out the bound itself
	if pl.calendar.Step > time.Second {
		shared = window.Later(shared, pl.calendar.Floor(b.From)) // a whole step more would repeat too much
	}
	pl.timeline.Add(window.Span{Start: shared, Fresh: start, End: pl.calendar.Ceil(end), Backfill: b.ID})
}

// endStretch puts on record a stretch that has been read to its end.
func (pl *planner) endStretch(b *source.Backfill) {
	done, change := pl.recount, &pl.live.pending
	from, to := coverage.HourOf(b.Done.Add(time.Hour-1)), coverage.HourOf(done.End)
	b.Done, pl.recount = done.End, recount{}
	for hour, count := range done.Counts {
		into := &change.Recounted
		if hour >= to && b.Done.Before(b.To) { // the bound itself is in the next stretch's hour
			into = &pl.recount.Counts
		}
		if *into == nil {
			*into = map[coverage.Hour]coverage.Count{}
		}
		(*into)[hour] = count
	}
	if b.Repairs {
		return
	}
	// No poll comes back to the time before the source's start.
	timeline := pl.live.timeline
	closed := coverage.HourOf(timeline.Floor)
	if timeline.Marked.Closed > closed+1 { // the polls' marks start after the hour that they have read in part
		closed = timeline.Marked.Closed
	}
	closed = min(to, max(from, closed))
	change.Marks = append(change.Marks,
		coverage.Mark{From: from, To: closed, State: coverage.Closed, Recovers: !done.Flawed},
		coverage.Mark{From: closed, To: to, State: coverage.Open, Recovers: !done.Flawed})
}

// seenInBackfill is Seen for the planner behind. A backfill goes by the events that it has met itself, so as to count
// each once, and then leaves out those that are known. An item that is known is not fetched again, except for a repair.
func (pl *planner) seenInBackfill(ctx context.Context, ids []storage.ID) ([]uint32, error) {
	b := pl.backfill()
	if b == nil {
		return pl.live.Seen(ctx, ids)
	}
	dates, err := pl.live.Seen(ctx, derived(ids, b.MetID))
	if err != nil || b.Repairs || !pl.Config.Lists {
		return dates, err
	}
	known, err := pl.live.Seen(ctx, ids)
	for i, at := range known {
		dates[i] = max(dates[i], at)
	}
	return dates, err
}

func derived(ids []storage.ID, derive func(storage.ID) storage.ID) []storage.ID {
	others := make([]storage.ID, len(ids))
	for i, id := range ids {
		others[i] = derive(id)
	}
	return others
}

// siftBackfill takes a step whose records are those that a backfill meets for the first time. It counts them, and leaves those to deliver.
func (pl *planner) siftBackfill(ctx context.Context, step *source.Step) error {
	b, ids := *pl.backfill(), step.Records.IDs()
	known, err := pl.live.LookUp(ctx, pl.DeliveryIDs(step.Records))
	wanted := known
	if err == nil && b.Repairs {
		wanted, err = pl.live.LookUp(ctx, derived(ids, b.WantedID))
	}
	if err != nil {
		return err
	}
	remembered := coverage.HourOf(pl.live.timeline.Ladder.Kept.Add(time.Hour - 1))
	counts, added, delivered := maps.Clone(pl.recount.Counts), map[coverage.Hour]coverage.Count{}, map[storage.ID]bool{}
	if counts == nil {
		counts = map[coverage.Hour]coverage.Count{}
	}
	delivers := func(i int) bool { return ids == nil || b.Repairs == (wanted[i] != 0) }
	step.Records.EachEvent(func(i int, at time.Time, digest uint64, kept bool) {
		if !kept {
			return
		}
		hour := coverage.HourOf(at)
		if hour < remembered {
			countIn(counts, hour, digest)
		}
		if delivers(i) && (ids == nil && !b.Repairs || ids != nil && known[i] == 0) && !pl.mayBeForgotten(at, b.ID) {
			countIn(added, hour, digest)
		}
	})
	for i := range ids {
		if !delivers(i) {
			step.Records.Drop(i)
		}
	}
	for _, id := range step.Records.KeptIDs() {
		delivered[id] = true
	}
	var seen []storage.Sighting
	kept := pl.live.timeline.Ladder.Kept.Add(time.Hour) // ids that are dated before this do not last until its end
	for _, s := range step.Seen {
		s.At = source.Redate(s.At, kept)
		seen = append(seen, storage.Sighting{ID: b.MetID(s.ID), At: s.At})
		// Which content of an event is the last is left to the polls.
		if !b.Repairs && pl.Config.OnChange != source.DeliverChanges || delivered[s.ID] {
			seen = append(seen, s)
		}
	}
	step.Seen, step.Coverage.Added, step.CountFrom = seen, added, math.MaxInt32
	pl.recount.Counts, pl.backfills = counts, slices.Clone(pl.backfills)
	pl.backfill().Events += uint64(step.Records.Len())
	return nil
}

func countIn(counts map[coverage.Hour]coverage.Count, hour coverage.Hour, digest uint64) {
	count := counts[hour]
	count.Add(coverage.Count{Events: 1, Digest: digest})
	counts[hour] = count
}

// mayBeForgotten reports whether an event of a time may have been delivered, other than by a backfill, though its id is not known.
func (pl *planner) mayBeForgotten(at time.Time, backfill string) bool {
	live := pl.leader()
	all := live.behind.backfills
	readBefore := slices.ContainsFunc(all, func(b source.Backfill) bool {
		return b.ID != backfill && !b.StartedAt.IsZero() && !at.Before(pl.calendar.Floor(b.From)) && !at.After(pl.calendar.Ceil(b.To))
	})
	return at.Before(live.timeline.Ladder.Kept) && (!at.Before(live.timeline.Floor) || readBefore || len(all) > endedBackfills)
}

package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/deadletter"
	"http_loader/internal/source"
)

// Coverage returns a row for each hour from from up to to, as it is saved. The zero times stand for the first hour on
// record, and for now. Polling goes on meanwhile. A source that keeps no record gives a *coverage.UnavailableError.
func (s *Source) Coverage(ctx context.Context, from, to time.Time) ([]coverage.Row, error) {
	if err := s.options.Config.CheckCoverage(); err != nil {
		return nil, err
	}
	ledger, err := s.state.Coverage(ctx)
	if err != nil {
		return nil, s.secrets.MaskError(err)
	}
	rows, err := ledger.Rows(from, to)
	if err == nil {
		err = s.reopenForChildren(ctx, rows)
	}
	for i := range rows {
		if rows[i].Reason != "" {
			rows[i].Reason = s.secrets.Mask(rows[i].Reason)
		}
	}
	return rows, err
}

// reopenForChildren shows as Open the closed hours of the children that wait in the dead-letter queue.
func (s *Source) reopenForChildren(ctx context.Context, rows []coverage.Row) error {
	c := s.options.Config
	dated, ok := c.Kind.(source.Dated)
	if !ok || !c.Lists || len(rows) == 0 {
		return nil
	}
	letters, err := s.readLetters(ctx)
	start := coverage.HourOf(rows[0].Start)
	for _, letter := range letters {
		if letter.Kind != deadletter.Child {
			continue
		}
		first, last := dated.ChildTimes(ctx, c, letter.Data)
		for i := max(0, int(coverage.HourOf(first)-start)); i < len(rows) && !rows[i].Start.After(last); i++ {
			if rows[i].State == coverage.Closed {
				rows[i].State = coverage.Open
			}
		}
	}
	return err
}

// covered returns what a step adds to the record: its own Coverage, and the records that it delivers.
func (s *Source) covered(step source.Step) (change coverage.Change) {
	if step.Coverage.Empty() && step.Records.Len() == 0 || s.options.Config.CheckCoverage() != nil {
		return change
	}
	from, to := coverage.Kept()
	from = max(from, step.CountFrom)
	// Events of one hour mostly follow each other, and are added together.
	var count coverage.Count
	var first, last time.Time
	flush := func() {
		if count.Events > 0 {
			change.AddBetween(first, last, count)
		}
	}
	step.Records.EachEvent(func(_ int, at time.Time, digest uint64, kept bool) {
		switch hour := coverage.HourOf(at); {
		case !kept || hour < from || hour >= to:
			return
		case count.Events == 0 || hour != coverage.HourOf(first):
			flush()
			count, first, last = coverage.Count{}, at, at
		case at.After(last):
			last = at
		case at.Before(first):
			first = at
		}
		count.Events++
		count.Digest += digest
		if at.Before(step.LateBefore) {
			count.Late++
		}
	})
	flush()
	// A recount takes in the step's own records, so it comes after them.
	change.Merge(step.Coverage)
	for i, mark := range change.Marks {
		if mark.Reason != "" {
			change.Marks[i].Reason = s.secrets.Mask(mark.Reason)
		}
	}
	return change
}

// recordDrop makes the hours of some stored letters Lost. Call it within Edit.
func (s *Source) recordDrop(ctx context.Context, stored map[string][]byte, ids []string) error {
	c := s.options.Config
	dated, ok := c.Kind.(source.Dated)
	if !ok || c.CheckCoverage() != nil {
		return nil
	}
	counted := map[coverage.Hour]uint64{} // an event was counted when it was set aside, and a child was not
	from, to := coverage.Kept()
	for _, id := range ids {
		var letter deadletter.Letter
		_ = json.Unmarshal(stored[id], &letter) // one that is damaged is a loss of the present hour
		var first, last time.Time
		switch letter.Kind {
		case deadletter.Event:
			if at, _, err := deadletter.DecodeEvent(letter.Data); err == nil {
				counted[coverage.HourOf(at)]++
				continue
			}
		case deadletter.Child:
			first, last = dated.ChildTimes(ctx, c, letter.Data)
		}
		first = cmp.Or(first, letter.Since, time.Now())
		for h := max(from, coverage.HourOf(first)); h <= min(to, coverage.HourOf(cmp.Or(last, first))); h++ {
			counted[h] += 0
		}
	}
	return s.state.ChangeCoverage(ctx, func(l coverage.Ledger) map[string][]byte { return l.Drop(counted) })
}

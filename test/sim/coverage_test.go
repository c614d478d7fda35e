package sim_test

import (
	"context"
	"slices"
	"testing/synctest"
	"time"

	"http_loader/internal/coverage"
)

// keepsCoverage reports whether the events have times of their own, or of their items.
func (w *world) keepsCoverage() bool { return w.Batch == 0 && w.Misspelt == "" }

// auditSaved audits the coverage in the store. Only the source shows that it waits for a child.
func (s *simulation) auditSaved(atEnd bool) {
	rows, err := coverage.Ledger(s.store.coverage).Rows(s.auditedRange())
	if err != nil {
		s.ledger.find("the coverage cannot be read: %v", err)
	}
	if s.Children && len(s.store.letters) > 0 {
		for i := range rows {
			if rows[i].State == coverage.Closed {
				rows[i].State = coverage.Open
			}
		}
	}
	s.ledger.audit(rows, atEnd)
}

// auditShown audits the coverage that the running source gives.
func (s *simulation) auditShown() {
	synctest.Wait()
	from, to := s.auditedRange()
	rows, err := s.source.Coverage(context.Background(), from, to)
	s.locked(func() {
		if err == nil && !s.dead {
			s.ledger.audit(rows, false)
		}
	})
}

func (w *world) auditedRange() (from, to time.Time) {
	return epoch.Add(-w.StartFrom - day - time.Hour), w.present().Add(time.Hour)
}

// audit holds the coverage against what has arrived. At the end, all that has arrived is on record.
func (l *ledger) audit(rows []coverage.Row, atEnd bool) {
	if !l.keepsCoverage() || len(l.findings) > 0 {
		return
	}
	first := coverage.HourOf(rows[0].Start)
	// An event that the API has dropped cannot be counted if its count was not saved the first time.
	taken, uncertain := make([]uint64, len(rows)), make([]uint64, len(rows))
	for _, e := range l.events {
		i := int(coverage.HourOf(e.at) - first)
		switch {
		case i >= len(rows):
		case l.arrived[e.n] || l.setAside[e.n] || l.deleted[e.n]:
			taken[i]++
			if (l.excused[e.n] || l.setAside[e.n]) && (!l.owes(e) || l.isReported(e)) {
				uncertain[i]++
			}
		case !l.owes(e) || e.at.Before(l.floor) || l.lostNulls:
		case e.filtered && !l.windowed(): // its hour may have been closed for the old request
		case rows[i].State == coverage.Closed && !l.blind:
			l.find("closed early: the hour of %s, at %s", l.describe(e.n), l.stamp())
		case atEnd && l.isReported(e) && rows[i].State != coverage.Lost:
			l.find("loss not on record: the hour of %s is %s", l.describe(e.n), rows[i].State)
		}
	}
	for i, row := range rows {
		if row.Events > taken[i] || atEnd && row.Events < taken[i]-uncertain[i] {
			l.find("miscounted: %s has %d events on record, of %d, at %s", row.Start.Format(time.Stamp), row.Events, taken[i], l.stamp())
		}
		hadLoss := slices.Contains(l.lossHours, row.Start)
		switch {
		case row.Reason == "" && hadLoss:
			l.find("loss not on record: %s has had one", row.Start.Format(time.Stamp))
		case row.Reason != "" && !hadLoss:
			l.lossHours = append(l.lossHours, row.Start)
		}
		if row.State == coverage.Lost && len(l.reported) == 0 {
			l.find("false alarm: %s is on record as lost: %s", row.Start.Format(time.Stamp), row.Reason)
		}
	}
}

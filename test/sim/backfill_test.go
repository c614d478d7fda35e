package sim_test

import (
	"context"
	"slices"
	"time"

	"http_loader/internal/source"
)

// addBackfill asks for one as an operator would: again, until it has been saved.
func (s *simulation) addBackfill(i incident) {
	from := s.present().Add(-i.Back)
	to := from.Add(min(i.Span, i.Back))
	s.locked(func() { s.ledger.expect(from, to) })
	for before := len(s.backfills()); len(s.backfills()) == before && s.sabotage != deafSource; s.run(time.Second) {
		_, _ = s.source.AddBackfill(context.Background(), from, to, nil) // the store shows whether it has worked
	}
}

// backfills returns those in the store.
func (s *simulation) backfills() (all []source.Backfill) {
	if state, err := s.store.Load(context.Background()); err == nil {
		all, _ = s.options.Config.Kind.(source.Backfiller).Backfills(state.Position) // the source has written it
	}
	return all
}

func (s *simulation) backfilling() bool {
	return slices.ContainsFunc(s.backfills(), func(b source.Backfill) bool { return b.EndedAt.IsZero() })
}

// expect takes note of a backfill. It owes all that the API has of its range, and may repeat the events that are
// too old for their ids to be kept.
func (l *ledger) expect(from, to time.Time) {
	known := l.present().Add(-max(l.Overlap, l.Sweep))
	for _, e := range l.events {
		if !e.at.Before(from) && e.at.Before(to) && !e.visible.After(l.present()) {
			l.asked[e.n] = true
		}
		if e.at.Before(known) && !e.at.Before(from.Add(-l.Step)) && !e.at.After(to.Add(l.Step)) {
			l.spare[e.n]++
		}
	}
}

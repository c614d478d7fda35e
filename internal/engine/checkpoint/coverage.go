package checkpoint

import (
	"context"
	"fmt"

	"http_loader/internal/coverage"
	"http_loader/internal/source"
	"http_loader/storage"
)

// Coverage returns the ledger as it is saved, whichever node holds the state.
func (s *State) Coverage(ctx context.Context) (coverage.Ledger, error) {
	if s.member != nil {
		return s.member.Peek().Coverage(ctx)
	}
	if ledger := s.savedLedger(); ledger != nil {
		return ledger, nil
	}
	return nil, s.err // it has never been loaded
}

func (s *State) savedLedger() coverage.Ledger {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger
}

func (s *State) setLedger(ledger coverage.Ledger) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ledger = ledger
}

// noteLedger takes in changes that the store has saved.
func (s *State) noteLedger(changes map[string][]byte) {
	if len(changes) > 0 {
		s.setLedger(storage.WithChanges(s.savedLedger(), changes))
	}
}

// loadLedger reads the ledger. A source that does not resume may read hours again that it has counted, and knows the
// ids of the Open ones only if it has a state at all.
func (s *State) loadLedger(ctx context.Context, hasState, resumes bool) error {
	if s.config.CheckCoverage() != nil {
		return nil
	}
	return s.ChangeCoverage(ctx, func(l coverage.Ledger) map[string][]byte {
		if resumes || s.mode == ReadOnly {
			return nil
		}
		return l.ForgetIDs(hasState)
	})
}

// prepareForRepeats keeps events from being counted twice, if a planner that has been restored will bring them again.
func (s *State) prepareForRepeats(ctx context.Context, planner source.Planner) error {
	repeater, may := planner.(source.Repeater)
	if !may || !repeater.Repeats() || s.mode == ReadOnly || s.config.CheckCoverage() != nil {
		return nil
	}
	return s.ChangeCoverage(ctx, func(l coverage.Ledger) map[string][]byte { return l.ForgetIDs(false) })
}

// ChangeCoverage saves what edit makes of the ledger, apart from any position. The store is held, and nothing commits.
func (s *State) ChangeCoverage(ctx context.Context, edit func(coverage.Ledger) map[string][]byte) error {
	ledger, err := s.store.Coverage(ctx)
	if err != nil {
		return err
	}
	changes := edit(ledger)
	if len(changes) > 0 {
		if err := s.store.ChangeCoverage(ctx, changes); err != nil {
			return fmt.Errorf("cannot save the coverage: %w", err)
		}
	}
	s.setLedger(storage.WithChanges(ledger, changes))
	return nil
}

// countWithoutIDs counts a commit anew, which has found that the store had lost ids. Its events may be repeats.
func (s *State) countWithoutIDs(ctx context.Context, before coverage.Ledger, covered coverage.Change) error {
	if len(before) == 0 {
		return nil
	}
	return s.ChangeCoverage(ctx, func(coverage.Ledger) map[string][]byte {
		wary := coverage.Ledger(storage.WithChanges(before, before.ForgetIDs(false)))
		return storage.WithChanges(wary, wary.Apply(covered))
	})
}

package checkpoint

import (
	"context"

	"http_loader/internal/coverage"
)

// Coverage returns the ledger as it is saved, whichever node holds the state.
func (s *State) Coverage(context.Context) (coverage.Ledger, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger, nil
}

package checkpoint

import (
	"context"
	"sync"

	"http_loader/storage"
)

// unsavedIDs are the ids that have been emitted since Restore, and are not in the store yet. Going back
// forgets them with the position that they belong to.
type unsavedIDs struct {
	mu sync.Mutex
	at map[storage.ID]uint32
}

func (u *unsavedIDs) add(seen []storage.Sighting) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.at == nil && len(seen) > 0 {
		u.at = make(map[storage.ID]uint32, len(seen))
	}
	for _, s := range seen {
		u.at[s.ID] = max(u.at[s.ID], s.At)
	}
}

// saved drops ids that the store now has.
func (u *unsavedIDs) saved(seen []storage.Sighting) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, s := range seen {
		if u.at[s.ID] <= s.At {
			delete(u.at, s.ID)
		}
	}
	if len(u.at) == 0 {
		u.at = nil // a map never shrinks
	}
}

// Seen implements source.Options.Seen. It asks the store last, so an id that is just being saved is
// found in one place or the other.
func (s *State) Seen(ctx context.Context, ids []storage.ID) ([]uint32, error) {
	dates := make([]uint32, len(ids))
	s.unsaved.mu.Lock()
	for i, id := range ids {
		dates[i] = s.unsaved.at[id]
	}
	s.unsaved.mu.Unlock()
	stored, err := s.store.Seen(ctx, ids)
	for i, at := range stored {
		dates[i] = max(dates[i], at)
	}
	return dates, err
}

// Evicted implements source.Options.Evicted. It is a date as it was saved, whose low 8 bits may be a digest.
func (s *State) Evicted() uint32 {
	if s.store == nil {
		return 0
	}
	return s.store.Evicted()
}

package engine

import (
	"context"
	"errors"
	"sync"

	"http_loader/storage"
)

// A passingStore is the state of a verify. It is in memory, as Fluent Bit may have no temporary directory to write to.
// It keeps no tokens, and its ids cannot be listed.
type passingStore struct {
	mu                sync.Mutex
	state             storage.State
	met               metIDs
	letters, coverage map[string][]byte
}

func (p *passingStore) Load(context.Context) (storage.State, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state.Position == nil {
		return p.state, storage.ErrNotFound
	}
	return p.state, nil
}

func (p *passingStore) Commit(_ context.Context, change storage.Change) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state, p.coverage = change.State, storage.WithChanges(p.coverage, change.Coverage)
	p.met.add(change.Seen, change.ForgetBefore)
	return 0, nil
}

func (p *passingStore) Seen(_ context.Context, ids []storage.ID) ([]uint32, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.met.seen(ids), nil
}

// change edits one of its sets of entries, and returns a copy.
func (p *passingStore) change(entries *map[string][]byte, changes map[string][]byte) map[string][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	*entries = storage.WithChanges(*entries, changes)
	return storage.WithChanges(*entries, nil)
}

func (p *passingStore) DeadLetters(context.Context) (map[string][]byte, error) {
	return p.change(&p.letters, nil), nil
}

func (p *passingStore) ChangeDeadLetters(_ context.Context, changes map[string][]byte) error {
	p.change(&p.letters, changes)
	return nil
}

func (p *passingStore) Coverage(context.Context) (map[string][]byte, error) {
	return p.change(&p.coverage, nil), nil
}

func (p *passingStore) ChangeCoverage(_ context.Context, changes map[string][]byte) error {
	p.change(&p.coverage, changes)
	return nil
}

func (*passingStore) Evicted() uint32 { return 0 }
func (*passingStore) Close() error    { return nil }

func (*passingStore) Clear(context.Context) error { return errors.ErrUnsupported }

func (*passingStore) EachSeen(context.Context, func([]storage.Sighting) error) error {
	return errors.ErrUnsupported
}

func (*passingStore) Credentials(context.Context) (map[string][]byte, error) {
	return nil, errors.ErrUnsupported
}

func (*passingStore) SetCredential(context.Context, string, []byte) error {
	return errors.ErrUnsupported
}

// Package storage keeps the state of a source between runs.
package storage

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrNotFound means that nothing has been saved yet.
	ErrNotFound = errors.New("no saved state")
	// ErrInUse means that another input or process holds the state.
	ErrInUse = errors.New("the state is in use")
	// ErrCorrupt means that the state cannot be read. It is left as it is.
	ErrCorrupt = errors.New("the state is corrupt")
	// ErrNewer means that a later release wrote the state. It is left as it is.
	ErrNewer = errors.New("the state was written by a newer release")
)

// State is where a source stands.
type State struct {
	Origin   string    // identifies the server that the position is good for
	SavedAt  time.Time // when it was committed
	Position []byte    // opaque to the store
}

// A Store holds the state of one source. It is safe for concurrent use.
type Store interface {
	// Load returns the state last committed, or ErrNotFound.
	Load(ctx context.Context) (State, error)
	// Commit replaces the state, durably and wholly or not at all.
	Commit(ctx context.Context, state State) error
	// Close releases the state to others.
	Close() error
}

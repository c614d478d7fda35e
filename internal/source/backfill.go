package source

import (
	"crypto/sha256"
	"time"

	"http_loader/storage"
)

// A Backfill is a range that a source reads beside its live work.
type Backfill struct {
	// ID is unique among all backfills of the source, past ones too.
	ID   string    `json:"id"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Repairs says that it delivers just the events whose WantedID is among the seen ids, though they have been delivered before.
	Repairs bool `json:"repairs,omitempty"`

	// The source keeps these. Done is the time up to which it has read, and Events counts those that it has delivered.
	Done      time.Time `json:"done,omitzero"`
	Events    uint64    `json:"events"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// WantedID returns what stands among the seen ids for an event that a backfill is to repair.
func (b *Backfill) WantedID(event storage.ID) storage.ID { return b.derive('w', event) }

// MetID returns what stands there for an event that it has met.
func (b *Backfill) MetID(event storage.ID) storage.ID { return b.derive('m', event) }

func (b *Backfill) derive(kind byte, event storage.ID) storage.ID {
	sum := sha256.Sum256(append(append(event[:], kind), b.ID...))
	return storage.ID(sum[:])
}

// A Backfiller is a Timeline whose positions hold backfills.
type Backfiller interface {
	Timeline
	// Backfills returns those of a position, oldest first: the ones to come, and the last few that have ended.
	Backfills(position []byte) ([]Backfill, error)
	// WithBackfill returns a position, which may be nil, with one more.
	WithBackfill(position []byte, b Backfill) ([]byte, error)
	// WithoutBackfill returns a position in which one has ended where it stands.
	WithoutBackfill(position []byte, id string) ([]byte, error)
}

// Package server is the contract between package remote, which has the logic of leases, and the clients
// for Redis and PostgreSQL.
package server

import (
	"context"
	"time"

	"http_loader/storage"
)

const (
	// Format is the version of the layout on a server.
	Format = "1"
	// CallTimeout bounds a call whose context does not, so that a server that hangs is an error.
	CallTimeout = 30 * time.Second
	// ConnectTimeout bounds connecting and signing in.
	ConnectTimeout = 5 * time.Second
	// PoolSize is how many connections a client opens at most.
	PoolSize = 8
	// ScanBatch is how many ids a server is asked for at a time.
	ScanBatch = 5000
)

// A Server holds the state of many sources. Every request is atomic by itself, so a node that freezes
// cannot keep anything locked.
type Server interface {
	// Prepare refuses a server that is unfit or has a newer layout, and sets up an empty one.
	Prepare(ctx context.Context) error
	Acquire(ctx context.Context, request LeaseRequest) (LeaseReply, error)
	Apply(ctx context.Context, w Write) (WriteReply, error)
	// Read gives the zero Record for an unknown source.
	Read(ctx context.Context, source string) (Record, error)
	// Entries gives those whose names have a prefix, and none if their stamp is the known one.
	Entries(ctx context.Context, source, known, prefix string) (EntriesReply, error)
	Lookup(ctx context.Context, source string, ids []storage.ID) (LookupReply, error)
	// Scan gives the next batch of ids, and none at the end.
	Scan(ctx context.Context, source string, from ScanPoint) ([]storage.Sighting, error)
	// Announce sets a node's note for ttl, which may be 0, and gives the notes of the live nodes.
	Announce(ctx context.Context, node string, note []byte, ttl time.Duration) (map[string]string, error)
	Close()
}

// A Verdict is the server's answer to a LeaseRequest or a Write.
type Verdict string

// The Lua and SQL scripts use the same words.
const (
	Accepted Verdict = "accepted"
	Taken    Verdict = "taken"  // another lease is in the way
	Behind   Verdict = "behind" // the server has lost what it once acknowledged
)

// A Record is what a server keeps for a source, apart from its ids and its entries.
type Record struct {
	// Token is the fencing token of the latest lease. It is never below the server's clock in microseconds,
	// so it grows even across a loss of the server's data.
	Token int64
	// Serial numbers that lease's latest write, so that one which arrives late is refused.
	Serial      int64
	State       []byte // JSON; empty when there is none
	Credentials []byte // likewise
}

// A LeaseRequest asks for the lease on a source.
type LeaseRequest struct {
	Source, Node string
	TTL          time.Duration
	Create       bool // an unknown source is new, not lost
}

// A LeaseReply answers a LeaseRequest. When the lease is Taken, only its Token and Holder are set.
type LeaseReply struct {
	Record
	Verdict Verdict
	Holder  string
}

// A Write changes a source, unless a greater token has been there. It also makes the lease end TTL from
// now. A nil State or Credentials is left as it is.
type Write struct {
	Record
	Source, Node string
	TTL          time.Duration
	Acknowledged int64 // the serial that the server must have reached, unless Restore is set
	Restore      bool

	ClearSeen    bool
	Seen         []byte // packed sightings, each id once
	ForgetBefore uint32
	Limit        int
	Evicted      uint32 // raises the date of eviction, which ClearSeen resets

	// Entries has those to change, if it has a stamp. With Restore they replace all others.
	Entries Entries
}

// ForgetBudget bounds the ids that one write forgets, so that a mass expiry does not stall the server.
func (w Write) ForgetBudget() int { return 10_000 + 2*len(w.Seen)/storage.SightingSize }

// A WriteReply answers a Write.
type WriteReply struct {
	Verdict Verdict
	// Evicted counts the ids that were dropped though still needed. Through is the last of their dates and the Write's.
	Evicted int
	Through uint32
}

// A LookupReply is the date of each id, and a date of eviction that is no older than that answer.
type LookupReply struct {
	Dates   []uint32
	Evicted uint32
}

// Entries are the named values of a source: its dead letters and its coverage.
type Entries struct {
	// Stamp is new at each change, so that a copy can be checked without being read again. It is empty
	// before the first.
	Stamp  string
	Values map[string][]byte
}

// An EntriesReply is the entries, with the token, serial and date of eviction that their source had at that moment.
type EntriesReply struct {
	Entries
	Token, Serial int64
	Evicted       uint32
}

// A ScanPoint says how far a scan has come. Redis goes on from the Count, and PostgreSQL from the Last.
type ScanPoint struct {
	Count int
	Last  storage.Sighting
}

package storage

import (
	"context"
	"fmt"
	"time"
)

// A server is what Redis and PostgreSQL each provide. Every request is atomic by itself, so a node that
// freezes cannot keep anything locked.
type server interface {
	// prepare refuses a server that is unfit or has a newer layout, and sets up an empty one.
	prepare(ctx context.Context) error
	acquire(ctx context.Context, b bid) (grant, error)
	apply(ctx context.Context, w write) (outcome, error)
	// read gives the zero record for an unknown source.
	read(ctx context.Context, source string) (record, error)
	// letters leaves out the entries if their stamp is the known one.
	letters(ctx context.Context, source, known string) (lettersRead, error)
	lookup(ctx context.Context, source string, ids []ID) ([]uint32, error)
	// scan gives the next batch of ids, and none at the end.
	scan(ctx context.Context, source string, from scanPoint) ([]Sighting, error)
	// announce sets a node's note for ttl, which may be 0, and gives the notes of the live nodes.
	announce(ctx context.Context, node string, note []byte, ttl time.Duration) (map[string]string, error)
	close()
}

// A verdict is the server's answer to a bid or a write. The scripts use the same words.
type verdict string

const (
	accepted verdict = "accepted"
	taken    verdict = "taken"  // another lease is in the way
	behind   verdict = "behind" // the server has lost what it once acknowledged
)

func (v verdict) unexpected() error {
	return fmt.Errorf("the store gave the unexpected answer %.20q", v)
}

// A bid asks for a lease.
type bid struct {
	source, node string
	ttl          time.Duration
	create       bool // an unknown source is new, not lost
}

// A record is what a server keeps for a source, apart from its ids and its dead letters.
type record struct {
	// token is the fencing token of the latest lease. It is never below the server's clock in microseconds,
	// so it grows even across a loss of the server's data.
	token int64
	// serial numbers that lease's latest write, so that one which arrives late is refused.
	serial      int64
	state       []byte // JSON; empty when there is none
	credentials []byte // likewise
}

// A grant answers a bid. When the lease is taken, only its token and holder are set.
type grant struct {
	record
	verdict verdict
	holder  string
}

// A write changes a source, unless a greater token has been there. It also sets when the lease ends, to
// ttl from now. A nil state or credentials is left as it is.
type write struct {
	record
	source, node string
	ttl          time.Duration
	acknowledged int64 // the serial that the server must have reached, unless restore is set
	restore      bool

	clearSeen    bool
	seen         []byte // as in a segment, each id once
	forgetBefore uint32
	limit        int

	// letters has the entries to change, if it has a stamp. With restore they replace all others.
	letters letters
}

// letters are the dead letters of a source on a server.
type letters struct {
	// stamp is new at each change, so that a copy can be checked without being read again. It is empty
	// before the first.
	stamp   string
	entries map[string][]byte
}

// A lettersRead is the letters, with the token and serial that their source's record had at that moment.
type lettersRead struct {
	letters
	token, serial int64
}

// forgetBudget bounds the ids that one write forgets, so that a mass expiry does not stall the server.
func (w write) forgetBudget() int { return 10_000 + 2*len(w.seen)/sightingSize }

type outcome struct {
	verdict verdict
	evicted int
}

// scanBatch is how many ids a server is asked for at a time.
const scanBatch = 5000

// A scanPoint says how far a scan has come, for a server that counts and for one that seeks.
type scanPoint struct {
	count int
	last  Sighting
}

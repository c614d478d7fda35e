// Package coverage is the record of what a source has delivered, by the hour of the events' own time.
package coverage

import (
	"time"
)

// A State says how far an hour has been read.
type State string

// The states.
const (
	Unread State = "unread"
	Open   State = "open" // it has been read, and will be again for late events
	Closed State = "closed"
	Lost   State = "lost"
)

// An Hour is a time in Unix seconds, divided by 3,600.
type Hour int32

// HourOf returns the hour that a time lies in.
func HourOf(t time.Time) Hour { return Hour(t.Unix() / 3600) }

// Start returns the time at which an hour begins.
func (h Hour) Start() time.Time { return time.Unix(int64(h)*3600, 0).UTC() }

// A Count sums up the events of an hour.
type Count struct {
	Events uint64 `json:"events"`
	// Late counts those that came only when their time was read again.
	Late uint64 `json:"late,omitempty"`
	// Digest is the sum of the events' digests, so it does not depend on their order.
	Digest uint64 `json:"digest,omitempty"`
}

// Add counts more events in.
func (c *Count) Add(more Count) {
	c.Events, c.Late, c.Digest = c.Events+more.Events, c.Late+more.Late, c.Digest+more.Digest
}

// A Mark gives a state to the hours from From up to, but not including, To. Open does not undo Closed or Lost, and Closed
// does not undo Lost.
type Mark struct {
	From, To Hour
	State    State
	// Reason is why they are Lost.
	Reason string
	// Recovers says that they have been read anew and whole. A loss then stays on record, and is no longer their state.
	Recovers bool
	// Retracts says that they were marked by a clock that was wrong. It undoes Open and Closed.
	Retracts bool
}

// A Change is what a step adds to the record. It is saved with the position that follows that step.
type Change struct {
	Added map[Hour]Count
	// Recounted is all that the API now has in hours whose ids are forgotten. It replaces a count that is no greater.
	Recounted map[Hour]Count
	Marks     []Mark

	spans map[Hour]span // of Added
}

// A Row is what is on record for one hour.
type Row struct {
	Start  time.Time `json:"start"`
	Events uint64    `json:"events"`
	Late   uint64    `json:"late"`
	State  State     `json:"state"`
	// Reason is why events were lost. With another state than Lost, the hour has been read anew since.
	Reason string `json:"reason,omitempty"`
	// Digest is a string in JSON, as many readers round a number of its size.
	Digest uint64 `json:"digest,string"`
}

// An UnavailableError says what a source lacks to have a record.
type UnavailableError struct{ Missing string }

func (e *UnavailableError) Error() string { return "this source has no coverage: " + e.Missing }

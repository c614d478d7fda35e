package engine

import (
	"time"

	"http_loader/internal/coverage"
)

// A Verdict is how an hour on record compares with what the API has now.
type Verdict string

// The verdicts. All but Equal and Pending mean that the hour is not shown to be complete.
const (
	Equal Verdict = "equal"
	// Pending is for an hour that is still being read, and lacks nothing so far.
	Pending Verdict = "pending"
	// Missing says that the API has more events, and NeverRead that it has some in an hour that is unread.
	Missing   Verdict = "missing"
	NeverRead Verdict = "unread"
	// Different says that it has as many, but others.
	Different Verdict = "different"
	// Fewer says that it has fewer: it may have dropped some, and then a count proves nothing.
	Fewer Verdict = "fewer"
	// KnownLoss says that a loss is on record, of which the API shows nothing.
	KnownLoss Verdict = "lost"
	// Unavailable says that the API did not give all of the hour.
	Unavailable Verdict = "unavailable"
)

// Passes reports whether nothing is wrong with such an hour.
func (v Verdict) Passes() bool { return v == Equal || v == Pending }

// Repairable reports whether reading such an hour again may bring events, or end a loss.
func (v Verdict) Repairable() bool { return !v.Passes() && v != Unavailable }

// A Finding is one hour of a comparison.
type Finding struct {
	Start   time.Time `json:"start"`
	Verdict Verdict   `json:"verdict"`
	// Delivered is the count on record, and Found the API's.
	Delivered uint64 `json:"delivered"`
	Found     uint64 `json:"found"`
	// State is the hour's on record.
	State  coverage.State `json:"state"`
	Reason string         `json:"reason,omitempty"`
}

// compare holds an hour on record against a fresh reading of it. If the source has yet to come to the hour's end, due
// counts the events of the part that it has read.
func compare(saved, fresh coverage.Row, due *uint64) Finding {
	f := Finding{Start: saved.Start, Delivered: saved.Events, Found: fresh.Events, State: saved.State, Reason: saved.Reason}
	same := saved.Events == fresh.Events && saved.Digest == fresh.Digest
	switch {
	case fresh.State == coverage.Lost && fresh.Events <= saved.Events:
		f.Verdict, f.Reason = Unavailable, fresh.Reason
	case saved.State == coverage.Lost && fresh.Events <= saved.Events:
		f.Verdict = KnownLoss
	case same:
		f.Verdict = Equal
	case due != nil && saved.Events >= *due && saved.State != coverage.Lost:
		f.Verdict = Pending
	case fresh.Events > saved.Events && saved.State == coverage.Unread:
		f.Verdict = NeverRead
	case fresh.Events > saved.Events:
		f.Verdict = Missing
	case fresh.Events < saved.Events:
		f.Verdict = Fewer
	default:
		f.Verdict = Different
	}
	return f
}

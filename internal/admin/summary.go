package admin

import (
	"errors"
	"time"

	"http_loader/internal/coverage"
	"http_loader/internal/engine"
	"http_loader/internal/engine/status"
)

// idleAfter is how long a source may go without a record before it is called idle.
const idleAfter = 15 * time.Minute

// A Summary is a source's status, as the API gives it.
type Summary struct {
	Name string `json:"name"`
	// Health is one word for it all: healthy, idle, a fault, or a phase in which it does not poll.
	Health  string       `json:"health"`
	Failing bool         `json:"failing"`
	Phase   status.Phase `json:"phase"`
	Reading string       `json:"reading,omitempty"`

	ConsecutiveFailures int       `json:"consecutive_failures"`
	LastError           string    `json:"last_error,omitempty"`
	LastErrorAt         time.Time `json:"last_error_at,omitzero"`
	LastSuccess         time.Time `json:"last_success,omitzero"`
	LastRecord          time.Time `json:"last_record,omitzero"`
	NextPoll            time.Time `json:"next_poll,omitzero"`
	Watermark           time.Time `json:"watermark,omitzero"`
	Breaker             string    `json:"breaker,omitempty"`

	Records          uint64   `json:"records"`
	Duplicates       uint64   `json:"duplicates"`
	Changed          uint64   `json:"changed"`
	GoingsBack       uint64   `json:"goings_back"`
	LostRanges       uint64   `json:"lost_ranges"`
	LastLoss         string   `json:"last_loss,omitempty"`
	DeadLetters      int      `json:"dead_letters"`
	RecordsPerMinute []uint64 `json:"records_per_minute"`
	Lateness         Lateness `json:"lateness,omitzero"`
	// NoCoverage says what the source lacks to keep a record of its hours.
	NoCoverage string `json:"no_coverage,omitempty"`

	// Exchanges are given only for a single source.
	Exchanges []status.Exchange `json:"exchanges,omitempty"`
}

// Lateness is about the events that came only when their time was read again. Each was at most as late as its age then.
type Lateness struct {
	Events      uint64  `json:"events"`
	MostSeconds float64 `json:"most_seconds"`
	// Buckets count each event once, in the first that it fits.
	Buckets []LateBucket `json:"buckets"`
}

// A LateBucket counts the late events up to an age. The last one has no bound.
type LateBucket struct {
	UpToSeconds float64 `json:"up_to_seconds,omitempty"`
	Events      uint64  `json:"events"`
}

// latenessOf is zero while no event has been late.
func latenessOf(s *status.Status) Lateness {
	late := Lateness{MostSeconds: s.Latest.Round(time.Second).Seconds()}
	for i, events := range s.Lateness {
		bucket := LateBucket{Events: events}
		if i < len(status.LatenessBounds) {
			bucket.UpToSeconds = status.LatenessBounds[i].Seconds()
		}
		late.Events, late.Buckets = late.Events+events, append(late.Buckets, bucket)
	}
	if late.Events == 0 {
		return Lateness{}
	}
	return late
}

// Summarize returns a source's Summary.
func Summarize(src *engine.Source) Summary {
	s := src.Status()
	summary := summarize(src.Config().Name, &s)
	if lack, lacks := errors.AsType[*coverage.UnavailableError](src.Config().CheckCoverage()); lacks {
		summary.NoCoverage = lack.Missing
	}
	return summary
}

func summarize(name string, s *status.Status) Summary {
	return Summary{
		Name: name, Health: health(s), Failing: s.Fault != "", Phase: s.Phase, Reading: s.Reading,
		ConsecutiveFailures: s.ConsecutiveFailures, LastError: s.LastError, LastErrorAt: s.LastErrorAt,
		LastSuccess: s.LastSuccess, LastRecord: s.LastRecord, NextPoll: s.NextPoll, Watermark: s.Watermark, Breaker: s.Breaker,
		Records: s.Records, Duplicates: s.Duplicates, GoingsBack: s.Rewinds, LostRanges: s.LostRanges, LastLoss: s.LastLoss,
		DeadLetters: s.OwnDeadLetters(), RecordsPerMinute: s.History[:], Changed: s.Changed, Lateness: latenessOf(s),
	}
}

func health(s *status.Status) string {
	switch {
	case s.Phase == status.Paused || s.Phase == status.Stopped:
		return string(s.Phase)
	case s.Fault != "":
		return string(s.Fault)
	case s.Phase == status.Standby || s.Phase == status.Blocked:
		return string(s.Phase)
	case s.LastSuccess.IsZero():
		return string(status.Starting)
	case time.Since(s.LastRecord) > idleAfter:
		return "idle"
	}
	return "healthy"
}

// ready reports whether this process can do its work. One API that is down does not make it unready,
// as no other process would fare better.
func ready(sources []*engine.Source) bool {
	working := false
	for _, src := range sources {
		switch src.Status().Fault {
		case status.StateFault, status.OutputFault:
			return false
		case "":
			working = true
		}
	}
	return working
}

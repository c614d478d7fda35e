package engine

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
	"http_loader/internal/secret"
	"http_loader/internal/source"
)

// A Phase is what a source is doing.
type Phase string

// The phases.
const (
	Starting Phase = "starting"
	Fetching Phase = "fetching"
	Waiting  Phase = "waiting" // for the next poll or attempt
	Blocked  Phase = "blocked" // by the output
	Paused   Phase = "paused"
	Standby  Phase = "standby" // another node polls
	Stopped  Phase = "stopped"
)

// Polls reports whether a source in this phase makes requests, now or later, without being told to.
func (p Phase) Polls() bool { return p != Paused && p != Standby && p != Stopped }

// A Fault is the kind of a failure.
type Fault string

// The faults.
const (
	Forbidden   Fault = "forbidden" // 401 or 403
	Throttled   Fault = "throttled"
	Stuck       Fault = "stuck" // the paging goes nowhere
	NoResponse  Fault = "no response"
	BadResponse Fault = "bad response"
	OutputFault Fault = "output"
	StateFault  Fault = "state"
)

// Faults lists them.
var Faults = []Fault{Forbidden, Throttled, Stuck, NoResponse, BadResponse, OutputFault, StateFault}

// LatencyBounds are the upper bounds of Status.Latency's buckets, but for the last, which has none.
var LatencyBounds = [...]time.Duration{
	10 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, 30 * time.Second,
}

// HistoryMinutes is how far back Status.History goes.
const HistoryMinutes = 60

// Status is how a source is doing. Counts are since it was opened.
type Status struct {
	Phase Phase
	// Reading is the file being read, if any.
	Reading string
	// NextPoll is when the wait ends, in the phase Waiting.
	NextPoll time.Time

	// Fault is the kind of the failures that are going on, or empty.
	Fault               Fault
	ConsecutiveFailures int
	LastError           string
	LastErrorAt         time.Time
	LastSuccess         time.Time
	LastRecord          time.Time
	// Watermark is the time before which every window has been read. It is zero without windows.
	Watermark time.Time

	// Requests counts attempts by status, and under 0 those that had no response.
	Requests   map[int]uint64
	Latency    [len(LatencyBounds) + 1]uint64
	LatencySum time.Duration
	Bytes      uint64
	Polls      uint64 // that have come to their end
	Retries    uint64 // failures that led to another attempt
	Records    uint64
	Duplicates uint64
	GoingsBack uint64
	LostRanges uint64
	LastLoss   string
	// DeadLetters is how many the queue holds now.
	DeadLetters int
	// History is the records of each minute, ending with this one.
	History [HistoryMinutes]uint64

	// InFlight is the tasks being fetched, and Undelivered the pages whose position waits for delivery.
	InFlight, Undelivered int
	httpclient.Status
}

// stats is a Status being kept.
type stats struct {
	mu       sync.Mutex
	status   Status
	minute   int64 // of the last of History
	troubles [troubleKinds]outage
	recent   []exchange
}

// An outage is what a trouble shows of itself.
type outage struct {
	fault    Fault
	failures int
}

func (s *stats) update(f func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.status)
}

func (s *stats) setPhase(phase Phase) {
	s.update(func(status *Status) { status.Phase = phase })
}

// roll moves History on to this minute. The caller holds the lock.
func (s *stats) roll(now time.Time) {
	minute, history := now.Unix()/60, s.status.History[:]
	if gone := int(min(minute-s.minute, HistoryMinutes)); gone > 0 {
		clear(history[copy(history, history[gone:]):])
	}
	s.minute = minute
}

func (s *stats) emitted(records int) {
	s.update(func(status *Status) {
		status.LastRecord = time.Now()
		s.roll(status.LastRecord)
		status.Records += uint64(records)
		status.History[HistoryMinutes-1] += uint64(records)
	})
}

// attempted counts one request.
func (s *stats) attempted(reply *source.Reply, bytes int64) {
	took := reply.ReceivedAt.Sub(reply.SentAt)
	bucket, _ := slices.BinarySearch(LatencyBounds[:], took)
	s.update(func(status *Status) {
		if status.Requests == nil {
			status.Requests = map[int]uint64{}
		}
		status.Requests[reply.Status]++
		status.Latency[bucket]++
		status.LatencySum += took
		status.Bytes += uint64(bytes)
	})
}

// faultOf names the kind of a failure. The reply is nil if there was no attempt.
func faultOf(f source.Failure, reply *source.Reply) Fault {
	switch {
	case errors.Is(f.Err, source.ErrStuck):
		return Stuck
	case reply == nil:
		return BadResponse
	case f.Throttled || ratelimit.Throttled(reply.Status, reply.Header):
		return Throttled
	case reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden:
		return Forbidden
	case reply.Status == 0:
		return unansweredFault(reply.Err)
	}
	return BadResponse
}

// unansweredFault names the kind of an attempt that the API did not answer, perhaps as signing in failed.
func unansweredFault(err error) Fault {
	switch status := httpclient.SignInStatus(err); {
	case status == 0:
		return NoResponse
	case status == http.StatusTooManyRequests:
		return Throttled
	case status < http.StatusInternalServerError:
		return Forbidden
	}
	return BadResponse
}

// Status returns how the source is doing, with its secrets masked.
func (s *Source) Status() Status {
	s.stats.mu.Lock()
	s.stats.roll(time.Now())
	status := s.stats.status
	status.Requests = maps.Clone(status.Requests)
	for _, o := range s.stats.troubles {
		if o.failures > 0 { // a later kind keeps requests from being made at all, so it matters more
			status.Fault, status.ConsecutiveFailures = o.fault, o.failures
		}
	}
	s.stats.mu.Unlock()

	s.control.mu.Lock()
	if s.control.paused && status.Phase != Stopped {
		status.Phase = Paused
	}
	s.control.mu.Unlock()
	if status.Phase == "" {
		status.Phase = Starting
	}
	status.DeadLetters = s.state.letters.Len()
	if s.client != nil {
		status.Status = s.client.Status()
	}
	for _, text := range []*string{&status.LastError, &status.LastLoss, &status.Reading} {
		*text = secret.MaskNamed(s.config.Secrets.Mask(*text))
	}
	return status
}

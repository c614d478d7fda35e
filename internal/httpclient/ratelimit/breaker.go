package ratelimit

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
)

const (
	failuresToOpen = 5

	// openFor is less than the shortest backoff after five failures, 12 s, so the breaker never delays
	// a recovery.
	openFor = 10 * time.Second
)

// An Outcome is what an attempt showed of the API's health.
type Outcome int

// The outcomes. Unknown is for an attempt that was cancelled or throttled.
const (
	Unknown Outcome = iota
	Healthy
	Failed
)

var (
	errUnknown = errors.New("unknown")
	errFailed  = errors.New("failed")
)

// An OpenError is the refusal of a Breaker.
type OpenError struct {
	Left time.Duration // until it lets an attempt through
}

func (*OpenError) Error() string {
	return "not sent, as the circuit breaker is open after five failures in a row"
}

// A Breaker stops the attempts at an API that keeps failing. It is safe for concurrent use.
type Breaker struct {
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]

	mu       sync.Mutex
	failures uint64 // that have counted
	failedAt time.Time
	settled  chan struct{} // closed when the next attempt ends
}

// NewBreaker returns a closed Breaker.
func NewBreaker() *Breaker {
	return &Breaker{settled: make(chan struct{}), breaker: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     openFor - time.Nanosecond, // the library waits until after it
		ReadyToTrip: func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= failuresToOpen },
		IsExcluded:  func(err error) bool { return errors.Is(err, errUnknown) },
	})}
}

// State returns "closed", "open" or "half-open".
func (b *Breaker) State() string { return b.breaker.State().String() }

// Allow admits an attempt, whose outcome the caller must report; only the first report counts. While the
// one trial of a half-open Breaker is under way, others wait for it: refusing them would add to the
// caller's backoff just as the API recovers.
func (b *Breaker) Allow(ctx context.Context) (report func(Outcome), err error) {
	for {
		b.mu.Lock()
		done, err := b.breaker.Allow()
		failures, settled, left := b.failures, b.settled, openFor-time.Since(b.failedAt)
		b.mu.Unlock()
		switch {
		case err == nil:
			var once sync.Once
			return func(o Outcome) { once.Do(func() { b.settle(done, o, failures) }) }, nil
		case errors.Is(err, gobreaker.ErrOpenState):
			return nil, &OpenError{Left: left}
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// settle counts attempts that fail side by side as one failure, so that a moment's fault does not open
// the Breaker of an input with many in flight.
func (b *Breaker) settle(done func(error), o Outcome, failuresBefore uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case o == Healthy:
		done(nil)
	case o == Failed && failuresBefore == b.failures:
		done(errFailed)
		b.failures++
		b.failedAt = time.Now()
	default:
		done(errUnknown)
	}
	close(b.settled)
	b.settled = make(chan struct{})
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/poll"
)

const (
	// maxHeld is how many bytes of an input's records Fluent Bit may hold before writes wait.
	maxHeld = 32 << 20
	// flushBytes is how much is written before we flush it ourselves. Left to the flush interval, a
	// backlog would move no faster than maxHeld each time, and would take that much memory.
	flushBytes = 4 << 20

	shortestRest = time.Millisecond
	longestRest  = 100 * time.Millisecond
	// During a pause, Delivered looks every watchRest, for up to watchTime.
	watchRest = 10 * time.Millisecond
	watchTime = 5 * time.Second
)

// An engineSink hands records to Fluent Bit's engine, one write at a time: with only that write in the
// input's ring buffer, any rise of the input's counter means that it was accepted.
type engineSink struct {
	mu     sync.Mutex // held for a call and for taking in what it saw
	engine engine
	// departures is nil under delivery: accepted.
	departures *departures

	accepted  uint64    // writes
	unflushed int       // bytes
	flushAt   time.Time // when those are due
	pending   *pendingWrite
	last      sight
	lost      error // until Reset
}

func newEngineSink(e engine, name string, delivery config.Delivery, log *slog.Logger) *engineSink {
	s := &engineSink{engine: e}
	if delivery != config.Accepted {
		s.departures = newDepartures(e, name, log)
	}
	return s
}

// look makes a call. Only a thorough one, which reads the outputs' counters, can find writes delivered.
func (s *engineSink) look(data []byte, records int, thorough bool) error {
	var options option
	if s.unflushed == 0 {
		s.flushAt = time.Now().Add(flushAge)
	}
	if s.unflushed += len(data); s.unflushed >= flushBytes || s.unflushed > 0 && s.departures.wantsFlush(s.flushAt) {
		options, s.unflushed = flush, 0
	}
	if s.pending != nil {
		options |= whilePending
	}
	if s.departures != nil {
		options |= withChunks
		if thorough {
			options |= withOutputs
		}
		if s.pending != nil && s.departures.custody.endsWrittenOff() {
			options |= withBefore
		}
	}
	seen, err := s.engine.call(data, records, options)
	if err == nil {
		s.last = seen
		err = errors.Join(s.departures.see(seen, s.accepted, thorough), s.settle())
	}
	if err != nil && !errors.Is(err, errExiting) {
		return s.lose(err)
	}
	return err
}

// settle counts the pending write if the last sight shows it accepted.
func (s *engineSink) settle() error {
	w := s.pending
	if w == nil {
		return nil
	}
	taken, err := w.outcome(s.last)
	if taken || err != nil {
		s.pending = nil
	}
	if taken && s.lost == nil {
		s.accepted++
		s.departures.accept(s.accepted, w.size, w.mayBeHeld(s.last))
	}
	return err
}

func (s *engineSink) lose(cause error) error {
	if s.lost == nil {
		s.lost = fmt.Errorf("%w: %w", poll.ErrLost, cause)
		s.departures.freeze()
	}
	return s.lost
}

// until repeats a step, with the lock held and ever longer rests between, until it is done.
func (s *engineSink) until(ctx context.Context, longest time.Duration, step func() (done bool, err error)) error {
	for rest := shortestRest; ; rest = min(2*rest, longest) {
		s.mu.Lock()
		done, err := step()
		s.mu.Unlock()
		if done || err != nil {
			return err
		}
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// unless waits for as long as blocked is true of a fresh look.
func (s *engineSink) unless(ctx context.Context, blocked func() bool) error {
	return s.until(ctx, longestRest, func() (bool, error) {
		if s.lost != nil || !blocked() {
			return true, s.lost
		}
		err := s.look(nil, 0, true)
		return !blocked(), err
	})
}

// Ready implements poll.Sink. A pause holds back only new pages: one that is begun goes on, so that a
// shutdown, which looks the same, does not cut it in two.
func (s *engineSink) Ready(ctx context.Context) error {
	return s.unless(ctx, func() bool { return s.engine.paused() || s.full() || s.departures.stalled() })
}

func (s *engineSink) full() bool {
	if s.departures != nil {
		return s.departures.full(s.last.held)
	}
	return s.last.held >= maxHeld
}

// Write implements poll.Sink.
func (s *engineSink) Write(ctx context.Context, data []byte, count int) error {
	if err := s.unless(ctx, s.full); err != nil {
		return err
	}
	if err := s.send(data, count); err != nil {
		return err
	}
	return s.unless(ctx, func() bool { return s.pending != nil })
}

func (s *engineSink) send(data []byte, count int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.departures.idle() {
		// Nobody has been looking, and what was dropped meanwhile is not ours.
		if err := s.look(nil, 0, true); err != nil {
			return err
		}
	}
	s.pending = &pendingWrite{size: len(data), before: s.last}
	s.departures.expect()
	return s.look(data, count, false)
}

// Delivered implements poll.Sink. During a pause it keeps looking until every write has left: the pause
// may be a shutdown, which ends soon after the last one does, and then nothing more can be seen.
func (s *engineSink) Delivered(ctx context.Context) (writes uint64, err error) {
	deadline := time.Now().Add(watchTime)
	err = s.until(ctx, watchRest, func() (bool, error) {
		if s.departures == nil {
			writes = s.accepted
			return true, s.lost
		}
		err := s.lost
		if err == nil && ctx.Err() == nil {
			err = s.look(nil, 0, true)
		}
		writes = s.departures.delivered
		return ctx.Err() != nil || !s.engine.paused() || s.departures.idle() || time.Now().After(deadline), err
	})
	return writes, err
}

// Reset implements poll.Sink. What Fluent Bit still holds is likely to be dropped too, and would be
// taken for a failure of the next page, so it is given time to go.
func (s *engineSink) Reset(ctx context.Context) error {
	deadline := time.Now().Add(lingerTime)
	return s.until(ctx, longestRest, func() (bool, error) {
		if err := s.look(nil, 0, true); errors.Is(err, errExiting) {
			return true, err
		}
		if s.pending != nil || s.departures.holdsAny() && time.Now().Before(deadline) {
			return false, nil
		}
		s.accepted, s.lost = 0, nil
		s.departures.reset()
		return true, nil
	})
}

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
	// settleLooks is how many calls it takes to be sure that no pause is still on its way to us.
	settleLooks = 3

	shortestRest = time.Millisecond
	longestRest  = 100 * time.Millisecond
)

// An engineSink hands records to Fluent Bit's engine, one write at a time: with only that write in the
// input's ring buffer, any rise of the input's counter means that it was accepted.
type engineSink struct {
	mu     sync.Mutex // held for a call and for taking in what it saw
	engine engine
	// departures is nil under delivery: accepted.
	departures *departures

	accepted  uint64 // writes
	unflushed int    // bytes
	pending   *pendingWrite
	last      sight
	lost      error // until Reset
}

func newEngineSink(e engine, name string, delivery config.Delivery, log *slog.Logger) *engineSink {
	s := &engineSink{engine: e}
	if delivery == config.Delivered {
		s.departures = newDepartures(e, name, log)
	}
	return s
}

// look makes a call. Only a thorough one, which reads the outputs' counters, can find writes delivered.
func (s *engineSink) look(data []byte, records int, thorough bool) error {
	var options option
	if s.unflushed += len(data); s.unflushed >= flushBytes || s.departures.wantsFlush() && s.unflushed > 0 {
		options, s.unflushed = flush, 0
	}
	if s.departures != nil {
		options |= withChunks
		if thorough {
			options |= withOutputs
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
		s.departures.accept(s.accepted, w.size)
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
func (s *engineSink) until(ctx context.Context, step func() (done bool, err error)) error {
	for rest := shortestRest; ; rest = min(2*rest, longestRest) {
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
	return s.until(ctx, func() (bool, error) {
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

// A pendingWrite has been appended, and may still be in the ring buffer.
type pendingWrite struct {
	size   int
	before sight
	quiet  int // looks in a row that found the input running
}

// outcome tells from a later sight whether Fluent Bit has dealt with the write.
func (w *pendingWrite) outcome(after sight) (taken bool, err error) {
	if w.quiet++; after.paused {
		w.quiet = 0
	}
	settled := w.quiet >= settleLooks
	rose := func(name string) (rose, exists bool) {
		was, _ := w.before.metrics.sum(name)
		is, exists := after.metrics.sum(name)
		return is > was, exists
	}
	counted, _ := rose("fluentbit_input_bytes_total")
	queued, queueIsCounted := rose("fluentbit_input_ring_buffer_writes_total")
	stored := after.held > min(w.before.held, after.heldBefore)
	switch {
	case after.appendFailed:
		return false, errors.New("a processor of this input failed on them")
	case after.storageError != 0 && !stored && (counted || !after.paused):
		return false, fmt.Errorf("the engine could not store them: %w", after.storageError)
	case counted:
		return true, nil
	case queued && settled:
		return false, errors.New("the engine found no room for them")
	}
	// A processor that drops every record leaves nothing to queue or to count.
	return !queued && (queueIsCounted || settled), nil
}

// Delivered implements poll.Sink.
func (s *engineSink) Delivered(ctx context.Context) (writes uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.departures == nil {
		return s.accepted, s.lost
	}
	if err = s.lost; err == nil && ctx.Err() == nil {
		err = s.look(nil, 0, true)
	}
	return s.departures.delivered, err
}

// Reset implements poll.Sink. What Fluent Bit still holds is likely to be dropped too, and would be
// taken for a failure of the next page, so it is given time to go.
func (s *engineSink) Reset(ctx context.Context) error {
	deadline := time.Now().Add(lingerTime)
	return s.until(ctx, func() (bool, error) {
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

package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"http_loader/internal/engine/delivery"
)

// A Sink stands for Fluent Bit and its outputs. It delivers at once until it is told otherwise. What it
// has not delivered when its source stops is lost.
type Sink struct {
	mu      sync.Mutex
	stalled chan struct{} // closed by Heal; nil while writes are taken
	delay   time.Duration
	losing  bool

	pending []write
	lost    bool   // since Reset
	writes  uint64 // delivered since Reset
	offered int
	lines   []string
}

type write struct {
	at    time.Time
	lines []string
}

// Stall makes the sink take nothing more, as under backpressure.
func (s *Sink) Stall() {
	s.with(func() {
		if s.stalled == nil {
			s.stalled = make(chan struct{})
		}
	})
}

// Delay makes the sink deliver each write only so long after taking it.
func (s *Sink) Delay(d time.Duration) { s.with(func() { s.delay = d }) }

// Lose makes the sink drop what it holds and all that it is given, as when an output is down.
func (s *Sink) Lose() { s.with(func() { s.losing = true }) }

// Heal undoes Stall, Delay and Lose.
func (s *Sink) Heal() {
	s.with(func() {
		if s.stalled != nil {
			close(s.stalled)
		}
		s.stalled, s.delay, s.losing = nil, 0, false
	})
}

// Lines returns the records delivered so far, across restarts, as JSON without spaces.
func (s *Sink) Lines() (lines []string) {
	s.with(func() { lines = slices.Clone(s.lines) })
	return lines
}

// Offered counts the records written, whether or not they were delivered.
func (s *Sink) Offered() (n int) {
	s.with(func() { n = s.offered })
	return n
}

// Field returns what each delivered record has at a dotted path: a string as it is, anything else as
// JSON, and "" for nothing.
func (s *Sink) Field(path string) []string {
	var values []string
	for _, line := range s.Lines() {
		value := json.RawMessage(line)
		for key := range strings.SplitSeq(path, ".") {
			var object map[string]json.RawMessage
			_ = json.Unmarshal(value, &object) // what is no object has no keys
			value = object[key]
		}
		text := string(value)
		_ = json.Unmarshal(value, &text) // what is no string stays JSON
		values = append(values, text)
	}
	return values
}

// with runs f under the lock, after settling the writes whose time has come.
func (s *Sink) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
	f()
	s.settle()
}

func (s *Sink) settle() {
	if s.losing && len(s.pending) > 0 {
		s.pending, s.lost = nil, true
	}
	for ; len(s.pending) > 0 && time.Since(s.pending[0].at) >= s.delay; s.pending = s.pending[1:] {
		s.lines = append(s.lines, s.pending[0].lines...)
		if !s.lost {
			s.writes++
		}
	}
}

// Ready implements delivery.Sink.
func (s *Sink) Ready(ctx context.Context) error {
	var stalled chan struct{}
	if s.with(func() { stalled = s.stalled }); stalled == nil {
		return nil
	}
	select {
	case <-stalled:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Write implements delivery.Sink.
func (s *Sink) Write(ctx context.Context, data []byte, count int) error {
	lines := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	if len(lines) != count {
		return fmt.Errorf("a write of %d lines claims to have %d records", len(lines), count)
	}
	for i, line := range lines {
		var compact bytes.Buffer
		if err := json.Compact(&compact, []byte(line)); err != nil {
			return fmt.Errorf("the record %.200q: %w", line, err)
		}
		lines[i] = compact.String()
	}
	if err := s.Ready(ctx); err != nil {
		return err
	}
	s.with(func() { s.pending, s.offered = append(s.pending, write{time.Now(), lines}), s.offered+count })
	return nil
}

// Delivered implements delivery.Sink.
func (s *Sink) Delivered(context.Context) (writes uint64, err error) {
	s.with(func() {
		if writes = s.writes; s.lost {
			err = delivery.ErrLost
		}
	})
	return writes, err
}

// Reset implements delivery.Sink.
func (s *Sink) Reset(context.Context) error {
	s.with(func() { s.pending, s.lost, s.writes = nil, false, 0 })
	return nil
}

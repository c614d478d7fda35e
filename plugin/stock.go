package main

import (
	"context"
	"sync"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/engine/async"
)

const (
	// stockBuffer is how much may wait for the next callback.
	stockBuffer = 2 << 20
	// Records count as accepted, or as delivered, this long after a callback took them, if Fluent Bit
	// has not paused the input meanwhile.
	stockAcceptDelay  = time.Second
	stockDeliverDelay = 30 * time.Second
	stockRest         = 50 * time.Millisecond
)

// A stockSink works through the callback that Fluent Bit makes once a second. It is for builds that do
// not export what the bridge needs, and can only guess what becomes of records.
type stockSink struct {
	paused func() bool
	delay  time.Duration

	mu        sync.Mutex
	waiting   []byte
	writes    uint64
	taken     []handOver
	delivered uint64
}

type handOver struct {
	writes uint64
	at     time.Time
}

func newStockSink(paused func() bool, delivery config.Delivery) *stockSink {
	if delivery == config.Accepted {
		return &stockSink{paused: paused, delay: stockAcceptDelay}
	}
	return &stockSink{paused: paused, delay: stockDeliverDelay}
}

// collect returns the records for one callback.
func (s *stockSink) collect() (data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) > 0 && !s.paused() {
		data, s.waiting = s.waiting, nil
		s.taken = append(s.taken, handOver{s.writes, time.Now()})
	}
	return data
}

// Ready implements delivery.Sink.
func (s *stockSink) Ready(ctx context.Context) error {
	for {
		s.mu.Lock()
		ready := len(s.waiting) < stockBuffer && !s.paused()
		s.mu.Unlock()
		if ready {
			return nil
		}
		if err := async.Sleep(ctx, stockRest); err != nil {
			return err
		}
	}
}

// Write implements delivery.Sink.
func (s *stockSink) Write(ctx context.Context, data []byte, _ int) error {
	if err := s.Ready(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, data...)
	s.writes++
	return nil
}

// Delivered implements delivery.Sink.
func (s *stockSink) Delivered(context.Context) (writes uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paused() {
		// They may be waiting in the ring buffer, which is thrown away at exit.
		for i := range s.taken {
			s.taken[i].at = time.Now()
		}
	}
	for ; len(s.taken) > 0 && time.Since(s.taken[0].at) >= s.delay; s.taken = s.taken[1:] {
		s.delivered = s.taken[0].writes
	}
	return s.delivered, nil
}

// Reset implements delivery.Sink.
func (s *stockSink) Reset(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting, s.writes, s.taken, s.delivered = nil, 0, nil, 0
	return nil
}

package output

import (
	"context"
	"slices"
	"sync"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/engine/delivery"
)

// A sink is one source's share of an Output.
type sink struct {
	output   *Output
	delivery config.Delivery

	mu        sync.Mutex
	ends      []int64 // of the writes that have not left
	delivered uint64
}

// Sink returns a sink for one more source. Under delivery: accepted, a record counts once it is written.
func (o *Output) Sink(delivery config.Delivery) delivery.Sink {
	return &sink{output: o, delivery: delivery}
}

func (s *sink) Ready(context.Context) error { return nil }

func (s *sink) Write(ctx context.Context, data []byte, _ int) error {
	end, err := s.output.write(ctx, data)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.delivery == config.Accepted {
		s.delivered++
	} else {
		s.ends = append(s.ends, end)
	}
	return nil
}

// Delivered gives the reader of a pipe a moment at shutdown, so that a clean stop repeats nothing.
func (s *sink) Delivered(ctx context.Context) (writes uint64, err error) {
	for deadline := time.Now().Add(time.Second); ; time.Sleep(10 * time.Millisecond) {
		writes, all, err := s.count()
		if all || err != nil || ctx.Err() == nil || time.Now().After(deadline) {
			return writes, err
		}
	}
}

func (s *sink) count() (writes uint64, all bool, err error) {
	var left int64
	if s.delivery != config.Accepted {
		left, err = s.output.left()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	n, _ := slices.BinarySearch(s.ends, left+1)
	s.delivered, s.ends = s.delivered+uint64(n), s.ends[n:]
	return s.delivered, len(s.ends) == 0, err
}

func (s *sink) Reset(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ends, s.delivered = nil, 0
	return nil
}

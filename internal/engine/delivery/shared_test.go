package delivery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A lossySink delivers writes in order, and now and then loses all that it holds.
type lossySink struct {
	noPipeline
	t *testing.T

	mu        sync.Mutex
	random    *rand.Rand
	held      []string
	delivered uint64
	arrived   map[string]bool
	lost      error
	trial     bool
}

func (s *lossySink) Handle(h Handling) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = h.Trial
}

func (s *lossySink) Ready(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

func (s *lossySink) Write(_ context.Context, data []byte, _ int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trial && len(s.held) > 0 {
		s.t.Errorf("the trial %s is written beside %q", data, s.held)
	}
	cutShort := s.random.IntN(20) == 0
	if s.lost == nil && (!cutShort || s.random.IntN(2) == 0) {
		s.held = append(s.held, string(data))
	}
	if cutShort {
		return context.Canceled
	}
	return s.lost
}

func (s *lossySink) Delivered(context.Context) (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.lost == nil && len(s.held) > 0 && s.random.IntN(3) > 0; s.held = s.held[1:] {
		s.arrived[s.held[0]] = true
		s.delivered++
	}
	if len(s.held) > 0 && s.random.IntN(8) == 0 {
		s.lost, s.held = ErrLost, nil
	}
	return s.delivered, s.lost
}

func (s *lossySink) Reset(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held, s.delivered, s.lost = nil, 0, nil
	return nil
}

func (s *lossySink) has(record string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.arrived[record]
}

func TestASharedSinkCountsOnlyWhatHasArrived(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			sink := &lossySink{t: t, random: rand.New(rand.NewPCG(seed, 0)), arrived: map[string]bool{}}
			shared := Share(sink)
			var sources sync.WaitGroup
			for name := range uint64(5) {
				sources.Go(func() { useShare(t, sink, shared.Sink(sink), name, rand.New(rand.NewPCG(seed, name+1))) })
			}
			sources.Wait()
		})
	}
}

// useShare writes a few records after each Reset, and waits until they are delivered or lost.
func useShare(t *testing.T, sink *lossySink, own Sink, name uint64, random *rand.Rand) {
	ctx := t.Context()
	for round := range 10 {
		pipelineOf(own).Handle(Handling{Trial: random.IntN(4) == 0})
		var written []string
		err := own.Ready(ctx)
		for i := 0; i < 3 && err == nil; i++ {
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			written = append(written, fmt.Sprint(name, round, i))
			err = own.Write(ctx, []byte(written[i]), 1)
		}
		for waiting := true; waiting; time.Sleep(7 * time.Millisecond) {
			count, loss := own.Delivered(ctx)
			for _, record := range written[:count] {
				if !sink.has(record) {
					t.Errorf("%s counts as delivered, and has not arrived", record)
				}
			}
			waiting = errors.Join(err, loss) == nil && int(count) < len(written) && random.IntN(30) > 0
		}
		if err := own.Reset(ctx); err != nil {
			t.Error(err)
		}
	}
}

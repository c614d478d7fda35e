package delivery

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"http_loader/internal/engine/async"
)

// freshAnswer is how long the sink's word on what is delivered serves every source that asks.
const freshAnswer = 10 * time.Millisecond

// Shared lets the sources of one input use one Sink, each as if it were its own. It knows whose each write is. So a
// source moves on only when its own writes are delivered, and a loss sends back those, and only those, that had
// one outstanding.
//
// Sources take turns to write. A trial keeps its turn until it is delivered or lost, and begins only when nothing
// else is outstanding, so that its failure is its own.
type Shared struct {
	sink     Sink
	pipeline Pipeline
	turn     chan struct{} // has an element while a source has the turn
	readying chan struct{} // likewise while one waits for the sink to be ready, so that thousands do not all keep asking it
	asking   sync.Mutex    // held while the sink is asked what is delivered

	// These belong to whoever has the turn.
	handling Handling
	// miscounted says that a write was cut short, so the sink may or may not have counted it.
	miscounted bool

	mu sync.Mutex
	// spoilt says that the sink must be Reset before the next write. round rises each time that is set, so that
	// what the sink said before is not taken for news of later writes.
	spoilt     bool
	round      int
	delivered  uint64        // writes since the sink's Reset
	writes     []sharedWrite // the later ones
	answeredAt time.Time
}

// A sharedWrite says whose a write is, and after which of its Resets.
type sharedWrite struct {
	by     *share
	resets int
}

// Share returns the Shared of a sink whose methods may be called beside each other, but for Write and Reset.
func Share(sink Sink) *Shared {
	return &Shared{sink: sink, pipeline: pipelineOf(sink), turn: make(chan struct{}, 1), readying: make(chan struct{}, 1)}
}

// Sink returns the sink of one more source. Its writes and limits are those of view, which is the shared sink, or
// one that passes them to it.
func (s *Shared) Sink(view Sink) Sink { return &share{shared: s, view: view} }

// takeTurn returns with the turn held and the sink fit for a write, or with an error and without the turn.
func (s *Shared) takeTurn(ctx context.Context) error {
	if err := acquire(ctx, s.turn); err != nil {
		return err
	}
	err := s.mend(ctx)
	if err != nil {
		s.endTurn()
	}
	return err
}

func acquire(ctx context.Context, lock chan<- struct{}) error {
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Shared) endTurn() { <-s.turn }

func (s *Shared) mend(ctx context.Context) error {
	if s.miscounted {
		if err := s.drain(ctx); err != nil {
			return err
		}
		s.mu.Lock()
		s.spoil(nil)
		s.mu.Unlock()
		s.miscounted = false
	}
	if _, spoilt := s.state(); !spoilt {
		return nil
	}
	if err := s.sink.Reset(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spoilt, s.delivered = false, 0
	return nil
}

func (s *Shared) state() (round int, spoilt bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.round, s.spoilt
}

func (s *Shared) outstanding() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.writes) > 0
}

func (s *Shared) handle(h Handling) {
	if h != s.handling {
		s.handling = h
		s.pipeline.Handle(h)
	}
}

// drain waits until every write is delivered or lost. The turn is held.
func (s *Shared) drain(ctx context.Context) error {
	for pause := firstAsk; s.outstanding(); pause = min(2*pause, lastAsk) {
		s.handle(Handling{ChunkBytes: s.handling.ChunkBytes, Hurry: true})
		if err := cmp.Or(async.Sleep(ctx, pause), s.ask(ctx, 0)); err != nil {
			return err
		}
	}
	return nil
}

// ask takes in what the sink says is delivered, unless it has said so within maxAge. A loss is no error here: it
// goes to the sources that it concerns.
func (s *Shared) ask(ctx context.Context, maxAge time.Duration) error {
	s.asking.Lock()
	defer s.asking.Unlock()
	s.mu.Lock()
	round, needless := s.round, s.spoilt || time.Since(s.answeredAt) < maxAge
	s.mu.Unlock()
	if needless {
		return nil
	}
	left, err := s.sink.Delivered(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if round != s.round {
		return nil
	}
	for ; len(s.writes) > 0 && s.delivered < left; s.delivered, s.writes = s.delivered+1, s.writes[1:] {
		if w := s.writes[0]; w.resets == w.by.resets {
			w.by.delivered++
		}
	}
	s.answeredAt = time.Now()
	if errors.Is(err, ErrLost) {
		s.spoil(err)
		return nil
	}
	return err
}

// spoil gives up on the writes that are outstanding. The lock is held.
func (s *Shared) spoil(loss error) {
	for _, w := range s.writes {
		if w.resets == w.by.resets {
			w.by.lost = loss
		}
	}
	s.spoilt, s.writes = true, nil
	s.round++
}

// noteLoss takes in a loss that Ready or Write has reported. The turn is held.
func (s *Shared) noteLoss(ctx context.Context, loss error) {
	_ = s.ask(ctx, 0) // for the writes that were delivered before it
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spoil(loss)
}

// A share is one source's Sink and Pipeline.
type share struct {
	shared *Shared
	view   Sink

	// The rest is guarded by the lock of shared.
	handling        Handling
	resets          int
	sent, delivered uint64
	lost            error // until Reset
}

var _ Pipeline = (*share)(nil)

func (s *share) state() (h Handling, outstanding bool, lost error) {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	return s.handling, s.delivered < s.sent, s.lost
}

// Ready implements Sink.
func (s *share) Ready(ctx context.Context) error {
	if err := acquire(ctx, s.shared.readying); err != nil {
		return err
	}
	defer func() { <-s.shared.readying }()
	for {
		if _, _, lost := s.state(); lost != nil {
			return lost
		}
		if err := s.shared.takeTurn(ctx); err != nil {
			return err
		}
		// A pause must not keep a page that is begun from being written, so this waits without the turn.
		round, _ := s.shared.state()
		s.shared.endTurn()
		err := s.view.Ready(ctx)
		if !errors.Is(err, ErrLost) {
			return err
		}
		if now, _ := s.shared.state(); now == round {
			_ = s.shared.ask(ctx, 0) // it finds the same loss
		}
	}
}

// Write implements Sink.
func (s *share) Write(ctx context.Context, data []byte, count int) error {
	shared := s.shared
	if err := shared.takeTurn(ctx); err != nil {
		return err
	}
	defer shared.endTurn()
	handling, _, _ := s.state()
	if handling.Trial {
		if err := shared.drain(ctx); err != nil {
			return err
		}
	}
	if err := s.send(ctx, handling, data, count); err != nil || !handling.Trial {
		return err
	}
	for pause := firstAsk; shared.outstanding(); pause = min(pause+pause/2, lastAsk) {
		if err := cmp.Or(async.Sleep(ctx, pause), shared.ask(ctx, 0)); err != nil {
			return err
		}
	}
	_, _, lost := s.state()
	return lost
}

// send makes one write. The turn is held.
func (s *share) send(ctx context.Context, handling Handling, data []byte, count int) error {
	shared := s.shared
	for entered := false; !entered; {
		if err := shared.mend(ctx); err != nil {
			return err
		}
		shared.mu.Lock()
		lost := s.lost
		// It is entered first, as the sink may report on it before Write returns.
		entered = lost == nil && !shared.spoilt
		if entered {
			shared.writes = append(shared.writes, sharedWrite{s, s.resets})
			s.sent++
		}
		shared.mu.Unlock()
		if lost != nil {
			return lost
		}
	}
	shared.handle(handling)
	err := s.view.Write(ctx, data, count)
	switch {
	case errors.Is(err, ErrLost):
		shared.noteLoss(ctx, err)
	case err != nil:
		shared.mu.Lock()
		if n := len(shared.writes); n > 0 { // the newest is this one
			shared.writes = shared.writes[:n-1]
		}
		shared.mu.Unlock()
		shared.miscounted = true
	}
	return err
}

// Delivered implements Sink.
func (s *share) Delivered(ctx context.Context) (writes uint64, err error) {
	if _, outstanding, lost := s.state(); outstanding && lost == nil {
		maxAge := freshAnswer
		if ctx.Err() != nil {
			maxAge = 0
		}
		err = s.shared.ask(ctx, maxAge)
	}
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	return s.delivered, cmp.Or(s.lost, err)
}

// Reset implements Sink. The shared sink is Reset by the next source that needs it.
func (s *share) Reset(context.Context) error {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	s.resets++
	s.sent, s.delivered, s.lost = 0, 0, nil
	return nil
}

// Limits implements Pipeline.
func (s *share) Limits(ctx context.Context) (Limits, error) { return pipelineOf(s.view).Limits(ctx) }

// Handle implements Pipeline.
func (s *share) Handle(h Handling) {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	s.handling = h
}

// Abandoned implements Pipeline.
func (s *share) Abandoned() int { return s.shared.pipeline.Abandoned() }

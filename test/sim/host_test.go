package sim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"http_loader/internal/engine/delivery"
	"http_loader/internal/source/paged/window"
	"http_loader/storage"
)

// A sink stands for Fluent Bit and its outputs, during one run of the source.
type sink struct {
	*simulation
	writes   []write
	settled  int  // how many of them have been delivered or dropped
	good     int  // how many were delivered before any was dropped
	reported int  // how many of those the source has been told of
	saved    int  // how many of those it knew of at its last save
	lost     bool // one has been dropped
	// savedAfter is the number of requests before the last save.
	savedAfter int

	// trial is set while the source keeps what it writes, and offers it again after a loss. Events then arrive
	// out of order, and the end of the epoch may repeat those in overtaking.
	trial      bool
	trialAfter int // so many requests
	overtaking []int
}

type write struct {
	due     time.Time
	after   int // so many requests
	events  []int
	dropped bool
}

// settle delivers the writes whose time has come.
func (k *sink) settle() {
	for ; !k.dead && k.settled < len(k.writes) && !k.writes[k.settled].due.After(time.Now()); k.settled++ {
		w := k.writes[k.settled]
		k.lost = k.lost || w.dropped
		if k.trial {
			k.settleTrial(w)
		} else if !w.dropped {
			k.ledger.arrive(w.events)
		}
		if !k.lost {
			k.good++
		}
	}
}

func (k *sink) settleTrial(w write) {
	isProbeOfOld := len(w.events) == 1 && k.ledger.arrived[w.events[0]]
	if w.dropped || isProbeOfOld {
		return
	}
	k.ledger.arrive(w.events)
	k.overtaking = append(k.overtaking, w.events...)
}

// close ends an epoch. The source may repeat what it had no chance to save, and nothing else.
func (k *sink) close() {
	const saveTime = time.Second
	k.settle()
	for i := k.saved; i < k.settled; i++ {
		w := k.writes[i]
		if !w.dropped && (i >= k.good || k.store.failed || k.dead && k.diedAt.Sub(w.due) < saveTime) {
			k.ledger.excuse(w.events)
		}
	}
	if (k.BatchSize > 0 || k.MostEvents > 0) && (k.saved < len(k.writes) || k.dead) { // the position may lie inside a page of several writes
		for _, w := range k.writes[:k.settled] {
			k.ledger.excuse(w.events)
		}
	}
	if k.saved < len(k.writes) {
		k.savedAfter = min(k.savedAfter, k.writes[k.saved].after-k.Concurrency)
	}
	if k.trial {
		k.ledger.excuse(k.overtaking)
		k.savedAfter = min(k.savedAfter, k.trialAfter)
	}
	k.setbacks, k.unsaved = k.setbacks+1, k.unsaved+k.requests-k.savedAfter
	*k = sink{simulation: k.simulation, savedAfter: k.requests}
}

// Limits implements delivery.Pipeline. It is called when an epoch begins, which may be straight after a trial.
func (k *sink) Limits(context.Context) (delivery.Limits, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.trial {
		k.close()
	}
	return delivery.Limits{Records: k.BatchSize}, nil
}

// Handle implements delivery.Pipeline.
func (k *sink) Handle(h delivery.Handling) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if h.Trial {
		k.trialAfter = k.requests
	} else if k.trial {
		k.ledger.excuse(k.overtaking) // the last of them may not be saved yet
		k.overtaking = nil
	}
	k.trial = h.Trial
}

// Abandoned implements delivery.Pipeline.
func (k *sink) Abandoned() int { return 0 }

func (k *sink) Ready(ctx context.Context) error {
	k.mu.Lock()
	wait := k.until["backpressure"].Sub(k.present())
	k.mu.Unlock()
	if wait > 0 {
		return sleep(ctx, wait)
	}
	return nil
}

func (k *sink) Write(ctx context.Context, data []byte, _ int) (err error) {
	if err := k.Ready(ctx); err != nil {
		return err
	}
	events, err := eventsIn(data)
	if err != nil {
		return err
	}
	k.step("before a write", func() {})
	k.step("write", func() {
		if k.BatchSize > 0 && len(events) > k.BatchSize {
			k.ledger.find("too many: a write has %d events", len(events))
		}
		refused := k.MostEvents > 0 && len(events) > k.MostEvents || slices.ContainsFunc(events, k.refuses)
		k.writes = append(k.writes, write{
			due: time.Now().Add(k.OutputDelay), after: k.requests, events: events, dropped: refused || k.during("dropped output"),
		})
	})
	return nil
}

func eventsIn(data []byte) (events []int, err error) {
	for line := range bytes.Lines(data) {
		var n int
		if _, err := fmt.Sscanf(string(line), `{"n":%d`, &n); err != nil {
			return nil, fmt.Errorf("the record %q is no event: %w", line, err)
		}
		events = append(events, n)
	}
	return events, nil
}

func (k *sink) Delivered(context.Context) (writes uint64, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.settle()
	k.reported = k.good
	if k.lost {
		err = fmt.Errorf("%w: %w", delivery.ErrLost, delivery.Refusal{Err: errors.New("the output dropped them")})
	}
	if k.sabotage == hastySink {
		return uint64(len(k.writes)), nil
	}
	return uint64(k.good), err
}

func (k *sink) Reset(context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.trial {
		k.close()
		return nil
	}
	k.settle()
	k.writes, k.settled, k.good, k.reported, k.saved, k.lost = nil, 0, 0, 0, 0, false
	return nil
}

// A store keeps the state in memory. It forgets ids the moment it may, so that forgetting too early shows.
type store struct {
	storage.Store // what a source without credentials never calls
	sim           *simulation
	state         *storage.State
	seen          map[storage.ID]uint32
	letters       map[string][]byte
	coverage      map[string][]byte
	evicted       uint32
	failed        bool // the last save did
}

func (m *store) Load(context.Context) (storage.State, error) {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	if m.state == nil {
		return storage.State{}, storage.ErrNotFound
	}
	return *m.state, nil
}

func (m *store) Commit(_ context.Context, change storage.Change) (evicted int, err error) {
	s := m.sim
	s.step("before a save", func() {})
	s.step("save", func() {
		if s.sabotage == eagerStore {
			m.coverage = storage.WithChanges(m.coverage, change.Coverage)
		}
		if s.dead {
			return
		}
		// With no position at all, a restart would rightly take start_from anew.
		m.failed = s.during("failing saves") && m.state != nil
		if m.failed {
			err = errors.New("the disk is full")
			return
		}
		m.state, s.sink.saved, s.sink.savedAfter = &change.State, s.sink.reported, s.requests
		m.coverage = storage.WithChanges(m.coverage, change.Coverage)
		for _, sighting := range change.Seen {
			m.seen[sighting.ID] = max(m.seen[sighting.ID], sighting.At)
		}
		if s.sabotage == forgetfulStore {
			change.ForgetBefore += uint32(day / time.Second)
		}
		maps.DeleteFunc(m.seen, func(_ storage.ID, at uint32) bool { return at < change.ForgetBefore })
		evicted = m.evict()
		if len(change.Coverage) > 0 {
			s.ledger.blind = s.ledger.blind && s.skew > 0
			s.auditSaved(false)
		}
	})
	return evicted, err
}

// evict drops the oldest ids that there is no room for. There is always room for those of the windows that the polls
// have yet to finish, as no client could do without these.
func (m *store) evict() (evicted int) {
	s := m.sim
	if s.StoreSize == 0 || len(m.seen) <= s.StoreSize {
		return 0
	}
	var position struct {
		Timeline window.Timeline
		Lanes    []window.Span
	}
	if err := json.Unmarshal(m.state.Position, &position); err != nil {
		s.ledger.find("the position cannot be read: %v", err)
	}
	needed := position.Timeline.Planned.Add(-s.Overlap - s.Step)
	for _, span := range slices.Concat(position.Lanes, position.Timeline.Waiting, []window.Span{position.Timeline.Doubted}) {
		if !span.Empty() {
			needed = window.Earlier(needed, span.Start)
		}
	}
	oldest := min(slices.Sorted(maps.Values(m.seen))[len(m.seen)-s.StoreSize], uint32(needed.Add(min(0, s.Behind)).Unix()))
	for id, at := range m.seen {
		if at < oldest {
			delete(m.seen, id)
			m.evicted, evicted = max(m.evicted, at), evicted+1
		}
	}
	if evicted > 0 {
		s.ledger.evicted = time.Unix(int64(m.evicted), 0).Add(2 * s.Step)
	}
	return evicted
}

func (m *store) Seen(_ context.Context, ids []storage.ID) ([]uint32, error) {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	dates := make([]uint32, len(ids))
	for i, id := range ids {
		if m.sim.sabotage != blindStore {
			dates[i] = m.seen[id]
		}
	}
	return dates, nil
}

func (m *store) Evicted() uint32 {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	if m.sim.sabotage == secretiveStore {
		return 0
	}
	return m.evicted
}

func (m *store) Coverage(context.Context) (map[string][]byte, error) {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	return maps.Clone(m.coverage), nil
}

func (m *store) ChangeCoverage(_ context.Context, changes map[string][]byte) error {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	if !m.sim.dead {
		m.coverage = storage.WithChanges(m.coverage, changes)
	}
	return nil
}

func (m *store) DeadLetters(context.Context) (map[string][]byte, error) {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	return maps.Clone(m.letters), nil
}

func (m *store) ChangeDeadLetters(_ context.Context, changes map[string][]byte) (err error) {
	s := m.sim
	s.step("change of dead letters", func() {
		switch {
		case s.dead:
		case s.during("failing saves"):
			m.failed, err = true, errors.New("the disk is full")
		default:
			for _, text := range changes {
				s.ledger.readLetter(text)
			}
			maps.Copy(m.letters, changes)
			maps.DeleteFunc(m.letters, func(_ string, letter []byte) bool { return letter == nil })
		}
	})
	return err
}

func (m *store) Close() error { return nil }

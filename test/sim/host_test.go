package sim_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"http_loader/internal/poll"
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
		if k.lost = k.lost || w.dropped; !w.dropped {
			k.ledger.arrive(w.events)
		}
		if !k.lost {
			k.good++
		}
	}
}

// close ends a pass. The source may repeat what it had no chance to save, and nothing else.
func (k *sink) close() {
	const saveTime = time.Second
	k.settle()
	for i := k.saved; i < k.settled; i++ {
		w := k.writes[i]
		if !w.dropped && (i >= k.good || k.store.failed || k.dead && k.diedAt.Sub(w.due) < saveTime) {
			k.ledger.excuse(w.events)
		}
	}
	if k.saved < len(k.writes) {
		k.savedAfter = min(k.savedAfter, k.writes[k.saved].after-k.Concurrency)
	}
	k.setbacks, k.unsaved = k.setbacks+1, k.unsaved+k.requests-k.savedAfter
	*k = sink{simulation: k.simulation, savedAfter: k.requests}
}

func (k *sink) Ready(ctx context.Context) error {
	k.mu.Lock()
	until := k.until["backpressure"]
	k.mu.Unlock()
	if wait := time.Until(until); wait > 0 {
		return sleep(ctx, wait)
	}
	return nil
}

func (k *sink) Write(ctx context.Context, data []byte, _ int) (err error) {
	if err := k.Ready(ctx); err != nil {
		return err
	}
	var events []int
	for line := range bytes.Lines(data) {
		var n int
		if _, err := fmt.Sscanf(string(line), `{"n":%d`, &n); err != nil {
			return fmt.Errorf("the record %q is no event: %w", line, err)
		}
		events = append(events, n)
	}
	k.step("before a write", func() {})
	k.step("write", func() {
		k.writes = append(k.writes, write{time.Now().Add(k.OutputDelay), k.requests, events, k.during("dropped output")})
	})
	return nil
}

func (k *sink) Delivered(context.Context) (writes uint64, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.settle()
	if k.reported = k.good; k.lost {
		err = poll.ErrLost
	}
	if k.sabotage == hastySink {
		return uint64(len(k.writes)), nil
	}
	return uint64(k.good), err
}

func (k *sink) Reset(context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.close()
	return nil
}

// A store keeps the state in memory. It forgets ids the moment it may, so that forgetting too early shows.
type store struct {
	storage.Store // what a source without credentials never calls
	sim           *simulation
	state         *storage.State
	seen          map[storage.ID]uint32
	letters       map[string][]byte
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
		if s.dead {
			return
		}
		// With no position at all, a restart would rightly take start_from anew.
		if m.failed = s.during("failing saves") && m.state != nil; m.failed {
			err = errors.New("the disk is full")
			return
		}
		m.state, s.sink.saved, s.sink.savedAfter = &change.State, s.sink.reported, s.requests
		for _, sighting := range change.Seen {
			m.seen[sighting.ID] = max(m.seen[sighting.ID], sighting.At)
		}
		if s.sabotage == forgetfulStore {
			change.ForgetBefore += uint32(day / time.Second)
		}
		maps.DeleteFunc(m.seen, func(_ storage.ID, at uint32) bool { return at < change.ForgetBefore })
	})
	return 0, err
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
			maps.Copy(m.letters, changes)
			maps.DeleteFunc(m.letters, func(_ string, letter []byte) bool { return letter == nil })
		}
	})
	return err
}

func (m *store) Close() error { return nil }

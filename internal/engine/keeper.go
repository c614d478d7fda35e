package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"http_loader/internal/source"
	"http_loader/storage"
)

const (
	// firstLook and lastLook bound the pause between two questions to the sink. It starts short for
	// each new mark, and also groups the marks of a busy source into one commit.
	firstLook = 40 * time.Millisecond
	lastLook  = 200 * time.Millisecond
	// idleSave is how long a position that no record depends on may stay unsaved.
	idleSave = 9 * time.Second
	// lastSave is how long the end of a pass waits for the store.
	lastSave = 2 * time.Second
	// maxMarks bounds the positions held. Past it, a new one replaces the newest.
	maxMarks = 512
)

// A mark is a position that holds once a number of writes are delivered.
type mark struct {
	writes   uint64
	position source.Position // nil for records that move nothing
	urgent   bool            // leaving it unsaved would repeat records

	seen         []storage.Sighting
	forgetBefore uint32
	redelivered  []string // dead letters
}

// absorb makes m stand for itself and the mark after it.
func (m *mark) absorb(next mark) {
	m.writes, m.urgent = next.writes, m.urgent || next.urgent
	if next.position != nil {
		m.position, m.forgetBefore = next.position, next.forgetBefore
	}
	m.redelivered = append(m.redelivered, next.redelivered...)
	if m.seen == nil {
		m.seen = next.seen
	} else {
		m.seen = append(m.seen, next.seen...)
	}
}

// A keeper saves the newest position whose records, and all before them, are delivered.
type keeper struct {
	source *Source
	sink   Sink
	done   chan error

	mu       sync.Mutex
	marks    []mark        // not yet delivered
	unsaved  *mark         // delivered
	draining bool          // someone waits for both to be gone
	failing  error         // the last save's
	changed  chan struct{} // closed after each round

	delivered uint64
	savedAt   time.Time
}

// startKeeper runs a keeper until ctx is done. When records are lost, it ends ctx itself.
func startKeeper(ctx context.Context, end context.CancelCauseFunc, source *Source, sink Sink) *keeper {
	k := &keeper{
		source: source, sink: sink,
		done: make(chan error, 1), changed: make(chan struct{}),
	}
	go func() {
		end(k.run(ctx))
		k.done <- k.last(ctx)
	}()
	return k
}

// wait returns once the keeper has ended and has saved what it can.
func (k *keeper) wait() error { return <-k.done }

func (k *keeper) add(m mark) {
	k.mu.Lock()
	if n := len(k.marks); n >= maxMarks || n > 0 && k.marks[n-1].writes == m.writes {
		k.marks[n-1].absorb(m)
	} else {
		k.marks = append(k.marks, m)
	}
	k.mu.Unlock()
	nudge(k.source.keeperWake)
}

// LookAtSink has the source ask at once what is delivered. It is for a sink that may be about to end.
func (s *Source) LookAtSink() { nudge(s.keeperAlarm) }

// nudge leaves a signal in a channel with room for one.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// ready waits while the position cannot be saved, so that a restart repeats no more than it must.
func (k *keeper) ready(ctx context.Context) error {
	return k.until(ctx, func() bool { return k.failing == nil })
}

// drain waits until every mark is delivered and saved.
func (k *keeper) drain(ctx context.Context) error {
	k.mu.Lock()
	k.draining = true
	k.mu.Unlock()
	nudge(k.source.keeperWake)
	return k.until(ctx, func() bool {
		k.draining = len(k.marks) > 0 || k.unsaved != nil
		return !k.draining
	})
}

// until waits for a condition, which is tested with the lock held.
func (k *keeper) until(ctx context.Context, condition func() bool) error {
	for {
		k.mu.Lock()
		met, changed := condition(), k.changed
		k.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (k *keeper) run(ctx context.Context) (err error) {
	defer contain(&err)
	saves := k.source.newTrouble(saving)
	alarmed := false
	for pause := firstLook; ; pause = min(2*pause, lastLook) {
		if err := k.look(ctx); err != nil {
			return err
		}
		rest := firstLook
		if err := k.save(ctx, false); err == nil {
			saves.over("the position can be saved")
		} else if k.source.once || errors.Is(err, storage.ErrLeaseLost) {
			return err
		} else {
			rest = saves.failed(err, 0)
		}
		if alarmed && rest == firstLook { // a write that was under way then must not wait either
			rest = 0
		}
		if alarmed, err = k.rest(ctx, rest); err != nil {
			return err
		}
		var due <-chan time.Time
		if alarmed {
			nudge(k.source.keeperWake)
		} else if len(k.source.keeperWake) == 0 {
			due = k.next(pause - firstLook)
		}
		select {
		case <-k.source.keeperWake:
			pause = firstLook / 2
		case <-k.source.keeperAlarm:
			pause, alarmed = firstLook/2, true
		case <-due:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// rest waits between two rounds, unless there is an alarm.
func (k *keeper) rest(ctx context.Context, d time.Duration) (alarmed bool, err error) {
	select {
	case <-time.After(d):
		return false, nil
	case <-k.source.keeperAlarm:
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// next returns a channel that tells when the next round is due. An idle source has none.
func (k *keeper) next(pause time.Duration) <-chan time.Time {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case len(k.marks) > 0 || k.failing != nil:
		return time.After(pause)
	case k.unsaved != nil:
		return time.After(idleSave - time.Since(k.savedAt))
	}
	return nil
}

// look asks the sink what is delivered, and sets aside the newest position for which that is all.
func (k *keeper) look(ctx context.Context) (err error) {
	k.mu.Lock()
	outstanding := len(k.marks) > 0 && k.marks[len(k.marks)-1].writes > k.delivered
	k.mu.Unlock()
	if outstanding {
		k.delivered, err = k.sink.Delivered(ctx)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for ; len(k.marks) > 0 && k.marks[0].writes <= k.delivered; k.marks = k.marks[1:] {
		if k.unsaved == nil {
			k.unsaved = &mark{}
		}
		k.unsaved.absorb(k.marks[0])
		k.marks[0] = mark{}
	}
	return fromSink(err)
}

// save commits the position that was set aside, if that is due or is demanded.
func (k *keeper) save(ctx context.Context, demanded bool) (err error) {
	k.mu.Lock()
	m := k.unsaved
	due := m != nil && (demanded || m.urgent || k.draining || k.failing != nil || time.Since(k.savedAt) >= idleSave)
	k.mu.Unlock()
	if due && m.position != nil {
		// A shutdown must not cut a commit short, nor wait long for a store that does not answer.
		patient, cancel := WithGrace(ctx, lastSave)
		err = k.source.state.save(patient, *m)
		cancel()
		k.savedAt = time.Now()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failing = err; due && err == nil {
		k.unsaved = nil
	}
	k.source.stats.update(func(status *Status) { status.Undelivered = len(k.marks) })
	close(k.changed)
	k.changed = make(chan struct{})
	return err
}

// last saves what has been delivered when a pass ends.
func (k *keeper) last(ctx context.Context) (err error) {
	defer contain(&err)
	_ = k.look(ctx) // the count is good even when records were lost
	if err = k.save(ctx, true); err != nil && !k.source.once && !errors.Is(err, storage.ErrLeaseLost) {
		k.source.log.Error(err.Error() + "; records since the last saved one will be fetched again")
	}
	return err
}

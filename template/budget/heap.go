package budget

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Go has one heap, and does not say whose its growth is. So evaluations that see it grow by a share of their
// limit take turns. While the others stand still, further growth is that of the one whose turn it is.
const (
	freeShare = 8 // one in so many
	// turnPatience ends the wait for a turn. Its holder may be stuck, or may be the waiter's own caller.
	turnPatience = 10 * time.Second
	// A holder gives way to those that wait if the heap has grown by less than leastGrowth in a reviewInterval.
	reviewInterval = 200 * time.Millisecond
	leastGrowth    = 1 << 20
)

var (
	turn    = make(chan struct{}, 1)
	waiting atomic.Int32
)

type heap struct {
	used int // now, with garbage
	live int // at the last collection
}

func readHeap() heap {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return heap{used: int(samples[0].Value.Uint64()), live: int(samples[1].Value.Uint64())}
}

func collect() (live int) {
	runtime.GC()
	return readHeap().live
}

// growth is how far the heap has grown during an evaluation.
type growth struct {
	watched bool
	base    int // the heap without it
	// collectAt is the size below which no collection is forced, so that they are few.
	collectAt int
	// suspected says that it has had its free share, and that base has been taken anew since.
	suspected bool
	hasTurn   bool
	kept      int // while it is suspended

	reviewed     time.Time
	reviewedLive int
}

func (m *Meter) checkHeap(coming int) error {
	g, now := &m.growth, readHeap()
	if !g.watched {
		g.watched, g.base, g.collectAt = true, now.live, now.live+now.live/2
	}
	g.base = min(g.base, now.live)
	if g.hasTurn && waiting.Load() > 0 && time.Since(g.reviewed) > reviewInterval {
		m.review(coming)
	}
	size := now.used + coming
	if size < g.collectAt || size-g.base < BaseMemory/freeShare || size-g.base < m.room() {
		return nil
	}
	live := collect()
	if live+coming-g.base > m.room() && !g.hasTurn {
		m.offClock(m.takeTurn)
		live = collect()
		g.reviewed, g.reviewedLive = time.Now(), live
		if !g.suspected && live+coming-g.base > m.room() {
			g.suspected, g.base = true, live
		}
	}
	if !g.suspected {
		g.leaveTurn()
	}
	if live+coming-g.base > m.room() {
		return memoryError(m.Memory())
	}
	g.collectAt = live + coming + max(m.room()/4, g.base/2)
	return nil
}

// review clears an evaluation that has only seen the growth of others.
func (m *Meter) review(coming int) {
	g, live := &m.growth, collect()
	if live+coming-g.reviewedLive < leastGrowth && live-g.base < m.Memory()/2 {
		g.suspected, g.base = false, live
		g.leaveTurn()
	}
	g.reviewed, g.reviewedLive = time.Now(), live
}

// room is how much the heap may grow before more must be done.
func (m *Meter) room() int {
	if m.growth.suspected {
		return m.Memory()
	}
	return m.Memory() / freeShare
}

func (m *Meter) takeTurn() {
	waiting.Add(1)
	defer waiting.Add(-1)
	patience := time.NewTimer(turnPatience)
	defer patience.Stop()
	select {
	case turn <- struct{}{}:
		m.growth.hasTurn = true
	case <-patience.C:
	case <-m.ctx.Done():
	}
}

func (g *growth) leaveTurn() {
	if g.hasTurn {
		g.hasTurn = false
		<-turn
	}
}

// suspend and resume leave out what the heap does between them.
func (g *growth) suspend() {
	if g.suspected {
		g.kept = collect() - g.base
	}
	g.leaveTurn()
}

func (g *growth) resume() {
	if g.suspected {
		g.base = collect() - g.kept
	}
}

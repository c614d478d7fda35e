package budget

import "time"

// bounds is what another goroutine may know of a Meter.
type bounds struct {
	deadline          time.Time
	ceiling           int // of the heap
	tooLong, tooLarge error
}

// Supervise lets another goroutine call Overrun, for an interpreter that may go on without reporting steps.
func (m *Meter) Supervise() {
	m.supervised = true
	m.startClock()
	m.publish()
}

func (m *Meter) publish() {
	if !m.supervised {
		return
	}
	// This growth cannot be told from that of others, or from garbage, so it has more room.
	heap := readHeap()
	m.bounds.Store(&bounds{
		deadline: m.started.Add(m.runTime()), tooLong: m.timeError(m.runTime()),
		ceiling: heap.used + heap.live + 2*m.Memory(), tooLarge: memoryError(m.Memory()),
	})
}

// Overrun returns the bound that a supervised evaluation has passed since it last reported, or nil.
func (m *Meter) Overrun() error {
	var err error
	switch b := m.bounds.Load(); {
	case b == nil:
	case time.Now().After(b.deadline):
		err = b.tooLong
	case readHeap().used > b.ceiling:
		err = b.tooLarge
	}
	m.overran.Store(err != nil)
	return err
}

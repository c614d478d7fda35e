// Package budget bounds the time and memory of one evaluation: a query, a render or a call of a hook.
//
// The interpreter reports its steps to a Meter, and what it is about to allocate. One allocation that is too
// large is refused by its size. Gradual growth is read from the heap, but only once the evaluation has lasted.
package budget

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// BaseMemory is what an evaluation may hold, whatever its input.
	BaseMemory = 192 << 20
	// memoryPerInput is how many bytes more it may hold for each byte of its input.
	memoryPerInput = 8
	// MaxIntegerBits bounds a product of integers, as multiplying cannot be interrupted.
	MaxIntegerBits = 1 << 16

	// The clock is read after freeSteps, and then every stride steps.
	freeSteps = 256
	stride    = 32
	// The heap is read every heapInterval, and after reservations of unreadBytes.
	heapInterval = time.Millisecond
	unreadBytes  = 1 << 20
)

// An Error says which bound an evaluation has passed.
type Error struct{ text string }

func (e *Error) Error() string { return e.text }

// Exceeded reports whether err comes of a bound. Such an error says nothing about the data, so it must
// never be taken for a value that is absent.
func Exceeded(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// A TimeLimit is how long an evaluation may run.
type TimeLimit struct {
	Base   time.Duration
	PerMiB time.Duration // of its input
	Name   string        // what errors call it
}

// An Input is what an evaluation works on. It is asked for its size in memory only when that matters.
type Input interface{ Size() int }

// A Meter measures one evaluation, on that evaluation's goroutine. Its first error sticks.
type Meter struct {
	ctx   context.Context
	limit *TimeLimit
	input Input // nil once it is counted in size
	size  int
	err   error

	countdown int // of steps, until the clock is read
	unread    int // bytes reserved since the heap was read
	// started is zero until the clock is first read. Waiting moves it on.
	started, heapRead time.Time
	growth            growth

	supervised bool
	bounds     atomic.Pointer[bounds] // for Overrun; nil while none apply
	overran    atomic.Bool
}

// Start readies a Meter for an evaluation. End must follow.
func (m *Meter) Start(ctx context.Context, limit *TimeLimit, input Input) {
	*m = Meter{ctx: ctx, limit: limit, input: input, countdown: freeSteps, err: ctx.Err()}
}

// End is called when nothing refers to the evaluation's memory any longer. What a stopped one took is
// handed back, before the next takes the heap's size for its base.
func (m *Meter) End() {
	if m.growth.suspected && m.err != nil || m.overran.Load() {
		debug.FreeOSMemory()
	}
	m.growth.leaveTurn()
	m.ctx, m.input = nil, nil
}

// Err returns why the evaluation must end, or nil.
func (m *Meter) Err() error { return m.err }

// Stop ends the evaluation for passing a bound.
func (m *Meter) Stop(format string, arguments ...any) error {
	return m.fail(&Error{fmt.Sprintf(format, arguments...)})
}

func (m *Meter) fail(err error) error {
	if m.err == nil {
		m.err = err
	}
	return m.err
}

// Step counts a small piece of work.
func (m *Meter) Step() error {
	m.countdown--
	if m.countdown > 0 {
		return m.err
	}
	return m.Check()
}

// Check is Step for work that may have been large.
func (m *Meter) Check() error { return m.check(0) }

// Reserve is called before an allocation of about size bytes.
func (m *Meter) Reserve(size int) error {
	if err := m.Fit(size); err != nil {
		return err
	}
	m.unread += size
	if m.unread < unreadBytes {
		return nil
	}
	return m.check(size)
}

// Fit refuses a value that would be too large if it were all there is.
func (m *Meter) Fit(size int) error {
	if size > BaseMemory && size > m.Memory() {
		return m.fail(memoryError(m.Memory()))
	}
	return m.err
}

// Expect refuses work that cannot be interrupted, and that takes at least so many nanoseconds.
func (m *Meter) Expect(nanoseconds int) error {
	if least := time.Duration(nanoseconds); least > m.limit.Base && least > m.runTime() {
		return m.Stop("it would run for more than %s, which is %s", m.runTime(), m.limit.Name)
	}
	return m.err
}

// FitInteger refuses an integer of so many bits, if that is too many.
func (m *Meter) FitInteger(bits int) error {
	if bits > MaxIntegerBits {
		return m.Stop("an integer has more than %d bits", MaxIntegerBits)
	}
	return m.err
}

// AddInput counts more input, which has arrived during the evaluation.
func (m *Meter) AddInput(size int) { m.size += size }

// Memory returns how much the evaluation may hold.
func (m *Meter) Memory() int { return BaseMemory + memoryPerInput*m.inputSize() }

func (m *Meter) runTime() time.Duration {
	return m.limit.Base + m.limit.PerMiB*time.Duration(m.inputSize()>>20)
}

func (m *Meter) inputSize() int {
	if m.input != nil {
		m.size += m.input.Size()
		m.input = nil
	}
	return m.size
}

func memoryError(memory int) error {
	return &Error{fmt.Sprintf("it was stopped because it needs more than %d MiB of memory, which is its limit", memory>>20)}
}

func (m *Meter) timeError(limit time.Duration) error {
	return &Error{fmt.Sprintf("it was stopped after %s, which is %s", limit, m.limit.Name)}
}

// check reads the clock, and the heap if that is due. coming is about to be allocated.
func (m *Meter) check(coming int) error {
	m.countdown = stride
	m.startClock()
	if m.err != nil || m.unread < unreadBytes && time.Since(m.heapRead) < heapInterval {
		return m.err
	}
	if err := m.ctx.Err(); err != nil {
		return m.fail(err)
	}
	if ran := time.Since(m.started); ran > m.limit.Base && ran > m.runTime() {
		return m.fail(m.timeError(m.runTime()))
	}
	err := m.checkHeap(coming)
	m.unread, m.heapRead = 0, time.Now()
	m.publish()
	return m.fail(err)
}

func (m *Meter) startClock() {
	if m.started.IsZero() {
		m.started = time.Now()
		m.heapRead = m.started
	}
}

// Wait runs a function that waits for something outside. Neither that time counts, nor what others
// allocate during it.
func (m *Meter) Wait(wait func()) {
	m.growth.suspend()
	m.offClock(wait)
	m.growth.resume()
}

func (m *Meter) offClock(wait func()) {
	m.startClock()
	m.bounds.Store(nil)
	before := time.Now()
	wait()
	m.started = m.started.Add(time.Since(before))
	m.publish()
}

// Times multiplies counts and sizes. It takes a negative one for 0, and never overflows, nor do a few sums of its results.
func Times(a, b int) int {
	const most = math.MaxInt >> 8
	if a <= 0 || b <= 0 {
		return 0
	}
	if a > most/b {
		return most
	}
	return a * b
}

package main

import (
	"errors"
	"fmt"
)

const (
	// settleLooks is how many calls it takes to be sure that no pause is still on its way to us.
	settleLooks = 3

	inputBytes = "fluentbit_input_bytes_total"
	ringWrites = "fluentbit_input_ring_buffer_writes_total"
)

// A pendingWrite has been appended, and may still be in the ring buffer.
type pendingWrite struct {
	size   int
	before sight
	quiet  int // looks in a row that found the input running
}

// outcome tells from a later sight whether Fluent Bit has dealt with the write.
func (w *pendingWrite) outcome(after sight) (taken bool, err error) {
	if w.quiet++; after.paused {
		w.quiet = 0
	}
	settled := w.quiet >= settleLooks
	counted := after.metrics.exceeds(w.before.metrics, inputBytes)
	queued := after.metrics.exceeds(w.before.metrics, ringWrites)
	_, queueIsCounted := after.metrics.sum(ringWrites)
	switch {
	case after.appendFailed:
		return false, errors.New("a processor of this input failed on them")
	case after.storageError != 0 && (counted || !after.paused):
		return false, fmt.Errorf("filesystem storage may not have taken them: %w", after.storageError)
	case counted:
		return true, nil
	case queued && settled:
		return false, errors.New("the engine found no room for them")
	}
	// A processor that drops every record leaves nothing to queue or to count.
	return !queued && (queueIsCounted || settled), nil
}

// mayBeHeld reports whether a write that was taken can be in a chunk. It is not if we saw it go in and
// no chunk grow, as when a filter drops all of it. The sight must have been taken withBefore.
func (w *pendingWrite) mayBeHeld(after sight) bool {
	return after.held > after.heldBefore || after.metricsBefore.exceeds(w.before.metrics, inputBytes)
}

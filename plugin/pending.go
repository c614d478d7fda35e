package main

import (
	"errors"
	"fmt"

	"http_loader/internal/engine/delivery"
)

const (
	// settleLooks is how many calls it takes to be sure that no pause is still on its way to us.
	settleLooks = 3

	inputBytes = "fluentbit_input_bytes_total"
	ringWrites = "fluentbit_input_ring_buffer_writes_total"
)

// A pendingWrite has been appended, and may still be in the ring buffer.
type pendingWrite struct {
	load
	before metrics // the input's
	// escorted says that it had to be taken at once. processed says that a processor may drop all of it.
	escorted, processed bool
	quiet               int // looks in a row that found the input running
}

// outcome tells from a later snapshot whether Fluent Bit has dealt with the write.
func (w *pendingWrite) outcome(after snapshot) (taken bool, err error) {
	w.quiet++
	if after.paused {
		w.quiet = 0
	}
	settled := w.quiet >= settleLooks
	counted := after.metrics.rise(w.before, inputBytes) > 0
	queued := after.metrics.rise(w.before, ringWrites) > 0
	switch {
	case !after.metrics.has(inputBytes):
		return false, unproved("the input's counter")
	case after.appendFailed:
		return false, delivery.Refusal{Err: errors.New("a processor of this input failed on them")}
	case after.storageError != 0 && (counted || !after.paused):
		return false, fmt.Errorf("filesystem storage may not have taken them: %w", after.storageError)
	case counted && w.escorted && !after.wrote:
		return false, errors.New("the engine took them at a moment when they could not be followed")
	case counted && after.held > after.heldBefore && after.listed && len(after.chunks) == 0:
		return false, unproved("the list of chunks")
	case counted:
		return true, nil
	case settled && (queued || !w.processed):
		return false, errors.New("the engine found no room for them")
	}
	// A processor that drops every record leaves nothing to queue or to count.
	return w.processed && !queued && (after.metrics.has(ringWrites) || settled), nil
}

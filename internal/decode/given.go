package decode

import "context"

// An Event is one that passes through a script.
type Event struct {
	JSON []byte
	// Time and ID, unless nil, stand in place of what time_path and id_path give.
	Time, ID any
	// Source, unless empty, stands in place of the source's name in an envelope.
	Source string
}

// Given returns the records for the events that a script found in a body. The caller closes them.
func (r *Reader) Given(ctx context.Context, from Origin, events []Event) (*Batch, error) {
	return r.batchOf(ctx, from, func(w *writer) {
		for _, w.given = range events {
			w.batch.tally.Met++
			w.text(w.given.JSON, flat)
		}
	})
}

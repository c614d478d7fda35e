// Package delivery takes records to a Sink, and finds those that an output refuses.
package delivery

import (
	"context"
	"errors"
)

// ErrLost is wrapped by a Sink's error when records that it was given will not be delivered. The source
// then goes back to its saved position.
var ErrLost = errors.New("records were lost after leaving this input")

// A Sink takes the records of one source. Delivered is called beside the other methods, which are
// called one at a time. An error that is not ErrLost ends the source.
type Sink interface {
	// Ready waits until the sink will take another page.
	Ready(ctx context.Context) error
	// Write passes on count whole records, and waits while the sink is full. It does not keep data.
	Write(ctx context.Context, data []byte, count int) error
	// Delivered returns how many of the writes since Reset are delivered, counted from the first.
	// When records are lost, the count is still good. It is called a last time with ctx done.
	Delivered(ctx context.Context) (writes uint64, err error)
	// Reset forgets all writes, once they can no longer be mistaken for later ones.
	Reset(ctx context.Context) error
}

// A Refusal is the cause of a loss that may lie in the records themselves, or in their number. It is also
// what an outage of an output looks like.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// A Pipeline is an optional interface of a Sink that has filters and outputs behind it.
type Pipeline interface {
	// Limits is called each time the source starts from its saved position. An error says why nothing may be written.
	Limits(ctx context.Context) (Limits, error)
	// Handle says how the writes from now on are to be treated. None is outstanding, unless only Hurry changes.
	Handle(Handling)
	// Abandoned returns how many chunks outputs still have of writes that count as lost.
	Abandoned() int
}

// Limits are the most that one write may hold, unless it is one record. Zero is no limit.
type Limits struct{ Records, Bytes int }

// Handling is how a Pipeline treats writes.
type Handling struct {
	// ChunkBytes is the most that an output may be given at once.
	ChunkBytes int
	// Trial says that each write is awaited before the next. It is then sent on at once, it is lost as soon as
	// an output puts it off, and Reset does not wait for it.
	Trial bool
	// Hurry says that someone waits for what has been written to leave, so it is sent on at once.
	Hurry bool
}

// noPipeline stands in for the Pipeline of a sink that is none.
type noPipeline struct{}

func (noPipeline) Limits(context.Context) (Limits, error) { return Limits{}, nil }
func (noPipeline) Handle(Handling)                        {}
func (noPipeline) Abandoned() int                         { return 0 }

func pipelineOf(sink Sink) Pipeline {
	if pipeline, isPipeline := sink.(Pipeline); isPipeline {
		return pipeline
	}
	return noPipeline{}
}

// A SinkError is a fault of the sink, as opposed to one of the source.
type SinkError struct{ error }

func (e SinkError) Unwrap() error { return e.error }

func fromSink(err error) error {
	if err == nil {
		return nil
	}
	return SinkError{err}
}

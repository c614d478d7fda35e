package poll

import (
	"context"
	"errors"
	"time"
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

// WithGrace returns a context that is done a while after ctx is, for work that a shutdown should let finish.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = sleep(patient, grace) // either way it is over
		cancel()
	})
	return patient, func() {
		stop()
		cancel()
	}
}

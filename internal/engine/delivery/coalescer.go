package delivery

import (
	"context"
	"time"

	"http_loader/internal/engine/status"
)

// A write costs about as much as a small page does. So while pages follow each other faster than
// CoalesceTime, those up to coalesceSize share one.
const (
	CoalesceTime = 10 * time.Millisecond
	coalesceSize = 512 << 10
)

// A Coalescer joins small pages into one write, and counts the writes.
type Coalescer struct {
	Sink     Sink
	Tracker  *status.Tracker
	Disabled bool // every page is a write of its own

	writes    uint64
	writtenAt time.Time
	waiting   []byte
	count     int
}

// Writes returns the number of the write that holds, or will hold, the latest records.
func (c *Coalescer) Writes() uint64 { return c.writes }

// Write passes records on, now or with the next flush.
func (c *Coalescer) Write(ctx context.Context, data []byte, count int) error {
	alone := c.Disabled || len(data) >= coalesceSize || c.count == 0 && time.Since(c.writtenAt) >= CoalesceTime
	if alone || len(c.waiting)+len(data) > coalesceSize {
		if err := c.Flush(ctx); err != nil {
			return err
		}
	}
	if c.count == 0 {
		c.writes++
	}
	if alone {
		return c.send(ctx, data, count)
	}
	c.waiting, c.count = append(c.waiting, data...), c.count+count
	return nil
}

// Due returns when the records that are waiting must go, or the zero time for none.
func (c *Coalescer) Due() time.Time {
	if c.count == 0 {
		return time.Time{}
	}
	return c.writtenAt.Add(CoalesceTime)
}

// Flush writes the records that are waiting.
func (c *Coalescer) Flush(ctx context.Context) error {
	if c.count == 0 {
		return nil
	}
	data, count := c.waiting, c.count
	c.waiting, c.count = c.waiting[:0], 0
	return c.send(ctx, data, count)
}

// Release flushes, and lets go of the buffer, as no page is on its way.
func (c *Coalescer) Release(ctx context.Context) error {
	err := c.Flush(ctx)
	c.waiting = nil
	return err
}

func (c *Coalescer) send(ctx context.Context, data []byte, count int) error {
	if err := c.Sink.Write(ctx, data, count); err != nil {
		return fromSink(err)
	}
	c.writtenAt = time.Now()
	c.Tracker.Emitted(count)
	return nil
}

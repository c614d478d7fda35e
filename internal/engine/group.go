package engine

import (
	"context"
	"time"
)

const (
	// A write costs about as much as a small page does. So while pages follow each other faster than
	// groupTime, those up to groupSize share one.
	groupTime = 10 * time.Millisecond
	groupSize = 512 << 10
)

// A grouper passes records on to a sink, and counts the writes.
type grouper struct {
	sink  Sink
	stats *stats
	on    bool

	writes    uint64 // made, or begun by what is waiting
	writtenAt time.Time
	waiting   []byte
	count     int
}

// write passes records on, now or with the next flush.
func (g *grouper) write(ctx context.Context, data []byte, count int) error {
	alone := !g.on || len(data) >= groupSize || g.count == 0 && time.Since(g.writtenAt) >= groupTime
	if alone || len(g.waiting)+len(data) > groupSize {
		if err := g.flush(ctx); err != nil {
			return err
		}
	}
	if g.count == 0 {
		g.writes++
	}
	if alone {
		return g.pass(ctx, data, count)
	}
	g.waiting, g.count = append(g.waiting, data...), g.count+count
	return nil
}

// due returns when the records that are waiting must go, or the zero time for none.
func (g *grouper) due() time.Time {
	if g.count == 0 {
		return time.Time{}
	}
	return g.writtenAt.Add(groupTime)
}

func (g *grouper) flush(ctx context.Context) error {
	if g.count == 0 {
		return nil
	}
	data, count := g.waiting, g.count
	g.waiting, g.count = g.waiting[:0], 0
	return g.pass(ctx, data, count)
}

// rest flushes, and lets go of the buffer, as no page is on its way.
func (g *grouper) rest(ctx context.Context) error {
	err := g.flush(ctx)
	g.waiting = nil
	return err
}

func (g *grouper) pass(ctx context.Context, data []byte, count int) error {
	if err := g.sink.Write(ctx, data, count); err != nil {
		return fromSink(err)
	}
	g.writtenAt = time.Now()
	g.stats.emitted(count)
	return nil
}

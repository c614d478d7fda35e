package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/internal/decode"
)

// An outbox stands between the loop and the sink, and is the Sink that the loop sees. As a rule it only cuts
// writes to the size of a chunk and keeps no copy, so a loss means going back. After one, and while events
// are in the dead-letter queue, a sorter takes the writes instead.
type outbox struct {
	sink     Sink
	pipeline Pipeline
	encoding decode.Encoding
	letters  *deadletter.Queue
	log      *slog.Logger
	trouble  *trouble
	hurry    <-chan struct{}

	limits Limits // the pipeline's
	// shrunk, unless 0, is a lower limit in bytes that refusals have taught us.
	shrunk   int
	shrunkAt time.Time
	// loss is what ended a pass, until a sorter has found things calm again.
	loss error
	sent uint64 // writes to the sink since its Reset

	mu        sync.Mutex
	sorter    *sorter
	delivered uint64   // of the loop's writes
	ends      []uint64 // for each of its later ones, how many of ours it takes
	// control is a record that was delivered, and sample the next, once sampleEnd of our writes are.
	control, sample []byte
	sampleEnd       uint64
}

func (s *Source) newOutbox(sink Sink) *outbox {
	pipeline, isPipeline := sink.(Pipeline)
	if !isPipeline {
		pipeline = noPipeline{}
	}
	trouble := s.newTrouble(delivering)
	trouble.fault = OutputFault
	return &outbox{
		sink: sink, pipeline: pipeline, encoding: s.encoding, letters: &s.state.letters,
		log: s.log, trouble: trouble, hurry: s.outboxWake,
	}
}

// errUnfit is wrapped when the sink says that nothing may be written to it.
var errUnfit = errors.New("this input does not poll")

// open readies the outbox for a pass, which must call close once ctx is done. A sorter that cannot go on ends ctx.
func (o *outbox) open(ctx context.Context, end context.CancelCauseFunc) (err error) {
	if o.limits, err = o.pipeline.Limits(ctx); err != nil {
		return fmt.Errorf("%w: %w", errUnfit, err)
	}
	o.delivered, o.ends, o.sample = 0, nil, nil
	due, next := o.dueEvents()
	careful := o.loss != nil || len(due) > 0 || !next.IsZero()
	o.pipeline.Handle(Handling{ChunkBytes: o.chunkBytes(), Trial: careful})
	if careful {
		o.sorter = startSorter(ctx, end, o)
	}
	return nil
}

func (o *outbox) close() {
	if o.sorter != nil {
		<-o.sorter.ended
		o.sorter = nil
	}
}

// dueEvents is Queue.Due. Letters that another program has written in its own encoding are never due.
func (o *outbox) dueEvents() (due []deadletter.Letter, next time.Time) {
	all, next := o.letters.Due(deadletter.Event)
	for _, letter := range all {
		if event, _ := decode.First(o.encoding, letter.Data); len(event) > 0 {
			due = append(due, letter)
		}
	}
	return due, next
}

// chunkBytes returns the most that a write of several records may hold.
func (o *outbox) chunkBytes() int {
	limit := math.MaxInt
	for _, lower := range []int{o.limits.Bytes, o.shrunk} {
		if lower > 0 {
			limit = min(limit, lower)
		}
	}
	return limit
}

func (o *outbox) fits(size, count int) bool {
	return count <= 1 || size <= o.chunkBytes() && (o.limits.Records == 0 || count <= o.limits.Records)
}

var errBadRecord = errors.New("internal error, please report it: a write does not divide into records")

// split returns the records of a write.
func (o *outbox) split(data []byte) (records [][]byte, err error) {
	for len(data) > 0 {
		var first []byte
		if first, data = decode.First(o.encoding, data); len(first) == 0 {
			return nil, errBadRecord
		}
		records = append(records, first)
	}
	return records, nil
}

// Ready implements Sink.
func (o *outbox) Ready(ctx context.Context) error {
	if o.sorter != nil {
		return o.sorter.ready(ctx)
	}
	return o.sink.Ready(ctx)
}

// Write implements Sink.
func (o *outbox) Write(ctx context.Context, data []byte, count int) error {
	if err := o.dismissSorter(ctx); err != nil {
		return err
	}
	if o.sorter != nil {
		return o.sorter.add(ctx, data)
	}
	if err := o.writeChunks(ctx, data, count); err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ends = append(o.ends, o.sent)
	if o.sample == nil {
		first, _ := decode.First(o.encoding, data)
		o.sample, o.sampleEnd = bytes.Clone(first), o.sent
	}
	return nil
}

func (o *outbox) writeChunks(ctx context.Context, data []byte, count int) error {
	if o.fits(len(data), count) {
		return o.send(ctx, data, count)
	}
	records, err := o.split(data)
	if err != nil {
		return err
	}
	size, count := 0, 0
	for _, r := range records {
		if !o.fits(size+len(r), count+1) {
			if err := o.send(ctx, data[:size], count); err != nil {
				return err
			}
			data, size, count = data[size:], 0, 0
		}
		size, count = size+len(r), count+1
	}
	return o.send(ctx, data, count)
}

func (o *outbox) send(ctx context.Context, data []byte, count int) error {
	o.sent++
	return o.sink.Write(ctx, data, count)
}

// dismissSorter goes back to passing writes straight on, if nothing has been refused for a while.
func (o *outbox) dismissSorter(ctx context.Context) error {
	if o.sorter == nil {
		return nil
	}
	writes, dismissed, err := o.sorter.dismiss(ctx)
	if !dismissed {
		return err
	}
	o.pipeline.Handle(Handling{ChunkBytes: o.chunkBytes()})
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sorter, o.loss, o.delivered = nil, nil, writes
	return nil
}

// Delivered implements Sink.
func (o *outbox) Delivered(ctx context.Context) (writes uint64, err error) {
	o.mu.Lock()
	sorter := o.sorter
	o.mu.Unlock()
	if sorter != nil {
		return sorter.settled(ctx), nil
	}
	left, err := o.sink.Delivered(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.ends) > 0 && o.ends[0] <= left {
		o.delivered, o.ends = o.delivered+1, o.ends[1:]
	}
	if o.sample != nil && o.sampleEnd <= left {
		o.control, o.sample = o.sample, nil
	}
	return o.delivered, err
}

// Reset implements Sink.
func (o *outbox) Reset(ctx context.Context) error {
	o.sent = 0
	return o.sink.Reset(ctx)
}

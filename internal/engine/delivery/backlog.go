package delivery

import (
	"context"
	"slices"
	"time"

	"http_loader/internal/engine/async"
)

// mostKept is how many bytes of records a sorter keeps before writes wait.
const mostKept = 8 << 20

// A keptRecord is a record, and which write it came with, counted from 0.
type keptRecord struct {
	data  []byte
	write uint64
}

// A batch is records that are offered together.
type batch struct {
	records []keptRecord
	parent  *division // nil unless it is a part of a refused batch
}

// A division is a refused batch whose parts are being offered.
type division struct {
	size  int
	parts int // that are left
	// explained says that one of the parts was refused too, so the size of the whole was not the cause.
	explained bool
}

func sizeOf(records []keptRecord) (size int) {
	for _, r := range records {
		size += len(r.data)
	}
	return size
}

// An intake is how many bytes may wait to be offered before writes wait.
type intake int

const (
	// oneWrite is for after a failure: all that is fetched now would only wait.
	oneWrite intake = 1
	// oneChunk keeps an output busy that takes long over each offer.
	oneChunk intake = coalesceSize
	// readAhead is for when nothing has passed for a while, in case later records do.
	readAhead intake = mostKept
)

// A backlog is the records that a sorter keeps, and all that its goroutine shares with the loop.
type backlog struct {
	lock async.Monitor

	// waiting is the records that have not been offered, but for probes. parts are those of refused batches.
	waiting      batch
	parts        []*batch
	waitingBytes int
	bytes        int    // of all that is kept
	done         uint64 // writes that are settled, with all before them
	unsettled    []int  // the records that are left of each later one

	intake     intake
	hasLetters bool
	failedAt   time.Time
}

// ready waits until there is room for a write.
func (b *backlog) ready(ctx context.Context) error {
	return b.lock.Await(ctx, nil, func() bool { return b.bytes < mostKept && b.waitingBytes < int(b.intake) })
}

// awaitWork waits for a write, or until a time that is not zero.
func (b *backlog) awaitWork(ctx context.Context, until time.Time) error {
	var due <-chan time.Time
	if !until.IsZero() {
		due = time.After(time.Until(until))
	}
	return b.lock.Await(ctx, due, func() bool { return b.bytes > 0 })
}

func (b *backlog) awaitEmptyOrFailure(ctx context.Context) error {
	return b.lock.Await(ctx, nil, func() bool { return b.bytes == 0 || time.Since(b.failedAt) < calmTime })
}

func (b *backlog) calm() bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	return !b.hasLetters && b.intake == oneChunk && time.Since(b.failedAt) >= calmTime
}

func (b *backlog) noteFailure()           { b.lock.Change(func() { b.failedAt = time.Now() }) }
func (b *backlog) setHasLetters(has bool) { b.lock.Change(func() { b.hasLetters = has }) }

// setIntake returns the number of writes before it took effect.
func (b *backlog) setIntake(i intake) (writes uint64) {
	b.lock.Change(func() { b.intake, writes = i, b.writes() })
	return writes
}

func (b *backlog) writes() uint64 { return b.done + uint64(len(b.unsettled)) }

func (b *backlog) pushed() uint64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.writes()
}

func (b *backlog) settledWrites() uint64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.done
}

// push adds a write.
func (b *backlog) push(records [][]byte) {
	b.lock.Change(func() {
		for _, data := range records {
			b.waiting.records = append(b.waiting.records, keptRecord{data, b.writes()})
			b.bytes, b.waitingBytes = b.bytes+len(data), b.waitingBytes+len(data)
		}
		b.unsettled = append(b.unsettled, len(records))
	})
}

// takePart returns the next part of a refused batch, or nil.
func (b *backlog) takePart() (p *batch) {
	b.lock.Change(func() {
		if len(b.parts) > 0 {
			p, b.parts = b.parts[0], b.parts[1:]
		}
	})
	return p
}

// takeWaiting returns a batch of as many waiting records as fit into a chunk, or nil.
func (b *backlog) takeWaiting(fits func(size, count int) bool) (p *batch) {
	b.lock.Change(func() {
		records, count, size := b.waiting.records, 0, 0
		for count < len(records) && fits(size+len(records[count].data), count+1) {
			count, size = count+1, size+len(records[count].data)
		}
		if count > 0 {
			p = &batch{records: slices.Clone(records[:count])}
			b.waiting.records, b.waitingBytes = slices.Delete(records, 0, count), b.waitingBytes-size
		}
	})
	return p
}

// settle takes records out of a batch, as they are delivered or set aside.
func (b *backlog) settle(p *batch, index, count int) {
	b.lock.Change(func() {
		for _, r := range p.records[index : index+count] {
			b.unsettled[r.write-b.done]--
			b.bytes -= len(r.data)
			if p == &b.waiting {
				b.waitingBytes -= len(r.data)
			}
		}
		p.records = slices.Delete(p.records, index, index+count)
		for len(b.unsettled) > 0 && b.unsettled[0] == 0 {
			b.done, b.unsettled = b.done+1, b.unsettled[1:]
		}
	})
}

// blame notes that a batch was refused.
func (p *batch) blame() {
	if p.parent != nil {
		p.parent.explained = true
	}
}

// divide moves the records of a refused batch into at most n parts, which come before those that wait.
func (b *backlog) divide(p *batch, n int) {
	p.blame()
	whole := &division{size: sizeOf(p.records), explained: len(p.records) == 1}
	var parts []*batch
	for records := range slices.Chunk(p.records, max(1, (len(p.records)+n-1)/n)) {
		parts = append(parts, &batch{records: records, parent: whole})
	}
	b.lock.Change(func() { whole.parts, p.records, b.parts = len(parts), nil, append(parts, b.parts...) })
}

// finish is called when a batch has no records left. If it was the last part of one that was refused, and none
// of those was, it returns the size of that one.
func (p *batch) finish() (oversize int) {
	if p.parent == nil {
		return 0
	}
	p.parent.parts--
	if p.parent.parts > 0 || p.parent.explained {
		return 0
	}
	return p.parent.size
}

// A candidate is a record that may serve as a probe.
type candidate struct {
	batch  *batch
	index  int
	record keptRecord
}

// candidates returns a record that differs from round to round, and the newest. A batch that has failed with
// only one is the last resort.
func (b *backlog) candidates(failed *batch, round int) []candidate {
	const stride = 7919 // a prime, so that neighbours, which tend to be alike, are not taken in turn
	b.lock.Lock()
	defer b.lock.Unlock()
	batches := slices.Concat([]*batch{failed}, b.parts, []*batch{&b.waiting})
	batches = slices.DeleteFunc(batches, func(p *batch) bool { return len(p.records) == 0 })
	if len(batches) > 1 && len(failed.records) == 1 {
		batches = batches[1:]
	}
	if len(batches) == 0 {
		return nil
	}
	some, last := batches[round*stride%len(batches)], batches[len(batches)-1]
	anywhere, newest := round*stride%len(some.records), len(last.records)-1
	if some == last && anywhere == newest {
		return []candidate{{last, newest, last.records[newest]}}
	}
	return []candidate{{some, anywhere, some.records[anywhere]}, {last, newest, last.records[newest]}}
}

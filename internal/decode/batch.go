package decode

import (
	"fmt"
	"slices"
	"time"

	"http_loader/storage"
)

// partSize is the size at which a part is full. Fluent Bit fills its chunks of 2 MB with whole parts.
const partSize = 512 << 10

// A Batch is the encoded records of one response, in parts. The methods of a nil Batch treat it as
// empty.
type Batch struct {
	limit int64 // of the file
	parts []part
	open  part // the one being filled
	count int
	tally Tally

	// Where events are identified, these have an entry for each record.
	ids     []storage.ID
	digests []uint32
	sizes   []uint32
	dropped []bool
	met     Copies // how often each id, or each text without one, has come
	idSum   uint32

	// With id_field, these have what it is made of for each record, and where it ends in the record's part.
	fieldIDs  []storage.ID
	fieldEnds []uint32
	salt      Salt
	// own has the text of each id, as ownField gave it, if the reader keeps those.
	own      []string
	ownField *Field

	events []datedEvent // of each record, for a Dated reader

	memory   int // bytes of parts in memory
	overflow overflow
}

// A Tally describes the events of a response, whichever of them are delivered.
type Tally struct {
	// Met counts them, and Sum is a checksum of their text. Where the selection streams, both are of what
	// the server put on the page, before any filter.
	Met int
	Sum uint32
	// Likeness is equal for pages of the same events, even if these have changed: it goes by their ids, else by
	// their times, else by their text.
	Likeness uint32
	// Twins counts those that have no id and are identical to the one before, and Nulls those that are null.
	Twins, Nulls int
	Times        Times
	// NoTime and NoID count those for which time_path or id_path gave nothing good.
	NoTime, NoID int
	// BadTime is one such time, as text.
	BadTime string
	// SharedID counts those with the id of another in the same response.
	SharedID int
	// AsText counts those that are malformed, and so became {"log": text}.
	AsText int
	// NotUTF8 says that bytes which are not UTF-8 were replaced.
	NotUTF8 bool
}

// Times describes the times of events, in the order in which they came. All is zero if none has a time.
type Times struct {
	First, Last, Oldest, Newest time.Time
	// Rises and Falls count those that are after and before the one before.
	Rises, Falls int
	sum          uint32
}

func (ts *Times) add(t time.Time) {
	if ts.First.IsZero() {
		ts.First, ts.Last, ts.Oldest, ts.Newest = t, t, t, t
	}
	switch t.Compare(ts.Last) {
	case 1:
		ts.Rises++
		if t.After(ts.Newest) {
			ts.Newest = t
		}
	case -1:
		ts.Falls++
		if t.Before(ts.Oldest) {
			ts.Oldest = t
		}
	}
	nanos := t.UnixNano()
	ts.Last, ts.sum = t, ts.sum*31+uint32(nanos^nanos>>32)
}

// A part is whole records: in data or, when that is nil, in the batch's file.
type part struct {
	data   []byte
	offset int64
	size   int
	count  int
}

func newBatch(dir string, limit int64) *Batch {
	return &Batch{limit: limit, open: part{data: partBuffers.get()}, overflow: overflow{dir: dir}}
}

// Len returns the number of records, without those dropped.
func (b *Batch) Len() int {
	if b == nil {
		return 0
	}
	return b.count
}

// Tally describes the events that the records were made from.
func (b *Batch) Tally() Tally {
	if b == nil {
		return Tally{}
	}
	t := b.tally
	switch {
	case b.idSum != 0 && t.NoID == 0 && t.SharedID == 0:
		t.Likeness = b.idSum
	case t.Times.Rises+t.Times.Falls > 0:
		t.Likeness = t.Times.sum
	default:
		t.Likeness = t.Sum
	}
	return t
}

// IDs returns the id of each record, dropped or not, if the reader identifies events.
func (b *Batch) IDs() []storage.ID {
	if b == nil {
		return nil
	}
	return b.ids
}

// KeptIDs returns the id of each record that is not dropped.
func (b *Batch) KeptIDs() (ids []storage.ID) {
	for i, id := range b.IDs() {
		if b.Kept(i) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Kept reports whether the record with the i-th id has not been dropped.
func (b *Batch) Kept(i int) bool { return b.dropped == nil || !b.dropped[i] }

// Drop leaves out the record with the i-th id.
func (b *Batch) Drop(i int) {
	if b.dropped == nil {
		b.dropped = make([]bool, len(b.ids))
	}
	if !b.dropped[i] {
		b.dropped[i] = true
		b.count--
	}
}

// added takes the open part's data back, with one more record in it.
func (b *Batch) added(data []byte) error {
	b.open.data = data
	b.open.count++
	b.count++
	if len(data) < partSize {
		return nil
	}
	full := b.open
	b.open = part{}
	b.memory += len(data)
	if b.memory > inMemory {
		if err := b.store(&full); err != nil {
			return err
		}
		b.open.data = data[:0]
	} else {
		b.open.data = slices.Grow(partBuffers.get(), partSize+partSize/8)
	}
	b.parts = append(b.parts, full)
	return nil
}

func (b *Batch) store(p *part) error {
	if b.overflow.filed > b.limit {
		return fmt.Errorf("%w: its records take over %d bytes", ErrTooLarge, b.limit)
	}
	data := p.data
	p.offset, p.size, p.data = b.overflow.filed, len(data), nil
	return b.overflow.write(data)
}

// Each passes the records to write, a part at a time. The data is good only during the call. It may
// be called once.
func (b *Batch) Each(write func(data []byte, count int) error) error {
	if b.Len() == 0 {
		return nil
	}
	var buffer []byte
	first := 0
	for _, p := range append(b.parts, b.open) {
		if p.data == nil && p.count > 0 {
			buffer = slices.Grow(buffer[:0], p.size)[:p.size]
			if _, err := b.overflow.file.ReadAt(buffer, p.offset); err != nil {
				return spoolError(err)
			}
			p.data = buffer
		}
		b.writeFieldIDs(p, first)
		if data, count := b.kept(p, first); count > 0 {
			if err := write(data, count); err != nil {
				return err
			}
		}
		first += p.count
	}
	return nil
}

// kept closes the gaps that dropped records leave in a part, which starts with the record first.
func (b *Batch) kept(p part, first int) (data []byte, count int) {
	if b.dropped == nil {
		return p.data, p.count
	}
	data = p.data[:0]
	for i, rest := first, p.data; i < first+p.count; i, rest = i+1, rest[b.sizes[i]:] {
		if !b.dropped[i] {
			data, count = append(data, rest[:b.sizes[i]]...), count+1
		}
	}
	return data, count
}

// Close frees the batch.
func (b *Batch) Close() {
	if b == nil {
		return
	}
	for _, p := range append(b.parts, b.open) {
		partBuffers.put(p.data)
	}
	b.overflow.close()
	*b = Batch{}
}

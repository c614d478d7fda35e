package record

import (
	"os"
	"slices"
)

// partSize is the size at which a part is full. Fluent Bit fills its chunks of 2 MB with whole parts.
const partSize = 512 << 10

// A Batch is the encoded records of one response, in parts. The methods of a nil Batch treat it as
// empty.
type Batch struct {
	dir   string
	parts []part
	open  part // the one being filled
	count int

	memory int // bytes of parts in memory
	file   *os.File
	filed  int64
}

// A part is whole records: in data or, when that is nil, in the batch's file.
type part struct {
	data   []byte
	offset int64
	size   int
	count  int
}

func newBatch(dir string) *Batch {
	return &Batch{dir: dir, open: part{data: partBuffers.get()}}
}

// Len returns the number of records.
func (b *Batch) Len() int {
	if b == nil {
		return 0
	}
	return b.count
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
	if b.memory += len(data); b.memory > inMemory {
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

func (b *Batch) store(p *part) (err error) {
	if b.file == nil {
		if b.file, err = privateFile(b.dir); err != nil {
			return err
		}
	}
	if _, err := b.file.Write(p.data); err != nil {
		return spoolError(err)
	}
	p.offset, p.size, p.data = b.filed, len(p.data), nil
	b.filed += int64(p.size)
	return nil
}

// Each passes the records to write, a part at a time. The data is good only during the call.
func (b *Batch) Each(write func(data []byte, count int) error) error {
	if b.Len() == 0 {
		return nil
	}
	var buffer []byte
	for _, p := range append(b.parts, b.open) {
		if p.count == 0 {
			continue
		}
		if p.data == nil {
			buffer = slices.Grow(buffer[:0], p.size)[:p.size]
			if _, err := b.file.ReadAt(buffer, p.offset); err != nil {
				return spoolError(err)
			}
			p.data = buffer
		}
		if err := write(p.data, p.count); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the batch.
func (b *Batch) Close() {
	if b == nil {
		return
	}
	for _, p := range append(b.parts, b.open) {
		partBuffers.put(p.data)
	}
	if b.file != nil {
		_ = b.file.Close() // nothing in it is wanted
	}
	*b = Batch{}
}

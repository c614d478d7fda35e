package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"http_loader/storage"
)

// The parts of bbolt's layout, version 2, that the check needs.
const (
	pageHeaderSize   = 16 // id, kind, count, overflow
	elementSize      = 16
	bucketHeaderSize = 16 // root page, or 0 when the page follows; sequence
	metaRootOffset   = 32
	metaFreeOffset   = 48
	metaSize         = 80 // through its checksum

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
	longFreelist = 0xffff // the real count is the first entry

	maxDepth = 32
)

var native = binary.NativeEndian

// A pageCheck reads the structure of a bbolt file before bbolt does. bbolt trusts it, and a cycle or a
// wild count there ends in a stack overflow or an allocation that no recover can catch.
type pageCheck struct {
	file     io.ReaderAt
	pageSize int
	claimed  []bool // by page
	meta     []byte
	buffers  [maxDepth][]byte // one for each level of the walk
}

// keyRange holds the keys from low up to but not including high. A nil end is open.
type keyRange struct{ low, high []byte }

// checkTree walks the pages that the meta page of a transaction leads to.
func checkTree(file io.ReaderAt, pageSize int, size int64, transaction int) (*pageCheck, error) {
	c := &pageCheck{file: file, pageSize: pageSize, claimed: make([]bool, size/int64(pageSize)), meta: make([]byte, metaFreeOffset+8)}
	if _, err := file.ReadAt(c.meta, int64(transaction%2*pageSize)); err != nil {
		return nil, err
	}
	return c, c.walk(native.Uint64(c.meta[metaRootOffset:]), keyRange{}, 0)
}

func (c *pageCheck) claim(id uint64) error {
	if id < 2 || id >= uint64(len(c.claimed)) || c.claimed[id] {
		return storage.Corrupt(fmt.Sprintf("page %d is out of range or has two owners", id))
	}
	c.claimed[id] = true
	return nil
}

// read claims a page with its overflow, and returns them.
func (c *pageCheck) read(id uint64, depth int) ([]byte, error) {
	if depth >= maxDepth {
		return nil, storage.Corrupt("its tree is too deep")
	}
	if err := c.claim(id); err != nil {
		return nil, err
	}
	var header [pageHeaderSize]byte
	offset := int64(id) * int64(c.pageSize)
	if _, err := c.file.ReadAt(header[:], offset); err != nil {
		return nil, err
	}
	if native.Uint64(header[:]) != id {
		return nil, storage.Corrupt(fmt.Sprintf("page %d is overwritten", id))
	}
	overflow := uint64(native.Uint32(header[12:]))
	for i := range overflow {
		if err := c.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	size := int(overflow+1) * c.pageSize
	c.buffers[depth] = slices.Grow(c.buffers[depth][:0], size)[:size]
	_, err := c.file.ReadAt(c.buffers[depth], offset)
	return c.buffers[depth], err
}

func (c *pageCheck) walk(id uint64, bounds keyRange, depth int) error {
	page, err := c.read(id, depth)
	if err != nil {
		return err
	}
	return c.node(page, bounds, depth)
}

func (c *pageCheck) node(page []byte, bounds keyRange, depth int) error {
	elements, err := parseElements(page, bounds)
	if err != nil {
		return err
	}
	for i, e := range elements {
		switch {
		case native.Uint16(page[8:]) == branchPage:
			within := keyRange{e.key, bounds.high}
			if i+1 < len(elements) {
				within.high = elements[i+1].key
			}
			err = c.walk(e.child, within, depth+1)
		case e.flags == bucketFlag:
			err = c.bucket(e.value, depth+1)
		case e.flags != 0:
			err = storage.Corrupt("an entry has unknown flags")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *pageCheck) bucket(value []byte, depth int) error {
	switch {
	case len(value) >= bucketHeaderSize && native.Uint64(value) != 0:
		return c.walk(native.Uint64(value), keyRange{}, depth)
	case len(value) < bucketHeaderSize+pageHeaderSize || depth >= maxDepth:
		return storage.Corrupt("a bucket is cut off")
	}
	return c.node(value[bucketHeaderSize:], keyRange{}, depth)
}

type element struct {
	key, value []byte
	flags      uint32
	child      uint64
}

// parseElements requires the keys and values to follow the table and each other without a gap, as bbolt
// writes them. That catches a wrong count or size, which would hide entries from their checksums.
func parseElements(page []byte, bounds keyRange) ([]element, error) {
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	next := uint64(pageHeaderSize + count*elementSize)
	if kind != branchPage && kind != leafPage || next > uint64(len(page)) ||
		count == 0 && (kind == branchPage || len(bytes.Trim(page[pageHeaderSize:], "\x00")) > 0) {
		return nil, storage.Corrupt("a page has a wrong header")
	}
	elements := make([]element, count)
	for i := range elements {
		at, e := pageHeaderSize+i*elementSize, &elements[i]
		fields, valueSize := page[at:], uint64(0)
		if kind == leafPage {
			e.flags, valueSize, fields = native.Uint32(fields), uint64(native.Uint32(fields[12:])), fields[4:]
		} else {
			e.child = native.Uint64(fields[8:])
		}
		keyEnd := next + uint64(native.Uint32(fields[4:]))
		if uint64(at)+uint64(native.Uint32(fields)) != next || keyEnd == next || keyEnd+valueSize > uint64(len(page)) {
			return nil, storage.Corrupt("an entry lies outside its place")
		}
		e.key, e.value, next = page[next:keyEnd], page[keyEnd:keyEnd+valueSize], keyEnd+valueSize
		if !bounds.holds(e.key) || i > 0 && bytes.Compare(elements[i-1].key, e.key) >= 0 {
			return nil, storage.Corrupt("its keys are out of order")
		}
	}
	return elements, nil
}

func (r keyRange) holds(key []byte) bool {
	return bytes.Compare(r.low, key) <= 0 && (r.high == nil || bytes.Compare(key, r.high) < 0)
}

// freelist comes after checkTree, and checks that a later write will not be given a page that is in use.
func (c *pageCheck) freelist() error {
	page, err := c.read(native.Uint64(c.meta[metaFreeOffset:]), 0)
	if err != nil {
		return err
	}
	count, ids := uint64(native.Uint16(page[10:])), page[pageHeaderSize:]
	if count == longFreelist {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if native.Uint16(page[8:]) != freelistPage || count > uint64(len(ids)/8) {
		return storage.Corrupt("its list of free pages has a wrong header")
	}
	for i := range count {
		if err := c.claim(native.Uint64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}

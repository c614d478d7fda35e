package bolt

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"http_loader/storage"

	"golang.org/x/sys/unix"
)

const (
	slotSize = int(unsafe.Sizeof(storage.Sighting{}))
	// heapSlots is the size, 512 KiB, up to which a table is not worth a file.
	heapSlots = 1 << 15
)

// hashSeed keeps a server that chooses its ids from choosing their slots.
var hashSeed = rand.Uint64()

// A table maps ids to times by linear probing. A slot whose At is 0 is empty.
type table struct {
	slots  []storage.Sighting
	mapped []byte // what slots points into, unless it is on the heap
	count  int
}

// slotsFor returns the size at which so many ids fill at most two thirds of a table.
func slotsFor(ids int) int {
	return 1 << bits.Len(uint(ids+ids/2))
}

func heapTable(ids int) *table {
	return &table{slots: make([]storage.Sighting, slotsFor(ids))}
}

// newTable makes room for so many ids. A large table lives in a nameless file in dir, so that the
// kernel can take its memory back.
func newTable(ids int, dir string) (*table, error) {
	slots := slotsFor(ids)
	if slots <= heapSlots {
		return heapTable(ids), nil
	}
	mapped, err := mapScratch(dir, slots*slotSize)
	if err != nil {
		return nil, fmt.Errorf("cannot make the index of %d seen ids: %w", ids, err)
	}
	return &table{slots: unsafe.Slice((*storage.Sighting)(unsafe.Pointer(&mapped[0])), slots), mapped: mapped}, nil
}

func mapScratch(dir string, size int) ([]byte, error) {
	file, err := storage.Scratch(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Writing claims the blocks on any file system, so a full disk is an error here and not a fault later.
	zeros := make([]byte, 64<<10)
	for written := 0; written < size; written += len(zeros) {
		if _, err := file.Write(zeros); err != nil {
			return nil, err
		}
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err == nil {
		_ = unix.Madvise(mapped, unix.MADV_RANDOM) // only a hint
	}
	return mapped, err
}

func (t *table) free() {
	if t == nil {
		return
	}
	if t.mapped != nil {
		_ = unix.Munmap(t.mapped) // fails only for a range that is not mapped
	}
	*t = table{}
}

// home is where probing for an id starts. It takes the high bits of the hash, so that moving a table into
// a larger one reads and writes in order.
func (t *table) home(id *storage.ID) int {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(binary.LittleEndian.Uint64(id[:])^hashSeed, odd)
	hash := (high ^ low ^ uint64(binary.LittleEndian.Uint32(id[8:]))) * odd
	slot, _ := bits.Mul64(hash, uint64(len(t.slots)))
	return int(slot)
}

// find returns the slot that holds id, or the empty one that would.
func (t *table) find(id *storage.ID) int {
	i := t.home(id)
	for t.slots[i].At != 0 && t.slots[i].ID != *id {
		i = (i + 1) & (len(t.slots) - 1)
	}
	return i
}

func (t *table) get(id *storage.ID) uint32 {
	return t.slots[t.find(id)].At
}

// raise stores a sighting unless a later one is there, and returns the time that was.
func (t *table) raise(s *storage.Sighting) uint32 {
	slot := &t.slots[t.find(&s.ID)]
	was := slot.At
	if was == 0 {
		t.count++
	}
	if was < s.At {
		*slot = *s
	}
	return was
}

// raiseAll stores sightings, passing over empty slots among them.
func (t *table) raiseAll(sightings []storage.Sighting) {
	for i := range sightings {
		if sightings[i].At != 0 {
			t.raise(&sightings[i])
		}
	}
}

// sightings returns a copy of what the table holds.
func (t *table) sightings() []storage.Sighting {
	all := make([]storage.Sighting, 0, t.count)
	for _, slot := range t.slots {
		if slot.At != 0 {
			all = append(all, slot)
		}
	}
	return all
}

// remove closes the gap that it makes, so that no marker is left to lengthen later probes.
func (t *table) remove(id *storage.ID) {
	gap, mask := t.find(id), len(t.slots)-1
	if t.slots[gap].At == 0 {
		return
	}
	for i := (gap + 1) & mask; t.slots[i].At != 0; i = (i + 1) & mask {
		if (i-t.home(&t.slots[i].ID))&mask >= (i-gap)&mask {
			t.slots[gap], gap = t.slots[i], i
		}
	}
	t.slots[gap] = storage.Sighting{}
	t.count--
}

package output

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// historyAge and historySize bound the writes that are kept, and so the time and the bytes that may
	// lie between a copy and the truncation that follows it.
	historyAge  = 30 * time.Second
	historySize = 16 << 20
	// ringSize has room for a full history, the write before it, the next, and a gap at its end.
	ringSize      = historySize + 3*largestInRing
	largestInRing = 1 << 20
	// proofSize is how much of a file's end must be ours for it to count as a copy.
	proofSize = 4 << 10
)

// A history is the latest writes to a file, oldest first.
type history struct {
	writes []pastWrite
	size   int
	// ring holds the data of a busy file. It is outside the heap, where the collector would leave as much
	// again for garbage.
	ring []byte
	next int
}

type pastWrite struct {
	at    time.Time
	start int64
	data  []byte
}

func (w pastWrite) end() int64 { return w.start + int64(len(w.data)) }

func (h *history) add(start int64, data []byte) {
	h.trim()
	h.writes, h.size = append(h.writes, pastWrite{time.Now(), start, h.keep(data)}), h.size+len(data)
}

func (h *history) keep(data []byte) []byte {
	if h.ring == nil && h.size > largestInRing {
		// If the mapping fails, the heap is used.
		h.ring, _ = unix.Mmap(-1, 0, ringSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	}
	if h.ring == nil || len(data) > largestInRing {
		return bytes.Clone(data)
	}
	if h.next+len(data) > len(h.ring) {
		h.next = 0
	}
	kept := h.ring[h.next:][:len(data)]
	h.next += copy(kept, data)
	return kept
}

func (h *history) forget() {
	if h.ring != nil {
		_ = unix.Munmap(h.ring) // fails only for a range that is not mapped
	}
	*h = history{}
}

// trim drops a write only when those after it fill the history, or when they are all old: a copy is
// recognised by the last write that it holds.
func (h *history) trim() {
	for len(h.writes) > 0 {
		first, rest := h.writes[0], h.writes[min(1, len(h.writes)-1):]
		if h.size-len(first.data) < historySize && time.Since(rest[0].at) < historyAge {
			return
		}
		h.writes[0], h.writes, h.size = pastWrite{}, h.writes[1:], h.size-len(first.data)
	}
	h.forget()
}

// end returns how long the file was after the last write, or 0 when that was long ago.
func (h *history) end() int64 {
	if len(h.writes) == 0 {
		return 0
	}
	return h.writes[len(h.writes)-1].end()
}

// from returns the lines that do not lie wholly before an offset.
func (h *history) from(offset int64) (lines []byte) {
	for _, w := range h.writes {
		before := w.data[:min(max(offset-w.start, 0), int64(len(w.data)))]
		lines = append(lines, w.data[bytes.LastIndexByte(before, '\n')+1:]...)
	}
	return lines
}

// findCopy returns the length of the longest copy of the file at path that ends within the history. Such a
// copy lies beside the file, under a name that starts alike.
func (h *history) findCopy(path string) (length int64, found bool) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	files, _ := os.ReadDir(dir) // then there is no copy to be found
	for _, file := range files {
		if file.Name() == name || !strings.HasPrefix(file.Name(), strings.TrimSuffix(name, filepath.Ext(name))) {
			continue
		}
		info, err := file.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() > length && h.ends(filepath.Join(dir, file.Name()), info.Size()) {
			length, found = info.Size(), true
		}
	}
	return length, found
}

// ends reports whether a file ends with what was written at that offset.
func (h *history) ends(path string, size int64) bool {
	i := slices.IndexFunc(h.writes, func(w pastWrite) bool { return w.start < size && size <= w.end() })
	if i < 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	w := h.writes[i]
	start := max(w.start, size-proofSize)
	tail := make([]byte, size-start)
	_, err = file.ReadAt(tail, start)
	return err == nil && bytes.Equal(tail, w.data[start-w.start:size-w.start])
}

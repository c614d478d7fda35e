package files

import "hash/crc32"

const (
	// span is how much of a content is compared at its start and before a mark. From that length on, what
	// two files share is taken for a copy, and not for a banner.
	span = 4 << 10
	// headStep keeps down the number of lengths at which a file's start must be looked up.
	headStep = 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A mark says how far a content has been read. It fits any file that starts with those bytes.
type mark struct {
	offset int64
	// open counts the bytes before offset whose events were delivered, but may yet grow.
	open int64
	// lines counts those before the open bytes, for messages.
	lines int64
	sum   sum // of all before offset
	// head finds the marks that may fit a file. With tail, it checks one without reading all of it.
	head, tail uint32
	// split says that offset is within a line that is delivered in parts.
	split bool
}

// A sum is two different CRCs. They are the fastest hashes whose whole state is their value, so a sum
// can be carried on from a mark.
type sum [2]uint32

func (s sum) add(text []byte) sum {
	return sum{crc32.Update(s[0], castagnoli, text), crc32.Update(s[1], crc32.IEEETable, text)}
}

func (m mark) isLong() bool { return m.offset >= span }

// headOf returns the head of a mark at an offset, given the start of its content.
func headOf(start []byte, offset int64) uint32 {
	return crc32.Checksum(start[:min(offset, span, int64(len(start)))/headStep*headStep], castagnoli)
}

// headsOf returns every head that a mark in the content could have.
func headsOf(start []byte) []uint32 {
	heads := []uint32{0}
	for rest := start[:min(len(start), span)]; len(rest) >= headStep; rest = rest[headStep:] {
		heads = append(heads, crc32.Update(heads[len(heads)-1], castagnoli, rest[:headStep]))
	}
	return heads
}

// tailOf returns the tail of a mark at the end of a text.
func tailOf(text []byte) uint32 { return crc32.Checksum(text[max(0, len(text)-span):], castagnoli) }

// past returns the mark moved on by the last fresh bytes of text. Start is that of the content.
func (m mark) past(start, text []byte, fresh int) mark {
	m.offset += int64(fresh)
	m.sum, m.head, m.tail = m.sum.add(text[len(text)-fresh:]), headOf(start, m.offset), tailOf(text)
	return m
}

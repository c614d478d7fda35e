package decode

import (
	"bytes"

	"http_loader/internal/decode/format"
)

// hole starts a run of NULs, which a file system leaves where a crash kept it from writing. Fewer may be part of a line.
const hole = "\x00\x00\x00\x00"

// strayNULs is how many NULs outside holes the head of a text may have.
const strayNULs = 2

// beforeHole returns the length of a text up to its first hole.
func beforeHole(text []byte) int {
	if i := bytes.Index(text, []byte(hole)); i >= 0 {
		return i
	}
	return len(text)
}

func leadingNULs(text []byte) int { return len(text) - len(bytes.TrimLeft(text, "\x00")) }

// blankHoles returns the head of a file with line ends in place of its holes, so that they do not decide
// its format. Binary data has runs of NULs too, but with single ones between them.
func blankHoles(head []byte) []byte {
	at := beforeHole(head)
	if at == len(head) {
		return head
	}
	end := format.LineEndOf(head)
	blanked := bytes.Clone(bytes.TrimRight(head, "\x00"))
	for ; at < len(blanked); at += beforeHole(blanked[at:]) {
		for ; blanked[at] == 0; at++ {
			blanked[at] = byte(end)
		}
	}
	if bytes.Count(blanked, []byte{0}) > strayNULs {
		return head
	}
	return blanked
}

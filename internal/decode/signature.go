package decode

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// BinaryStretch is how many bytes IsBinary is to be given at a time.
const BinaryStretch = 512

// IsBinary reports whether a stretch is packed data, in which one byte in ten is a control byte, or UTF-16.
// A text may have a stray one.
func IsBinary(stretch []byte) bool {
	if bytes.IndexByte(stretch, 0) < 0 && utf8.Valid(stretch) {
		return false
	}
	controls := 0
	for _, c := range stretch {
		if c < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(c)) {
			controls++
		}
	}
	return controls > max(1, len(stretch)/20)
}

// IsZip reports whether data starts as a zip does.
func IsZip(data []byte) bool { return new(Reader).packing(data) == Zip }

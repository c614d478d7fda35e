package record

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Nearly all of a body is short plain strings with no space between them. The functions here take those
// with a few wide loads and no checks. They know only what is surely good, and leave all else, faults
// included, to the scanner.

const (
	// longestShort is the longest string that msgpack writes with a header of one byte.
	longestShort = 31
	fixstr       = 0xa0
)

// A window is enough text for a short string in its quotes, and the two bytes after it.
type window [longestShort + 9]byte

// special has the high bit set for the first quote, backslash, control or non-ASCII byte of eight.
func special(w uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	return (w | (w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) & highs
}

// short returns the window at i and the length of its string, or -1 unless a short plain one starts there.
func (s *scanner) short(i int) (w *window, n int) {
	if i+len(w) > len(s.text) {
		return nil, -1
	}
	if w = (*window)(s.text[i:]); w[0] != '"' {
		return nil, -1
	}
	m := special(binary.LittleEndian.Uint64(w[1:]))
	if m == 0 {
		if n, m = 8, special(binary.LittleEndian.Uint64(w[9:])); m == 0 {
			if n, m = 16, special(binary.LittleEndian.Uint64(w[17:])); m == 0 {
				if n, m = 24, special(binary.LittleEndian.Uint64(w[25:])); m == 0 {
					return nil, -1
				}
			}
		}
	}
	if n += bits.TrailingZeros64(m) >> 3; w[1+n&longestShort] != '"' {
		return nil, -1
	}
	return w, n
}

// isName reports whether the window's string, of length n, is followed at once by a colon and a value.
func (w *window) isName(n int) bool {
	return w[2+n&longestShort] == ':' && w[3+n&longestShort] > ' '
}

// pack appends the window's string, of length n. Copying all that it could be is faster than counting.
func (w *window) pack(out []byte, n int) []byte {
	const size = 1 + longestShort
	at := len(out)
	if cap(out)-at < size {
		out = slices.Grow(out, size)
	}
	to := (*[size]byte)(out[at : at+size])
	*to = [size]byte(w[:])
	to[0] = fixstr | byte(n)
	return out[:at+1+n]
}

// nextName reports whether a comma at i is followed at once by another member.
func (s *scanner) nextName(i int) bool {
	return i+1 < len(s.text) && i <= s.horizon && s.text[i] == ',' && s.text[i+1] == '"'
}

// powersOfTen are those that a float64 holds exactly, as far as smallNumber needs them.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// smallNumber reads a checked number without a sign or an exponent, of few enough digits to be exact.
func smallNumber(digits []byte) (n uint64, decimals int, ok bool) {
	for i, c := range digits {
		switch {
		case isDigit(c):
			n = n*10 + uint64(c-'0')
		case c == '.' && len(digits) <= len(powersOfTen):
			decimals = len(digits) - 1 - i
		default:
			return 0, 0, false
		}
	}
	return n, decimals, len(digits) < len("18446744073709551616")
}

package decode

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tinylib/msgp/msgp"
)

// Nearly all of a body is short plain strings with no space between them. The functions here take those
// with a few wide loads and no checks. They accept only what is surely valid, and leave all else,
// errors included, to the scanner.

const (
	// longestShort is the longest string that msgpack writes with a header of one byte.
	longestShort = 31
	packedShort  = 1 + longestShort
	fixstr       = 0xa0
)

// A window is enough text for a short string in its quotes, and the two bytes after it.
type window [longestShort + 9]byte

// special has the high bit set for the first quote, backslash, control or non-ASCII byte of eight.
func special(w uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// With its second bit flipped, a quote comes right after the controls. Every non-ASCII byte keeps
	// its high bit in one of the two differences.
	return ((w ^ ones*2 - ones*('"'^2+1)) | (w ^ ones*'\\' - ones)) & highs
}

// short returns the window at i and the length of its string, or -1 unless a short plain one starts there.
func (s *scanner) short(i int) (w *window, n int) {
	if i+len(w) > len(s.text) {
		return nil, -1
	}
	w = (*window)(s.text[i:])
	if w[0] != '"' {
		return nil, -1
	}
	m := special(binary.LittleEndian.Uint64(w[1:]))
	if m == 0 {
		n, m = 8, special(binary.LittleEndian.Uint64(w[9:]))
		if m == 0 {
			n, m = 16, special(binary.LittleEndian.Uint64(w[17:]))
			if m == 0 {
				n, m = 24, special(binary.LittleEndian.Uint64(w[25:]))
				if m == 0 {
					return nil, -1
				}
			}
		}
	}
	n += bits.TrailingZeros64(m) >> 3
	if w[1+n&longestShort] != '"' {
		return nil, -1
	}
	return w, n
}

// isName reports whether the window's string, of length n, is followed at once by a colon and a value.
func (w *window) isName(n int) bool {
	return w[2+n&longestShort] == ':' && w[3+n&longestShort] > ' '
}

// roomForMember makes sure that a short name and a short string can be packed.
func roomForMember(out []byte) []byte {
	if cap(out)-len(out) < 2*packedShort {
		return slices.Grow(out, 2*packedShort)
	}
	return out
}

// pack appends the window's string, of length n, for which there is room. Copying all that it could be
// is faster than counting.
func (w *window) pack(out []byte, n int) []byte {
	to := (*[packedShort]byte)(out[len(out) : len(out)+packedShort])
	*to = [packedShort]byte(w[:])
	to[0] = fixstr | byte(n)
	return out[:len(out)+1+n]
}

// nextName reports whether a comma at i is followed at once by another member.
func (s *scanner) nextName(i int) bool {
	return i+1 < len(s.text) && i <= s.nextCheck && s.text[i] == ',' && s.text[i+1] == '"'
}

// powersOfTen are those that a float64 holds exactly, as far as packSmallNumber needs them.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// packSmallNumber appends the number at i if it has no exponent, and few enough digits to be exact.
// Otherwise end is 0.
func (s *scanner) packSmallNumber(out []byte, i int) (_ []byte, end int) {
	const mostDigits = len("18446744073709551615") - 1
	text := s.text[min(i, len(s.text)):min(i+len(window{}), len(s.text))]
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text, i = text[1:], i+1
	}
	n, whole := addDigits(0, text)
	switch {
	case whole == 0 || whole > mostDigits || whole == len(text) || text[0] == '0' && whole > 1 || text[whole]|0x20 == 'e':
		return out, 0
	case text[whole] != '.' && !negative:
		return msgp.AppendUint64(out, n), i + whole
	case text[whole] != '.':
		return out, 0
	}
	n, decimals := addDigits(n, text[whole+1:])
	end = i + whole + 1 + decimals
	if decimals == 0 || whole+decimals >= len(powersOfTen) || s.at(end)|0x20 == 'e' {
		return out, 0
	}
	f := float64(n) / powersOfTen[decimals] // both are exact, so it is rounded once
	if negative {
		f = -f
	}
	return msgp.AppendFloat64(out, f), end
}

// addDigits appends to n the digits that text starts with, and counts them. Too many overflow it.
func addDigits(n uint64, text []byte) (_ uint64, count int) {
	for ; count < len(text) && isDigit(text[count]); count++ {
		n = n*10 + uint64(text[count]-'0')
	}
	return n, count
}

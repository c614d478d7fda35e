package decode

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"http_loader/internal/decode/format"
)

// An Encoding is how records are written.
type Encoding interface {
	// begin starts a record, and returns an offset for stamp.
	begin(out []byte) (_ []byte, at int)
	// stamp sets the time of the record that was begun at an offset.
	stamp(out []byte, at int, t time.Time)
	// object starts an object of count members. Each then has a name and a value.
	object(out []byte, count int) []byte
	name(out []byte, name string, first bool) []byte
	integer(out []byte, n int) []byte
	// value copies the value at i, which stands inside depth objects of ours. If it is an object,
	// visit, unless nil, is told where each member's value is.
	value(out []byte, s *scanner, i, depth int, visit func(name []byte, value int)) (_ []byte, end int)
	text(out []byte, text string) []byte
	// extend adds a member to the finished record whose object starts at an offset.
	extend(out []byte, at int, name, text string) []byte
	// close ends an object.
	close(out []byte) []byte
	// end ends depth objects, and the record.
	end(out []byte, depth int) []byte
}

var (
	// MsgPack writes Fluent Bit's log events: [[time, metadata], record].
	MsgPack Encoding = msgPack{}
	// JSONLines writes one JSON record a line.
	JSONLines Encoding = jsonLines{}
)

type msgPack struct{}

func (msgPack) begin(out []byte) (_ []byte, at int) {
	const twoItems, eightBytes, eventTime, emptyMap = 0x92, 0xd7, 0, 0x80
	return append(out, twoItems, twoItems, eightBytes, eventTime, 0, 0, 0, 0, 0, 0, 0, 0, emptyMap), len(out) + 4
}

func (msgPack) stamp(out []byte, at int, t time.Time) {
	binary.BigEndian.PutUint64(out[at:], uint64(t.Unix())<<32|uint64(t.Nanosecond()))
}

func (msgPack) object(out []byte, count int) []byte { return msgp.AppendMapHeader(out, uint32(count)) }

func (msgPack) name(out []byte, name string, _ bool) []byte { return msgp.AppendString(out, name) }

func (msgPack) integer(out []byte, n int) []byte { return msgp.AppendUint64(out, uint64(n)) }

func (msgPack) value(out []byte, s *scanner, i, depth int, visit func([]byte, int)) (_ []byte, end int) {
	if s.at(i) == '{' {
		return s.packObject(out, i, packDepth-depth-1, visit)
	}
	return s.pack(out, i, packDepth-depth)
}

func (msgPack) text(out []byte, text string) []byte { return msgp.AppendString(out, text) }

func (msgPack) extend(out []byte, at int, name, text string) []byte {
	count, members, _ := msgp.ReadMapHeaderBytes(out[at:]) // we have just written it
	var header [5]byte
	out = slices.Replace(out, at, len(out)-len(members), msgp.AppendMapHeader(header[:0], count+1)...)
	return msgp.AppendString(msgp.AppendString(out, name), text)
}

func (msgPack) close(out []byte) []byte { return out }

func (msgPack) end(out []byte, _ int) []byte { return out }

type jsonLines struct{}

func (jsonLines) begin(out []byte) (_ []byte, at int) { return out, 0 }

func (jsonLines) stamp([]byte, int, time.Time) {}

func (jsonLines) object(out []byte, _ int) []byte { return append(out, '{') }

func (jsonLines) name(out []byte, name string, first bool) []byte {
	if !first {
		out = append(out, ',')
	}
	return append(append(append(out, '"'), name...), '"', ':') // our own names need no escapes
}

func (jsonLines) integer(out []byte, n int) []byte { return strconv.AppendInt(out, int64(n), 10) }

func (jsonLines) value(out []byte, s *scanner, i, _ int, visit func([]byte, int)) (_ []byte, end int) {
	if s.at(i) == '{' {
		end = s.skipObject(i, visit)
	} else {
		end = s.skip(i)
	}
	return appendLine(out, s.text[i:end]), end
}

func (jsonLines) text(out []byte, text string) []byte { return format.AppendQuoted(out, text) }

func (j jsonLines) extend(out []byte, at int, name, text string) []byte {
	out = out[:len(out)-len("}\n")]
	return j.end(j.text(j.name(out, name, format.IsBlank(out[at+1:])), text), 1)
}

func (jsonLines) close(out []byte) []byte { return append(out, '}') }

func (jsonLines) end(out []byte, depth int) []byte {
	for range depth {
		out = append(out, '}')
	}
	return append(out, '\n')
}

// appendLine appends JSON that has been checked, on one line and as UTF-8.
func appendLine(out, text []byte) []byte {
	if !utf8.Valid(text) {
		text = []byte(string([]rune(string(text))))
	}
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return append(out, text...)
	}
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && text[i] > ' ' {
			if text[i] == '"' {
				i = closingQuote(text, i)
			}
			i++
		}
		for out = append(out, text[start:i]...); i < len(text) && text[i] <= ' '; {
			i++
		}
	}
	return out
}

// closingQuote returns the end of the checked string that starts at i.
func closingQuote(text []byte, i int) int {
	for i = plain(text, i+1); text[i] != '"'; i = plain(text, i) {
		switch {
		case text[i] == '\\':
			i += len(`\"`)
		case text[i] >= utf8.RuneSelf:
			i++
		}
	}
	return i
}

package files

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"http_loader/internal/decode/format"
)

// A Snapshot is the registry at one moment. Taking one costs nothing, however many files there are, and
// it is safe for any goroutine.
type Snapshot []version

// A version is an entry as JSON, or nil for its removal.
type version struct {
	of   *entry // only to tell them apart
	text []byte
}

// A journal is the versions of a registry's entries. It is only appended to, or replaced.
type journal struct {
	versions Snapshot
	changed  bool
}

func (j *journal) write(e *entry, text []byte, entries int) {
	j.versions, j.changed = append(j.versions, version{e, text}), true
	if len(j.versions) > 2*entries+64 {
		j.versions = j.versions.latest()
	}
}

func (s Snapshot) latest() Snapshot {
	met := make(map[*entry]bool, len(s))
	latest := make(Snapshot, 0, len(s))
	for _, v := range slices.Backward(s) {
		if !met[v.of] && v.text != nil {
			latest = append(latest, v)
		}
		met[v.of] = true
	}
	slices.Reverse(latest)
	return latest
}

// AppendJSON appends what Follower.Restore reads.
func (s Snapshot) AppendJSON(out []byte) []byte {
	s = s.latest()
	size := len(s) + len("[]}")
	for _, v := range s {
		size += len(v.text)
	}
	out = append(slices.Grow(out, size), '[')
	for i, v := range s {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, v.text...)
	}
	return append(out, ']')
}

// A saved entry shows a person the path and the offset. The rest is packed, as every commit writes it.
type saved struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Rest   []byte `json:"rest"`
}

// packed lists the rest in its saved order, so it may only be added to at its end.
func (e *entry) packed() []any {
	m, b, s := &e.mark, &e.before, &e.stat
	return []any{
		&s.id.device, &s.id.inode, &s.size, &s.modified, &s.changed, &e.since, &e.orphaned, &e.done, &e.unread, &e.rotated,
		&m.open, &m.lines, &m.sum[0], &m.sum[1], &m.head, &m.tail,
		&b.offset, &b.open, &b.lines, &b.sum[0], &b.sum[1], &b.head, &b.tail,
		&e.written, &e.setAside, &m.split, &b.split, &e.sealed, &e.growing, &e.missing, &e.rewritten,
	}
}

func (e *entry) encode() []byte {
	var rest []byte
	for _, field := range e.packed() {
		if n, ok := field.(*int64); ok {
			rest = binary.AppendVarint(rest, *n)
		} else {
			rest, _ = binary.Append(rest, binary.LittleEndian, field) // fails only for a type of no fixed size
		}
	}
	rest = bytes.TrimRight(rest, "\x00") // most files have no earlier mark
	text := format.AppendQuoted([]byte(`{"path":`), strings.ToValidUTF8(e.path, "\ufffd"))
	text = strconv.AppendInt(append(text, `,"offset":`...), e.mark.offset, 10)
	return append(base64.StdEncoding.AppendEncode(append(text, `,"rest":"`...), rest), `"}`...)
}

// maxTrimmed is more than the zeros that encode can leave out.
const maxTrimmed = 64

var errEntry = errors.New("the entry of a file is damaged")

func decodeEntries(text json.RawMessage) ([]*entry, error) {
	var all []saved
	if text != nil {
		if err := json.Unmarshal(text, &all); err != nil {
			return nil, err
		}
	}
	entries := make([]*entry, len(all))
	for i, s := range all {
		e := &entry{path: s.Path, mark: mark{offset: s.Offset}}
		s.Rest = append(s.Rest, make([]byte, maxTrimmed)...)
		for _, field := range e.packed() {
			var length int
			if n, ok := field.(*int64); ok {
				*n, length = binary.Varint(s.Rest)
			} else {
				length, _ = binary.Decode(s.Rest, binary.LittleEndian, field) // an error gives no length
			}
			if length <= 0 {
				return nil, errEntry
			}
			s.Rest = s.Rest[length:]
		}
		if !e.mark.isValid() || !e.before.isValid() {
			return nil, errEntry
		}
		entries[i] = e
	}
	return entries, nil
}

func (m mark) isValid() bool { return m.open >= 0 && m.open <= min(m.offset, maxOpen) }

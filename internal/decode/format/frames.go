package format

// A Frame is one whole event of a stream.
type Frame struct {
	// Data is its text, which is good until the next call of the Framer. It is nil for one that only has an ID.
	Data []byte
	// Name is its type, if it has one.
	Name string
	// ID is where the stream can be resumed after it. HasID says that it has one of its own, which may be empty.
	ID    string
	HasID bool
}

// A Framer cuts the body of one response into events, as it arrives.
type Framer interface {
	// Add takes the next bytes.
	Add(data []byte)
	// Next returns the next event, if all of it has come.
	Next() (Frame, bool)
	// Held returns how many bytes wait for the rest of their event.
	Held() int
	// Recognised reports whether the body has shown itself to be in this format. No event is given before that.
	Recognised() bool
}

// A LineBuffer holds the bytes of a stream until they are whole lines. It looks at each byte once.
type LineBuffer struct {
	text           []byte
	start, checked int
}

// keptBuffer is the most memory that a LineBuffer keeps for nothing.
const keptBuffer = 1 << 20

// Add takes the next bytes.
func (b *LineBuffer) Add(data []byte) {
	if b.start > 0 {
		b.text, b.start = append(b.text[:0], b.Rest()...), 0
	}
	if len(b.text) < keptBuffer/2 && cap(b.text) > keptBuffer {
		b.text = append([]byte(nil), b.text...)
	}
	b.text = append(b.text, data...)
}

// Line takes the next whole line, with its end. The function index finds the first end in a text, or gives -1.
func (b *LineBuffer) Line(index func([]byte) int) (line []byte, whole bool) {
	rest := b.Rest()
	i := index(rest[b.checked:])
	if i < 0 {
		b.checked = len(rest)
		return nil, false
	}
	return b.Take(b.checked + i + 1), true
}

// Rest returns what has not been taken.
func (b *LineBuffer) Rest() []byte { return b.text[b.start:] }

// Take takes so many bytes.
func (b *LineBuffer) Take(n int) []byte {
	taken := b.Rest()[:n]
	b.start, b.checked = b.start+n, 0
	return taken
}

// ByteOrderMark may stand before a text in UTF-8.
const ByteOrderMark = "\uFEFF"

package decode

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"hash/crc32"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"http_loader/internal/decode/format"
	"http_loader/storage"
	"http_loader/template"
)

// A shape is how an event becomes a record.
type shape int

const (
	flat    shape = iota // an object as it is, anything else as {"value": …}
	indexed              // {"index": N, "value": …}
)

// sourceName is the member of a record that says where it is from.
const sourceName = "source"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A writer turns the events of one response into records. Every event passes through event as JSON
// text, wherever it comes from.
type writer struct {
	*Reader
	ctx   context.Context
	now   time.Time
	batch *Batch

	members members
	visit   func(name []byte, value int)
	scratch []byte
	lastSum uint32 // of the last event alone
	// derived says that the events come of elements which the walk adds to the sum itself.
	derived bool

	endpoint, requestID string

	given Event // the one being written, if it is a script's
	kept  []Event

	originals originals // nil unless the document was mended
}

func (r *Reader) writer(ctx context.Context, from Origin) *writer {
	w := &writer{Reader: r, ctx: ctx, now: r.DefaultTime, batch: newBatch(r.Dir, r.maxDerived()), endpoint: from.Endpoint}
	if w.now.IsZero() {
		w.now = time.Now()
	}
	if r.SourceTag != "" {
		w.members.add(sourceName)
	}
	if r.IDField != "" {
		w.members.add(r.IDField)
	}
	w.members.want(r.Time)
	w.members.want(r.ID)
	if len(w.members.names) > 0 {
		w.visit = w.members.visit
	}
	if r.Identify {
		w.batch.met = Copies{}
	}
	if r.Envelope != "" {
		w.requestID = requestID(from.Header)
	}
	return w
}

// requestID returns the id that the server gave the request, else one of ours.
func requestID(header http.Header) string {
	var names []string
	for name := range header {
		if strings.HasSuffix(strings.ReplaceAll(strings.ToLower(name), "-", ""), "requestid") {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return strings.ToLower(rand.Text())
	}
	return strings.ToValidUTF8(header.Get(slices.Min(names)), "")
}

// event writes the value at i as one record.
func (w *writer) event(s *scanner, i int, shape shape) (end int) {
	if s.at(i) == 'n' {
		w.batch.tally.Nulls++
		if w.withoutNulls {
			return s.skip(i)
		}
	}
	enc := w.Encoding
	out, timeAt := enc.begin(w.batch.open.data)
	recordAt := len(out)
	out, depth := w.open(out, shape, s.at(i) == '{')
	clear(w.members.offsets)
	s.limit, s.built = i+MaxValue, 0
	out, end = enc.value(out, s, i, depth, w.visit)
	if end > s.limit {
		must(format.ErrValueTooLarge)
	}
	s.limit = math.MaxInt
	if w.originals != nil {
		out, depth = w.asWritten(out, recordAt, depth, s.text[i:end], shape)
	}
	if w.Sum && !w.derived {
		w.sum(s.text[i:end])
	}
	t := w.timeOf(s, i)
	if !w.NotAfter.IsZero() && t != w.now && t.After(w.NotAfter) {
		return end
	}
	if w.KeepEvents {
		kept := Event{JSON: bytes.Clone(s.text[i:end])}
		if t != w.now {
			kept.Time = t.UTC().Format(time.RFC3339Nano)
		}
		w.kept = append(w.kept, kept)
	}
	enc.stamp(out, timeAt, t)
	id := w.ownID(s, i)
	if w.Envelope != "" {
		out = w.envelope(out, t, id)
	}
	out = enc.end(out, depth)
	if w.SourceTag != "" && w.Envelope == "" && w.members.offset(sourceName) == 0 {
		out = enc.extend(out, recordAt, sourceName, w.SourceTag)
	}
	if w.IDField != "" {
		out = w.addIDField(out, recordAt, shape)
	}
	var hashed storage.ID
	if w.Identify {
		hashed = w.identify(id, s.text[i:end], out)
	}
	if w.Dated {
		w.note(t, hashed, s.text[i:end])
	}
	if w.IDField != "" {
		w.noteFieldID(id, s.text[i:end])
	}
	if w.KeepIDs {
		w.batch.own, w.batch.ownField = append(w.batch.own, template.Format(id)), w.ID
	}
	must(w.batch.added(out))
	return end
}

func (w *writer) sum(text []byte) {
	tally := &w.batch.tally
	tally.Sum = crc32.Update(tally.Sum, castagnoli, text)
	if w.ID != nil && tally.NoID == 0 {
		return
	}
	own := crc32.Checksum(text, castagnoli)
	if own == w.lastSum {
		tally.Twins++
	}
	w.lastSum = own
}

// open writes what stands before the event in its record, and returns how many objects that opened.
func (w *writer) open(out []byte, shape shape, isObject bool) (_ []byte, depth int) {
	switch enc := w.Encoding; {
	case w.Envelope != "":
		return enc.name(enc.object(out, 5), "event", true), 1
	case shape == indexed:
		out = enc.integer(enc.name(enc.object(out, 2), "index", true), w.batch.count)
		return enc.name(out, "value", false), 1
	case !isObject && !w.Items:
		return enc.name(enc.object(out, 1), "value", true), 1
	}
	return out, 0
}

func (w *writer) envelope(out []byte, t time.Time, id any) []byte {
	enc := w.Encoding
	out = enc.text(enc.name(out, "ts", false), t.UTC().Format(time.RFC3339Nano))
	out = enc.text(enc.name(out, sourceName, false), cmp.Or(w.given.Source, w.SourceTag, w.Envelope))
	out = enc.text(enc.name(out, "endpoint", false), w.endpoint)
	out = enc.name(out, "meta", false)
	if id == nil {
		out = enc.name(enc.object(out, 1), "request_id", true)
	} else {
		out = enc.text(enc.name(enc.object(out, 2), "id", true), template.Format(id))
		out = enc.name(out, "request_id", false)
	}
	return enc.close(enc.text(out, w.requestID))
}

// Fits reports whether a record can have a time: Fluent Bit keeps its seconds in 32 signed bits.
func Fits(t time.Time) bool { return t.Unix() > 0 && t.Unix() < math.MaxInt32 }

// timeOf returns an event's own time, else the default.
func (w *writer) timeOf(s *scanner, i int) time.Time {
	value := w.given.Time
	if value == nil {
		if w.Time == nil {
			return w.now
		}
		value = w.Time.of("time_path", s, i, &w.members, false)
	}
	if t, err := w.TimeFormat.Parse(value); err == nil && Fits(t) {
		w.batch.tally.Times.add(t)
		return t
	}
	w.batch.tally.NoTime++
	if value != nil && w.batch.tally.BadTime == "" {
		w.batch.tally.BadTime = template.Format(value)
	}
	return w.now
}

// ownID returns the id of the event at i, or nil when it has none.
func (w *writer) ownID(s *scanner, i int) any {
	if isID(w.given.ID) {
		return w.given.ID
	}
	if w.ID == nil {
		return nil
	}
	if value := w.ID.of("id_path", s, i, &w.members, true); isID(value) {
		return value
	}
	w.batch.tally.NoID++
	return nil
}

// value writes a result of a query as one record.
func (w *writer) value(v any, shape shape) {
	text, err := gojq.Marshal(v)
	must(err)
	w.text(text, shape)
}

// text writes a JSON text of our own making as one record.
func (w *writer) text(text []byte, shape shape) {
	s := newScanner(w.ctx, text)
	w.event(&s, 0, shape)
}

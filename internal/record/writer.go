package record

import (
	"context"
	"math"
	"time"

	"github.com/itchyny/gojq"
)

// A shape is how an event becomes a record.
type shape int

const (
	flat    shape = iota // an object as it is, anything else as {"value": …}
	indexed              // {"index": N, "value": …}
)

// A writer turns the events of one response into records. Every event passes through event as JSON
// text, wherever it comes from.
type writer struct {
	ctx      context.Context
	encoding Encoding
	now      time.Time
	batch    *Batch
}

// event writes the value at i as one record.
func (w *writer) event(s *scanner, i int, shape shape) (end int) {
	enc, depth := w.encoding, 0
	out, timeAt := enc.begin(w.batch.open.data)
	switch {
	case shape == indexed:
		out = enc.integer(enc.name(enc.object(out, 2), "index", true), w.batch.count)
		out, depth = enc.name(out, "value", false), 1
	case s.at(i) != '{':
		out, depth = enc.name(enc.object(out, 1), "value", true), 1
	}
	s.limit = i + MaxValue
	if out, end = enc.value(out, s, i, depth, nil); end > s.limit {
		must(errValueTooLarge)
	}
	s.limit = math.MaxInt
	enc.stamp(out, timeAt, w.now)
	must(w.batch.added(enc.end(out, depth)))
	return end
}

// value writes a result of a query as one record.
func (w *writer) value(v any, shape shape) {
	text, err := gojq.Marshal(v)
	must(err)
	s := newScanner(w.ctx, text, nil)
	w.event(&s, 0, shape)
}

package decode

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"http_loader/internal/decode/format"
	"http_loader/template"
	"http_loader/template/budget"
)

// A Feed makes one Batch of the events of a stream, which are given to it one by one.
type Feed struct {
	reading *reading
	scanner scanner
	need    *template.Need
}

// NewFeed returns an empty Feed. The caller closes its records.
func (r *Reader) NewFeed(ctx context.Context, from Origin) *Feed {
	writing := *r
	writing.Need = nil // Look builds that
	f := &Feed{reading: writing.reading(ctx, from), need: r.Need}
	f.scanner = f.reading.scannerOf(nil, nil)
	f.reading.scanner = &f.scanner
	return f
}

// scan runs a scan of one event.
func (f *Feed) scan(text []byte, scan func(s *scanner)) error {
	s := &f.scanner
	s.text, s.depth, s.built, s.nextCheck, s.limit = text, 0, 0, stride, math.MaxInt
	return catch(func() { scan(s) })
}

// Look returns what the reader needs of an event, and whether that is a JSON object or array.
func (f *Feed) Look(text []byte) (value any, isJSON bool, err error) {
	if !opens(text) {
		return nil, false, nil
	}
	err = f.scan(text, func(s *scanner) {
		var end int
		value, end = s.build(s.space(0), f.need)
		s.finish(end)
	})
	if isFlaw(err) {
		return nil, false, nil
	}
	return value, true, err
}

func opens(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && isOpener(text[0])
}

// Add writes the records of an event, with what Look has said of it. Those that have no id of their own are set apart
// from the same text at another place in the stream.
func (f *Feed) Add(text []byte, isJSON bool, place func() string) (err error) {
	b := f.Records()
	first := len(b.ids)
	if isJSON {
		err = f.addJSON(text)
	} else {
		err = f.addText(text)
	}
	for i := first; i < len(b.ids); i++ {
		if b.digests[i] == 0 {
			b.ids[i] = hash(append([]byte(place()), b.ids[i][:]...))
		}
	}
	return err
}

// addJSON writes an event as text if records does not fit it.
func (f *Feed) addJSON(text []byte) error {
	g := f.reading
	g.mismatch = nil
	err := f.scan(text, func(s *scanner) {
		start := s.space(0)
		if g.iterates && len(g.path) == 0 && s.at(start) == '{' { // as in any NDJSON, .[] goes over the lines
			g.rows(start)
		} else {
			g.value(start, false)
		}
	})
	if err != nil || g.mismatch == nil || budget.Exceeded(g.mismatch) {
		return cmp.Or(err, g.mismatch)
	}
	return f.addText(text)
}

// addText writes an event as {"log": text}.
func (f *Feed) addText(text []byte) error {
	to := f.reading.to
	to.batch.tally.Met++
	to.derived = false
	if opens(text) {
		to.batch.tally.AsText++
	}
	return f.scan(format.AppendLog(nil, text), func(s *scanner) { to.event(s, 0, flat) })
}

// Records returns what has been written.
func (f *Feed) Records() *Batch { return f.reading.to.batch }

// RefuseStream returns why a body that starts so is no stream of events, if that shows already.
func RefuseStream(head []byte) error {
	head = format.Sample{Head: headOf(head)}.Trimmed()
	if isHTML(head) {
		return errHTML
	}
	return refuseBinary(head)
}

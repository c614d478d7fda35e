// Package record turns response bodies into records.
//
// A body is spooled whole, and then converted in one pass into a Batch. So no record leaves before
// its body is known to be good, and memory does not grow with the body.
package record

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"http_loader/template"
)

// smallBody is the size up to which a Page keeps the whole text of its body.
const smallBody = 32 << 10

// A Reader reads the responses of one source. It is safe for concurrent use.
type Reader struct {
	Encoding Encoding
	Events   *Selection
	// Need is what the caller reads of a body.
	Need *template.Need
	// NeedsJSON makes a body that is not JSON an error, where it would be taken as text.
	NeedsJSON bool
	MaxSize   int64
	// Dir holds the files of large bodies.
	Dir string
}

// A Page is a body that has been read.
type Page struct {
	// Body is a JSON body cut down to the parts that are needed, the text of another, or nil for none.
	Body any
	// JSON is the whole of a small JSON body.
	JSON json.RawMessage
	// Records are its events. They are nil when the out template must be rendered for them.
	Records *Batch
	// Misfit says why the events could not be taken from a body that is otherwise good. The caller
	// may know better what such a body means.
	Misfit error
}

// Read reads a body to its end. The caller closes the page's records.
func (r *Reader) Read(ctx context.Context, body io.Reader, header http.Header) (*Page, error) {
	spooled, err := fill(body, r.MaxSize, r.Dir)
	if err != nil {
		return nil, err
	}
	defer spooled.close()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(spooled.mapped))

	s := newScanner(ctx, bytes.TrimPrefix(spooled.data, []byte("\ufeff")), spooled.release)
	page := &Page{}
	if s.space(0) == len(s.text) {
		if r.Events.query != nil {
			page.Records = newBatch(r.Dir)
		}
		return page, nil
	}
	err = catch(func() { r.readJSON(&s, page) })
	if err == nil {
		return page, nil
	}
	page.Records.Close()
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		return r.readText(&s, syntax, header)
	}
	return nil, err
}

func (r *Reader) writer(ctx context.Context) *writer {
	return &writer{ctx: ctx, encoding: r.Encoding, now: time.Now(), batch: newBatch(r.Dir)}
}

func (r *Reader) readJSON(s *scanner, page *Page) {
	start := s.space(0)
	w := walk{scanner: s, Selection: r.Events, to: r.writer(s.ctx)}
	page.Records = w.to.batch
	var end int
	if w.fast {
		page.Body, end = w.down(start, r.Need, w.path)
		s.finish(end)
	}
	if !w.taken {
		page.Body, end = s.again(start).build(start, r.Need.Merge(w.need))
		s.finish(end)
		if w.query != nil {
			w.misfit = w.evaluate(page.Body, w.to)
		} else {
			page.Records.Close()
			page.Records = nil
		}
	}
	if w.misfit != nil {
		page.Misfit = fmt.Errorf("the body does not fit %s: %w", r.Events.name, w.misfit)
	}
	if len(s.text) <= smallBody {
		page.JSON = bytes.Clone(s.text)
	}
}

// readText takes a body that is not JSON as text, unless JSON is what was meant or is needed.
func (r *Reader) readText(s *scanner, syntax *syntaxError, header http.Header) (*Page, error) {
	first := s.at(s.space(0))
	startsAsJSON := first == '{' || first == '['
	saysJSON := strings.Contains(strings.ToLower(header.Get("Content-Type")), "json")
	switch {
	case startsAsJSON && (r.NeedsJSON || syntax.cutOff || saysJSON && !syntax.trailing):
		return nil, syntax
	case r.NeedsJSON && first == '<':
		return nil, errors.New("the body is HTML or XML where JSON is expected: a login or maintenance page?")
	case r.NeedsJSON:
		return nil, fmt.Errorf("the body is not JSON; its content type is %q", header.Get("Content-Type"))
	case len(s.text) > MaxValue:
		return nil, errValueTooLarge
	}
	return &Page{Body: string(s.text)}, nil
}

// Rendered returns the records for the text of an out template. The caller closes them.
func (r *Reader) Rendered(ctx context.Context, text string) (*Batch, error) {
	if text == "" {
		return nil, nil
	}
	s := newScanner(ctx, []byte(text), nil)
	w := walk{scanner: &s, Selection: &Selection{shape: indexed}, to: r.writer(ctx)}
	err := catch(func() {
		_, end := w.down(0, nil, nil)
		if s.finish(end); !w.taken {
			w.to.event(&s, 0, flat)
		}
	})
	if _, ok := errors.AsType[*syntaxError](err); ok {
		w.to.batch.Close()
		w.to = r.writer(ctx)
		err = catch(func() { w.to.value(text, flat) })
	}
	if err != nil {
		w.to.batch.Close()
		return nil, err
	}
	return w.to.batch, nil
}

// Parse returns a small body as templates see it: parsed when it is JSON, else its text.
func Parse(body []byte) any {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if len(body) == 0 {
		return nil
	}
	var value any
	s := newScanner(context.Background(), body, nil)
	err := catch(func() {
		var end int
		value, end = s.whole(s.space(0))
		s.finish(end)
	})
	if err != nil {
		return string(body)
	}
	return value
}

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
	"mime"
	"net/http"
	"runtime/debug"
	"time"

	"http_loader/internal/timefmt"
	"http_loader/template"
)

const (
	// smallBody is the size up to which a Page keeps the whole text of its body.
	smallBody = 32 << 10
	// mostRewritten bounds the JSON that another format is rewritten as, in multiples of the size limit.
	mostRewritten = 8
)

// A Reader reads one kind of response. It is safe for concurrent use.
type Reader struct {
	Format      Format
	Compression Compression
	MaxSize     int64
	// Dir holds the files of large bodies.
	Dir string
	// Need is what the caller reads of a body.
	Need *template.Need
	// NeedsJSON makes it an error when the body for an out template is not JSON, where it would be text.
	NeedsJSON bool

	Events   *Selection
	Encoding Encoding
	// Items says that the events are things to fetch: they are written bare, and have ids of their own kind.
	Items bool
	// Envelope, unless empty, is the source's name, and has each event wrapped.
	Envelope string

	Time       *Field
	TimeFormat timefmt.Format
	// DefaultTime is for an event without a time. The zero time means now.
	DefaultTime time.Time
	// NotAfter, unless zero, leaves out later events.
	NotAfter time.Time

	// Identify gives each record an id: by ID, else by its text.
	Identify bool
	ID       *Field
	// Sum asks for Tally.Sum.
	Sum bool
	// KeepText and KeepEvents ask for Page.Text and Page.Events, which a script reads.
	KeepText, KeepEvents bool
}

// An Origin is where a body came from.
type Origin struct {
	Status   int
	Header   http.Header
	Endpoint string // the URL, without its query
}

func (o Origin) label() label {
	name := o.Endpoint
	if _, params, err := mime.ParseMediaType(o.Header.Get("Content-Disposition")); err == nil && params["filename"] != "" {
		name = params["filename"]
	}
	return newLabel(o.Header.Get("Content-Type"), name)
}

// A Page is a body that has been read.
type Page struct {
	// Body is a body cut down to the parts that are needed, a text, or nil for none. Of several
	// documents it is the last.
	Body any
	// JSON is the whole of a small JSON body.
	JSON json.RawMessage
	// Records are its events. They are nil when the out template must be rendered for them.
	Records *Batch
	// Misfit says why the events could not be taken from a body that is otherwise good. The caller
	// may know better what such a body means.
	Misfit error
	// Text is all of the body, unpacked. Of several documents it is the last.
	Text []byte
	// Events are what the records were made from, each with its own time if it has one.
	Events []Event
}

// Read reads a body to its end. The caller closes the page's records.
func (r *Reader) Read(ctx context.Context, body io.Reader, from Origin) (*Page, error) {
	spooled, err := fill(body, r.MaxSize, r.Dir)
	if err != nil {
		return nil, err
	}
	defer spooled.close()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may be on a failing disk

	g := reading{walk: walk{Selection: r.Events, to: r.writer(ctx, from)}}
	u := unpacker{ctx: ctx, dir: r.Dir, limit: r.MaxSize, unused: r.MaxSize, visit: g.document}
	if err := u.body(spooled, from.label(), r.Compression); err != nil {
		g.to.batch.Close()
		return nil, err
	}
	if g.documents == 0 && g.query != nil && len(g.path) > 0 && from.Status == http.StatusOK {
		// Nothing at all, where an object is expected, is more likely a fault than an empty page.
		if catch(func() { g.misfit = g.evaluate(nil, g.to) }) != nil || g.misfit != nil {
			g.misfit = errors.New("it is empty (end the query with // [] if that means no events)")
		}
	}
	if g.misfit != nil {
		g.page.Misfit = fmt.Errorf("the body does not fit %s: %w", r.Events.name, g.misfit)
	}
	if g.page.Records = g.to.batch; g.query == nil && !g.taken {
		g.page.Records.Close()
		g.page.Records = nil
	}
	g.page.Text, g.page.Events = g.kept, g.to.kept
	return &g.page, nil
}

// A reading is one body being read.
type reading struct {
	walk
	page      Page
	documents int
	kept      []byte
}

// document reads one text: the body, or a file in it.
func (g *reading) document(text *spool, l label) error {
	s := newScanner(g.to.ctx, text.text(), text.release)
	if s.space(0) == len(s.text) {
		return nil
	}
	if g.to.KeepText {
		if len(s.text) > MaxValue {
			return fmt.Errorf("%w: a script takes at most %d MiB; ask for smaller pages", ErrTooLarge, MaxValue>>20)
		}
		g.kept = bytes.Clone(s.text)
	}
	if g.documents++; g.query == nil {
		return g.forTemplate(&s, l)
	}
	format, err := detect(s.text, l, g.to.Format, !g.fast || len(g.path) == 0)
	if err != nil {
		return err
	}
	if format != JSON && format != NDJSON {
		rewritten, err := g.rewrite(text, format, l)
		if err != nil {
			return err
		}
		defer rewritten.close()
		s = newScanner(g.to.ctx, rewritten.data, rewritten.release)
	}
	return catch(func() { g.values(&s, format) })
}

func (g *reading) rewrite(text *spool, format Format, l label) (*spool, error) {
	to := newSpool(mostRewritten*g.to.MaxSize, g.to.Dir)
	from := interruptible{g.to.ctx, text.reader()}
	var err error
	switch format {
	case CSV:
		err = fromCSV(to, from, text.text())
	case XML:
		err = fromXML(to, from, l, g.path)
	default:
		err = fromText(to, from)
	}
	if err != nil {
		to.close()
		return nil, err
	}
	return to.seal()
}

// values reads a text of one JSON value, or of several.
func (g *reading) values(s *scanner, format Format) {
	g.scanner = s
	start := s.space(0)
	// Objects that follow each other are rows, and are as the elements of an array to a query.
	if s.at(start) == '{' && len(g.path) == 0 && (g.iterates || !g.fast) && (format == NDJSON || g.several(start)) {
		g.rows(start)
		return
	}
	for i := start; i < len(s.text); i = s.space(i) {
		if i > start && s.at(i) != '{' && s.at(i) != '[' {
			s.finish(i)
		}
		if i > s.horizon {
			s.check(i)
		}
		i = g.value(i, i == start)
	}
}

// several reports whether more follows the value at i.
func (g *reading) several(i int) bool {
	s := g.again(i)
	return s.space(s.skip(i)) < len(s.text)
}

// value reads one JSON value, by the fast path if that applies to it.
func (g *reading) value(start int, first bool) (end int) {
	g.taken = false
	if g.fast {
		g.page.Body, end = g.down(start, g.to.Need, g.path)
	}
	if !g.taken {
		g.page.Body, end = g.again(start).build(start, g.to.Need.Merge(g.need))
		if g.query != nil && g.misfit == nil {
			g.misfit = g.evaluate(g.page.Body, g.to)
		}
	}
	if g.page.JSON = nil; first && g.documents == 1 && len(g.text) <= smallBody && g.space(end) == len(g.text) {
		g.page.JSON = bytes.Clone(g.text)
	}
	return end
}

// rows reads values that stand for the elements of an array.
func (g *reading) rows(i int) {
	var all []any
	if !g.fast {
		g.limit = i + MaxValue
	}
	for ; i < len(g.text); i = g.space(i) {
		if i > g.horizon {
			g.check(i)
		}
		if g.fast {
			i = g.element(i)
		} else {
			var row any
			row, i = g.whole(i)
			all = append(all, row)
		}
	}
	if !g.fast && g.misfit == nil {
		g.page.Body, g.misfit = all, g.evaluate(all, g.to)
	}
}

// forTemplate reads the body for an out template: as JSON, or else as text, unless JSON is what was
// meant or is needed.
func (g *reading) forTemplate(s *scanner, l label) error {
	if g.documents > 1 {
		return errors.New("out cannot read several files; use records")
	}
	g.scanner = s
	err := catch(func() { s.finish(g.value(s.space(0), true)) })
	syntax, notJSON := errors.AsType[*syntaxError](err)
	if !notJSON {
		return err
	}
	head := s.text[s.space(0):]
	switch needed := g.to.NeedsJSON; {
	case (head[0] == '{' || head[0] == '[') && (needed || syntax.cutOff || l.says("json") && !syntax.trailing):
		return syntax
	case needed && isHTML(head):
		return errHTML
	case needed:
		return fmt.Errorf("the body is not JSON; its content type is %q", l.mediaType)
	case len(s.text) > MaxValue:
		return errValueTooLarge
	}
	g.page, g.taken, g.misfit = Page{Body: string(s.text)}, false, nil
	return nil
}

// Rendered returns the records for the text of an out template. The caller closes them.
func (r *Reader) Rendered(ctx context.Context, text string) (*Batch, error) {
	if text == "" {
		return nil, nil
	}
	s := newScanner(ctx, []byte(text), nil)
	w := walk{scanner: &s, Selection: &Selection{shape: indexed}, to: r.writer(ctx, Origin{})}
	err := catch(func() {
		_, end := w.down(0, nil, nil)
		if s.finish(end); !w.taken {
			w.to.event(&s, 0, flat)
		}
	})
	if _, ok := errors.AsType[*syntaxError](err); ok {
		w.to.batch.Close()
		w.to = r.writer(ctx, Origin{})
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
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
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

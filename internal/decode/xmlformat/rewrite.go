// Package xmlformat reads XML documents.
package xmlformat

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"http_loader/internal/decode/format"
)

// Format makes objects of elements, and a list of those that records leads to.
type Format struct{}

// Detect takes a text that starts as a document does. One that is named as a log needs a declaration.
func (Format) Detect(s format.Sample) bool {
	if s.IsFile && s.Says("log") {
		return bytes.HasPrefix(s.Trimmed(), []byte("<?xml"))
	}
	return s.LooksLikeXML() && (s.Says("xml") || len(s.Path) > 0 || isDocument(s.Trimmed()))
}

// Open never fails.
func (Format) Open(s format.Sample) (format.Decoder, error) {
	return format.Decoder{Rewrite: func(to io.Writer, from format.Document) (doubt, err error) { return rewrite(to, from, s) }}, nil
}

var declaration = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)

// Charset returns the one that a text declares, if it is XML. If UTF-16 can be read as ASCII, it is not true.
func Charset(head []byte) string {
	head = bytes.TrimLeft(head, " \t\r\n")
	if !bytes.HasPrefix(head, []byte("<?xml")) {
		return ""
	}
	declared := declaration.FindSubmatch(head)
	if declared == nil || bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf-16")) {
		return ""
	}
	return string(declared[1])
}

// maxDepth is tighter than JSON's, as each level copies what is below it.
const maxDepth = 100

// A rewriter rewrites a document as JSON. The elements at path are written as they end, always in
// an array, so that only the rest of the document is ever held.
type rewriter struct {
	to      io.Writer
	out     []byte // is reused for each write
	events  int    // written so far
	path    []string
	open    []*element // the document itself, then each element that has not ended
	trail   []*element // those that the path has led through
	spare   []*element // those that have been written
	started bool
	held    int // bytes of the document that are neither events nor written

	from                 format.Document
	metered              meter
	tokenStart, tokenEnd int
	// Hidden counts the open elements below maxDepth, the first of which is at hiddenStart.
	hidden, hiddenStart int
}

func rewrite(to io.Writer, from format.Document, s format.Sample) (doubt, err error) {
	document := &element{}
	x := rewriter{to: to, from: from, path: s.Path, open: []*element{document}}
	if len(s.Path) > 0 {
		x.follow(document)
	}
	err = x.takeAll()
	switch {
	case err != nil:
	case len(x.open) > 1:
		err = fmt.Errorf("<%s> is not closed", tagOf(x.open[len(x.open)-1].name))
	case !x.started:
		err = errors.New("it has no element")
	default:
		if last := len(s.Path) - 1; x.isEmptyPage() {
			doubt = misspelt(x.trail[last], s.Path[last], s.Fields)
		}
		return doubt, x.finish(document)
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New(syntax.Msg)
	}
	return nil, &format.Fault{Offset: x.tokenStart, Err: err}
}

// takeAll takes every token. A decoder cannot go on after a fault, so a new one starts behind each.
func (x *rewriter) takeAll() error {
	for {
		refusal, err := x.takeWellFormed()
		if refusal == nil || err != nil {
			return err
		}
		if read, err := x.takeLeniently(); !read {
			return cmp.Or(err, refusal)
		}
	}
}

// takeWellFormed takes tokens up to the end, or to one that the decoder refuses.
func (x *rewriter) takeWellFormed() (refusal, err error) {
	start := x.tokenEnd
	x.metered.restart(x.from.From(start), start)
	decoder := xml.NewDecoder(&x.metered)
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // it is UTF-8 by now
	for {
		token, err := decoder.RawToken() // Token would also resolve namespaces, which are dropped
		x.tokenStart, x.tokenEnd = x.tokenEnd, start+int(decoder.InputOffset())
		switch {
		case x.metered.err != nil:
			return nil, x.metered.err
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return err, nil
		}
		if err := x.take(token); err != nil {
			return nil, err
		}
	}
}

// follow notes an element on the path.
func (x *rewriter) follow(e *element) {
	x.trail = append(x.trail, e)
	e.onPath, e.isParent = true, len(x.trail) == len(x.path)
}

// opening returns what stands before the first event: the objects on the path, and a bracket.
func (x *rewriter) opening() (out []byte) {
	for _, name := range x.path {
		out = format.AppendName(append(out, '{'), name)
	}
	return append(out, '[')
}

func (x *rewriter) write(out []byte) error {
	x.out = out
	_, err := x.to.Write(out)
	return err
}

func (x *rewriter) take(token xml.Token) error {
	depth := len(x.open) - 1
	if _, starts := token.(xml.StartElement); x.hidden > 0 || starts && depth == maxDepth {
		x.hide(token)
		return nil
	}
	current := x.open[depth]
	switch token := token.(type) {
	case xml.StartElement:
		return x.start(token, current)
	case xml.CharData:
		if depth == 0 && !format.IsBlank(token) {
			return errors.New("text stands outside its elements")
		}
		if len(current.text) > 0 || !format.IsBlank(token) {
			current.text = append(current.text, token...)
		}
	case xml.EndElement:
		return x.end(token)
	}
	return nil
}

func (x *rewriter) end(token xml.EndElement) (err error) {
	// The buffers of a larger element are not kept for another.
	const mostBytes, mostMembers = 8 << 10, 128
	depth := len(x.open) - 1
	e := x.open[depth]
	if depth == 0 {
		return fmt.Errorf("</%s> closes nothing", tagOf(token.Name))
	} else if token.Name != e.name {
		if ended, err := x.endWithinEvent(token); ended {
			return err
		}
		return fmt.Errorf("<%s> is closed by </%s>", tagOf(e.name), tagOf(token.Name))
	}
	x.open = x.open[:depth]
	parent := x.open[depth-1]
	parent.flawed = parent.flawed || e.flawed
	if e.flawed && !e.onPath && depth <= format.EventDepth {
		x.from.Mended(e.appendJSON(nil), x.from.Text[e.start:x.tokenEnd])
	}
	var length int
	switch {
	case e.onPath:
		return nil
	case x.isEvent(e, parent):
		x.metered.read = x.held
		x.out = append(x.out[:0], ',')
		if x.events == 0 {
			x.out = x.opening()
		}
		x.events++
		err = x.write(e.appendJSON(x.out))
		length = len(x.out)
	default:
		length = parent.addChild(e)
		if parent.onPath {
			x.held += length
		}
	}
	if max(length, len(e.text)) <= mostBytes && len(e.members) <= mostMembers {
		x.spare = append(x.spare, e)
	}
	return err
}

func (x *rewriter) isEvent(e, parent *element) bool {
	return parent.isParent && e.name.Local == x.path[len(x.path)-1]
}

// tagOf returns a name as it is written.
func tagOf(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }

func (x *rewriter) start(token xml.StartElement, parent *element) error {
	depth := len(x.open) - 1
	var e *element
	if last := len(x.spare) - 1; last >= 0 {
		e, x.spare = x.spare[last], x.spare[:last]
	} else {
		e = &element{}
	}
	e.reuse(token.Name, x.tokenStart)
	x.started = true
	for _, attribute := range token.Attr {
		if attribute.Name.Space != "xmlns" && attribute.Name.Local != "xmlns" {
			m := e.add(memberKey{name: attribute.Name.Local, isAttribute: true})
			m.values = format.AppendQuoted(m.values, attribute.Value)
		}
	}
	if parent.onPath && !parent.isParent && e.name.Local == x.path[depth] {
		if len(x.trail) > depth+1 {
			return fmt.Errorf("<%s> stands twice on the way to the events; end the path there and go on with []", e.name.Local)
		}
		x.follow(e)
	}
	x.open = append(x.open, e)
	return nil
}

// isEmptyPage reports whether the events' parent is there, and has none.
func (x *rewriter) isEmptyPage() bool {
	return x.events == 0 && len(x.path) > 1 && len(x.trail) == len(x.path)
}

// finish writes the rest of the document. XML cannot write an empty list, so a parent without events has one.
func (x *rewriter) finish(document *element) error {
	if x.events == 0 && !x.isEmptyPage() {
		for i := len(x.trail) - 1; i > 0; i-- {
			x.trail[i-1].addChild(x.trail[i])
		}
		return x.write(document.appendJSON(nil))
	}
	var out []byte
	if x.events == 0 {
		out = x.opening()
	}
	out = append(out, ']')
	for _, e := range slices.Backward(x.trail) {
		out = append(e.appendMembers(out, ','), '}')
	}
	return x.write(out)
}

// A meter fails a reader that is read too far without a reset, as the decoder holds a whole token.
type meter struct {
	io.Reader
	read   int
	offset int   // in the document
	err    error // other than the end
}

// restart goes on from an offset. What was read beyond that no longer counts.
func (m *meter) restart(from io.Reader, offset int) {
	m.Reader, m.read, m.offset = from, m.read-(m.offset-offset), offset
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > format.MaxValue {
		m.err = format.ErrValueTooLarge
		return 0, m.err
	}
	n, err := m.Reader.Read(p)
	m.read, m.offset = m.read+n, m.offset+n
	if !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

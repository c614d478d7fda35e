// Package xmlformat reads XML documents.
package xmlformat

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"http_loader/internal/decode/format"
)

// Format makes objects of elements, and a list of those that records leads to.
type Format struct{}

// Detect takes a text that starts with a tag. A log file may start with <, so that needs a declaration.
func (Format) Detect(s format.Sample) bool {
	if s.IsFile && s.Says("log") {
		return bytes.HasPrefix(s.Trimmed(), []byte("<?xml"))
	}
	return s.LooksLikeXML()
}

// Open never fails.
func (Format) Open(s format.Sample) (format.Decoder, error) {
	return format.Decoder{Rewrite: func(to io.Writer, from io.Reader) (doubt, err error) { return rewrite(to, from, s) }}, nil
}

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
}

func rewrite(to io.Writer, from io.Reader, s format.Sample) (doubt, err error) {
	metered := &meter{Reader: from}
	decoder := xml.NewDecoder(metered)
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		// The text is UTF-8 already if HTTP named a charset, or if it says UTF-16 and this could be read.
		if s.Charset != "" || strings.HasPrefix(strings.ToLower(charset), "utf-16") {
			return input, nil
		}
		declared, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return declared.NewDecoder().Reader(input), nil
	}
	document := &element{}
	x := rewriter{to: to, path: s.Path, open: []*element{document}}
	if len(s.Path) > 0 {
		x.follow(document)
	}
	for {
		token, err := decoder.RawToken() // Token would also resolve namespaces, which are dropped
		switch {
		case err == nil:
			if err = x.take(token, metered); err == nil {
				continue
			}
		case errors.Is(err, io.EOF) && len(x.open) > 1:
			err = fmt.Errorf("<%s> is not closed", tagOf(x.open[len(x.open)-1].name))
		case errors.Is(err, io.EOF) && x.started:
			if last := len(s.Path) - 1; x.isEmptyPage() {
				doubt = misspelt(x.trail[last], s.Path[last], s.Fields)
			}
			return doubt, x.finish(document)
		case errors.Is(err, io.EOF):
			err = errors.New("it has no element")
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		line, column := decoder.InputPos()
		return nil, fmt.Errorf("the XML is malformed or cut off at line %d, column %d: %w", line, column, err)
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

func (x *rewriter) take(token xml.Token, metered *meter) error {
	depth := len(x.open) - 1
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
		return x.end(token, metered)
	}
	return nil
}

func (x *rewriter) end(token xml.EndElement, metered *meter) (err error) {
	// The buffers of a larger element are not kept for another.
	const mostBytes, mostMembers = 8 << 10, 128
	depth := len(x.open) - 1
	e := x.open[depth]
	if depth == 0 {
		return fmt.Errorf("</%s> closes nothing", tagOf(token.Name))
	} else if token.Name != e.name {
		return fmt.Errorf("<%s> is closed by </%s>", tagOf(e.name), tagOf(token.Name))
	}
	x.open = x.open[:depth]
	var length int
	switch parent := x.open[depth-1]; {
	case e.onPath:
		return nil
	case parent.isParent && e.name.Local == x.path[len(x.path)-1]:
		metered.read = x.held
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

// tagOf returns a name as it is written.
func tagOf(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }

func (x *rewriter) start(token xml.StartElement, parent *element) error {
	// Each level copies what is below it, so the limit is tighter than JSON's.
	const maxDepth = 100
	depth := len(x.open) - 1
	if depth >= maxDepth {
		return fmt.Errorf("it nests deeper than the limit of %d levels", maxDepth)
	}
	var e *element
	if last := len(x.spare) - 1; last >= 0 {
		e, x.spare = x.spare[last], x.spare[:last]
	} else {
		e = &element{}
	}
	e.reuse(token.Name)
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
	read int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > format.MaxValue {
		return 0, format.ErrValueTooLarge
	}
	n, err := m.Reader.Read(p)
	m.read += n
	return n, err
}

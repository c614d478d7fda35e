package record

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// An element becomes its text if that is all it has. Otherwise it is an object: attributes as "@name",
// its text as "#text", and children by name, in an array when there are several.
type element struct {
	name     string
	members  []*member // in the order in which they first stand
	byName   map[string]*member
	text     []byte
	onPath   bool // the events are below it
	isParent bool // they are its children
}

type member struct {
	name   string
	values [][]byte // as JSON
}

func (e *element) add(name string, value []byte) {
	const few = 8 // up to here, a search beats a map
	i := slices.IndexFunc(e.members[:min(len(e.members), few)], func(m *member) bool { return m.name == name })
	m := e.byName[name]
	if i >= 0 {
		m = e.members[i]
	}
	if m == nil {
		m = &member{name: name}
		if e.members = append(e.members, m); len(e.members) > few {
			if e.byName == nil {
				e.byName = map[string]*member{}
			}
			e.byName[name] = m
		}
	}
	m.values = append(m.values, value)
}

// appendMembers appends each member after a separator: first, then commas.
func (e *element) appendMembers(out []byte, first byte) []byte {
	if text := bytes.TrimSpace(e.text); len(text) > 0 {
		e.add("#text", AppendQuoted(nil, text))
	}
	for _, m := range e.members {
		out, first = append(AppendQuoted(append(out, first), m.name), ':'), ','
		if len(m.values) == 1 {
			out = append(out, m.values[0]...)
		} else {
			out = append(append(append(out, '['), bytes.Join(m.values, []byte(","))...), ']')
		}
	}
	return out
}

func (e *element) appendJSON(out []byte) []byte {
	if len(e.members) == 0 && e.onPath && len(e.text) == 0 {
		return append(out, "{}"...)
	}
	if len(e.members) == 0 {
		return AppendQuoted(out, bytes.TrimSpace(e.text))
	}
	return append(e.appendMembers(out, '{'), '}')
}

// An xmlRewriter rewrites a document as JSON. The elements at path are written as they end, always in
// an array, so that only the rest of the document is ever held.
type xmlRewriter struct {
	rows    arrayWriter
	path    []string
	open    []*element // the document itself, then each element that has not ended
	trail   []*element // those that the path has led through
	started bool
	held    int // bytes of the document that are neither events nor written
}

func fromXML(to *spool, from io.Reader, l label, path []string) error {
	metered := &meter{Reader: from}
	decoder := xml.NewDecoder(metered)
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		// HTTP's word stands over the document's, and one whose declaration could be read is not UTF-16.
		if l.charset != "" || strings.HasPrefix(strings.ToLower(charset), "utf-16") {
			return input, nil
		}
		declared, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return declared.NewDecoder().Reader(input), nil
	}
	document := &element{}
	x := xmlRewriter{rows: arrayWriter{to: to}, path: path, open: []*element{document}}
	if len(path) > 0 {
		x.follow(document)
	}
	for {
		token, err := decoder.Token()
		switch {
		case err == nil:
			if err = x.take(token, metered); err == nil {
				continue
			}
		case errors.Is(err, io.EOF) && x.started:
			return x.finish(document)
		case errors.Is(err, io.EOF):
			err = errors.New("it has no element")
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		line, column := decoder.InputPos()
		return fmt.Errorf("the XML is malformed or cut off at line %d, column %d: %w", line, column, err)
	}
}

// follow notes an element on the path.
func (x *xmlRewriter) follow(e *element) {
	x.trail = append(x.trail, e)
	e.onPath, e.isParent = true, len(x.trail) == len(x.path)
}

// enter opens the objects on the path, unless an event has done so.
func (x *xmlRewriter) enter() {
	if x.rows.count > 0 {
		return
	}
	for _, name := range x.path {
		x.rows.to.data = append(AppendQuoted(append(x.rows.to.data, '{'), name), ':')
	}
}

func (x *xmlRewriter) take(token xml.Token, metered *meter) error {
	depth := len(x.open) - 1
	current := x.open[depth]
	switch token := token.(type) {
	case xml.StartElement:
		return x.start(token, current)
	case xml.CharData:
		if depth == 0 && !isBlank(token) {
			return errors.New("text stands outside its elements")
		}
		if len(current.text) > 0 || !isBlank(token) {
			current.text = append(current.text, token...)
		}
	case xml.EndElement:
		x.open = x.open[:depth]
		switch parent := x.open[depth-1]; {
		case current.onPath:
		case x.isEvent(parent, current.name):
			metered.read = x.held
			x.enter()
			return x.rows.to.grew(current.appendJSON(x.rows.begin()))
		default:
			value := current.appendJSON(nil)
			if parent.add(current.name, value); parent.onPath {
				x.held += len(value)
			}
		}
	}
	return nil
}

func (x *xmlRewriter) isEvent(parent *element, name string) bool {
	return parent.isParent && name == x.path[len(x.path)-1]
}

func (x *xmlRewriter) start(token xml.StartElement, parent *element) error {
	// Each level copies what is below it, so the limit is tighter than JSON's.
	const maxDepth = 100
	depth := len(x.open) - 1
	if depth >= maxDepth {
		return fmt.Errorf("it nests deeper than the limit of %d levels", maxDepth)
	}
	e := &element{name: token.Name.Local}
	x.started = true
	for _, attribute := range token.Attr {
		if attribute.Name.Space != "xmlns" && attribute.Name.Local != "xmlns" {
			e.add("@"+attribute.Name.Local, AppendQuoted(nil, attribute.Value))
		}
	}
	if parent.onPath && !parent.isParent && e.name == x.path[depth] {
		if len(x.trail) > depth+1 {
			return fmt.Errorf("<%s> stands twice on the way to the events; end the path there and go on with []", e.name)
		}
		x.follow(e)
	}
	x.open = append(x.open, e)
	return nil
}

// finish writes the rest of the document. XML cannot write an empty list, so a parent without events has one.
func (x *xmlRewriter) finish(document *element) error {
	to := x.rows.to
	if x.rows.count == 0 && (len(x.path) < 2 || len(x.trail) < len(x.path)) {
		for i := len(x.trail) - 1; i > 0; i-- {
			x.trail[i-1].add(x.trail[i].name, x.trail[i].appendJSON(nil))
		}
		return to.grew(document.appendJSON(to.data))
	}
	x.enter()
	if err := x.rows.finish(); err != nil {
		return err
	}
	for _, e := range slices.Backward(x.trail) {
		to.data = append(e.appendMembers(to.data, ','), '}')
	}
	return to.grew(to.data)
}

// A meter fails a reader that is read too far without a reset, as the decoder holds a whole token.
type meter struct {
	io.Reader
	read int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > MaxValue {
		return 0, errValueTooLarge
	}
	n, err := m.Reader.Read(p)
	m.read += n
	return n, err
}

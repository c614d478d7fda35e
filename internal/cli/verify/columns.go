package verify

import (
	"context"
	"strings"

	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/storage"
	"http_loader/template"
)

const (
	// maxColumns bounds those that are looked at, as the names of JSON members may be data.
	maxColumns = 10_000
	// maxMarkBytes bounds the memory of those that hold some id.
	maxMarkBytes = 64 << 20
	// computedName is the column of what id_path gives for an object.
	computedName = "(id_path)"
)

// A column is the values at one place of a table's rows, or at one path of JSON.
type column struct {
	name     string
	children map[string]*column
	// expected says that the config or the user names it, and ignored that the user names another.
	expected, ignored bool

	values int
	marks  marks // nil until it has an id
	// found counts the API's ids in it. Of those, unguessable are no numbers, and ours are those of id_field.
	found, unguessable, ours int

	// scientific is a value like 1.23E+17, and rounded one that may have lost its last digits. Neither is an id.
	scientific, rounded string
	// precise says that it has a long number that cannot have been rounded.
	precise bool
}

// columns holds every value of an export against the API's ids.
type columns struct {
	ctx    context.Context
	index  index
	shape  *shape
	naming engine.Naming
	only   string // the user's choice
	// idName is the member that id_path reads. Where it does more than that, idField is set.
	idName  string
	idField *decode.Field

	root      column
	list      []*column
	markBytes int
	// overflowed says that some column has been passed over.
	overflowed bool
}

func (all *columns) readIDPath() {
	query, err := template.CompileQuery(all.naming.IDPath)
	if all.naming.IDPath == "" || err != nil { // the source has compiled it
		return
	}
	path, isPath := query.Path()
	all.idName = strings.Join(path, ".")
	if !isPath || all.shape.has['{'] || all.shape.has['['] {
		all.idField = decode.NewField(query)
	}
}

func endsWith(name, last string) bool {
	return last != "" && (strings.EqualFold(name, last) || strings.HasSuffix(name, "."+last))
}

// add returns a new column, or nil if there are too many.
func (all *columns) add(name string) *column {
	if len(all.list) == maxColumns {
		all.overflowed = true
		return nil
	}
	c := &column{name: name, expected: endsWith(name, all.idName) || endsWith(name, computedName)}
	if all.only != "" {
		c.expected = endsWith(name, all.only)
		c.ignored = !c.expected
	}
	all.list = append(all.list, c)
	return c
}

func (c *column) child(all *columns, name string) *column {
	child := c.children[name]
	if child != nil {
		return child
	}
	child = all.add(strings.TrimPrefix(c.name+"."+name, "."))
	if c.children == nil {
		c.children = map[string]*column{}
	}
	if child != nil {
		c.children[name] = child
		child.ignored = child.ignored && (all.only == "" || !c.expected)
	}
	return child
}

// take gives a column a value, which may be a whole record.
func (all *columns) take(c *column, text []byte) {
	if c == &all.root {
		c = c.child(all, "values")
	}
	if c != nil && len(text) > 0 && !all.takeID(c, text) {
		all.takeEmbedded(c, text)
	}
}

// takeID reports whether a value is one of the API's ids.
func (all *columns) takeID(c *column, text []byte) bool {
	if c == nil || c.ignored {
		return false
	}
	c.values++
	found := all.look(c, text)
	if bare := plain(text); !found && len(bare) != len(text) {
		text, found = bare, all.look(c, bare)
	}
	switch {
	case len(text) > exactDigits && !c.precise && isDigits(text):
		c.precise = !looksRounded(text)
		if !found {
			c.rounded = string(text)
		}
	case !found && c.scientific == "" && isScientific(text):
		c.scientific = string(text)
	}
	return found
}

func (all *columns) look(c *column, text []byte) bool {
	if id, is := all.naming.Salt.Parse(text); is && all.naming.IDField != "" && all.mark(c, id, true, true) {
		return true
	}
	return all.shape.fits(text) && all.mark(c, decode.EventID(text), false, !isDigits(text))
}

func (all *columns) mark(c *column, id storage.ID, ours, unguessable bool) bool {
	start, end := all.index.find(id)
	if start == end {
		return false
	}
	if c.marks == nil {
		if all.markBytes > maxMarkBytes {
			all.overflowed = true
			return true
		}
		c.marks = newMarks(all.index)
		all.markBytes += 8 * len(c.marks)
	}
	if !c.marks.mark(start, end) {
		return true
	}
	c.found++
	if unguessable {
		c.unguessable++
	}
	if ours {
		c.ours++
	}
	return true
}

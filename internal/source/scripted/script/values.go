package script

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

// largestExact is the largest integer that JavaScript tells from its neighbors.
const largestExact = 1<<53 - 1

// parsed returns the value of a JSON text, or else the text.
func (c *call) parsed(text []byte) goja.Value { return c.rootOf(newDocument(text), text) }

func (c *call) rootOf(d *document, text []byte) goja.Value {
	if d == nil {
		return c.vm.ToValue(string(text))
	}
	return c.value(d, d.root())
}

// value returns a part of a document. The members of an object are converted only as they are read.
func (c *call) value(d *document, s span) goja.Value {
	switch d.text[s.start] {
	case '{':
		return c.vm.NewDynamicObject(&lazyObject{c: c, d: d, span: s})
	case '[':
		var elements []any
		for element := range d.inside(s) {
			c.stopOn(c.meter.Step())
			elements = append(elements, c.value(d, element))
		}
		return c.vm.NewArray(elements...)
	case '"':
		return c.vm.ToValue(string(d.unquoted(s)))
	case 't', 'f':
		return c.vm.ToValue(d.text[s.start] == 't')
	case 'n':
		return goja.Null()
	}
	return c.number(d.bytes(s))
}

func (c *call) number(text []byte) goja.Value {
	number, _ := strconv.ParseFloat(string(text), 64) // too large a one is infinite, as in JavaScript
	if -largestExact <= number && number <= largestExact || bytes.ContainsAny(text, ".eE") {
		return c.vm.ToValue(number)
	}
	return c.largeInteger(string(text))
}

// replaceParse has JSON.parse keep large integers, and refuse a nesting that would overflow Go's stack.
func (c *call) replaceParse() {
	object := c.vm.Get("JSON").ToObject(c.vm)
	builtIn := c.function(object.Get("parse"))
	c.set(object, "parse", func(in goja.FunctionCall) goja.Value {
		c.reserve(parsedPerByte * lengthOfText(in.Argument(0)))
		text := []byte(in.Argument(0).String())
		d := newDocument(text)
		if d == nil {
			panic(must(c.vm.New(c.vm.Get("SyntaxError"), c.vm.ToValue("the text is not JSON: "+whyNotJSON(text)))))
		}
		if reviver := in.Argument(1); !absent(reviver) {
			c.reserve(2 * pieceSize * len(d.starts))
			return must(builtIn(in.This, c.vm.ToValue(string(text)), reviver))
		}
		return c.value(d, d.root())
	})
}

// exported returns the Go value behind an object if that is a T. It spares other objects the export.
func exported[T any](value goja.Value) (behind T, ok bool) {
	if object, isObject := value.(*goja.Object); isObject && object.ExportType() == reflect.TypeFor[T]() {
		behind, ok = object.Export().(T)
	}
	return behind, ok
}

// A lazyObject is an object of a document. Until the script changes it, or is given an object or array
// from it, its JSON is still its text.
type lazyObject struct {
	c *call
	d *document
	span
	touched bool
	members []member       // nil until one is asked for
	places  map[string]int // of the members by name, once there are too many to search
}

type member struct {
	name []byte
	span span       // empty once it no longer stands for value
	held goja.Value // nil until it is read
}

// fewMembers is how many members are searched one by one.
const fewMembers = 48

func (o *lazyObject) open() {
	if o.members != nil {
		return
	}
	o.members = make([]member, 0, 8)
	var name span
	for s := range o.d.inside(o.span) {
		if name == (span{}) {
			name = s
		} else {
			o.put(member{name: o.d.unquoted(name), span: s})
			name = span{}
		}
	}
}

func (o *lazyObject) find(name string) int {
	if o.places == nil {
		for i := range o.members {
			if string(o.members[i].name) == name {
				return i
			}
		}
	} else if i, ok := o.places[name]; ok {
		return i
	}
	return -1
}

func (o *lazyObject) put(m member) {
	if i := o.find(string(m.name)); i >= 0 {
		o.members[i] = m
		return
	}
	o.members = append(o.members, m)
	if o.places != nil {
		o.places[string(m.name)] = len(o.members) - 1
	} else if len(o.members) > fewMembers {
		o.places = make(map[string]int, len(o.members))
		for i, m := range o.members {
			o.places[string(m.name)] = i
		}
	}
}

func (o *lazyObject) Get(name string) goja.Value {
	o.open()
	i := o.find(name)
	if i < 0 {
		return nil
	}
	m := &o.members[i]
	if m.held == nil {
		m.held = o.c.value(o.d, m.span)
		if first := o.d.text[m.span.start]; first == '{' || first == '[' {
			m.span, o.touched = span{}, true
		}
	}
	return m.held
}

func (o *lazyObject) Has(name string) bool {
	o.open()
	return o.find(name) >= 0
}

func (o *lazyObject) Set(name string, value goja.Value) bool {
	if value == nil { // Object.defineProperty without a value
		return false
	}
	o.open()
	o.put(member{name: []byte(name), held: value})
	o.touched = true
	return true
}

func (o *lazyObject) Delete(name string) bool {
	o.open()
	if i := o.find(name); i >= 0 {
		o.members, o.places, o.touched = slices.Delete(o.members, i, i+1), nil, true
	}
	return true
}

func (o *lazyObject) Keys() []string {
	o.open()
	names := make([]string, len(o.members))
	for i, m := range o.members {
		names[i] = string(m.name)
	}
	return names
}

package script

import (
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"http_loader/template/budget"
)

// About what goja takes for the parts of a value.
const (
	charSize    = 2
	elementSize = 16
	appendSize  = 48  // an element of an array that grows one by one, with the copies that this leaves behind
	pieceSize   = 128 // an element that is a new string or a match
)

// A builtIn is a function of goja's own, which cannot be interrupted.
type builtIn = func(goja.FunctionCall) goja.Value

// A guard tells the meter what a built-in function will take, and then calls it.
type guard func(builtIn, goja.FunctionCall) goja.Value

// wrap puts a guard around the named methods of owner.
func (c *call) wrap(owner *goja.Object, names string, around guard) {
	for name := range strings.FieldsSeq(names) {
		c.set(owner, name, c.wrapped(owner.Get(name), around))
	}
}

func (c *call) wrapSymbol(owner *goja.Object, symbol *goja.Symbol, around guard) {
	method := c.wrapped(owner.GetSymbol(symbol), around)
	must(owner, owner.DefineDataPropertySymbol(symbol, method, goja.FLAG_NOT_SET, goja.FLAG_NOT_SET, goja.FLAG_NOT_SET))
}

// wrapped also counts the nesting of built-in functions that call each other with no script in between.
// The limit on nested calls would miss those, and an overflow of Go's stack ends the process.
func (c *call) wrapped(method goja.Value, around guard) goja.Value {
	original := method.Export().(builtIn)
	return c.vm.ToValue(func(in goja.FunctionCall) goja.Value {
		c.depth++
		defer func() { c.depth-- }()
		if c.depth > maxDepth {
			c.stopOn(c.tooDeep())
		}
		c.stopOn(c.meter.Step())
		return around(original, in)
	})
}

func (c *call) checkNesting(depth int) {
	if depth > maxDepth {
		c.stopOn(c.meter.Stop("a value holds itself, or nests more than %d deep", maxDepth))
	}
}

// reserving is for a built-in function that allocates what size says.
func (c *call) reserving(size func(goja.FunctionCall) int) guard {
	return func(original builtIn, in goja.FunctionCall) goja.Value {
		c.reserve(size(in))
		return original(in)
	}
}

func (c *call) global(name string) *goja.Object { return c.vm.Get(name).ToObject(c.vm) }

func (c *call) prototypeOf(name string) *goja.Object {
	return c.global(name).Get("prototype").ToObject(c.vm)
}

func (c *call) addGuards() {
	c.guardArrays()
	c.guardStrings()
	c.wrap(c.global("JSON"), "stringify", c.stringify)

	c.guardCycles()
	c.wrap(c.global("BigInt"), "asUintN", func(original builtIn, in goja.FunctionCall) goja.Value {
		c.stopOn(c.meter.FitInteger(countOf(in.Argument(0))))
		return original(in)
	})
	reserve := func(in goja.FunctionCall) goja.Value {
		c.reserve(budget.Times(countOf(in.Argument(0)), countOf(in.Argument(1))))
		return goja.Undefined()
	}
	must(c.load(boundsCode)(goja.Undefined(), c.vm.ToValue(reserve)))
}

// guardArrays goes by length, as Array(4e9) and {length: 4e9} take nothing until a method goes over them.
func (c *call) guardArrays() {
	ofArgument := func(i, each int) guard {
		return c.reserving(func(in goja.FunctionCall) int { return budget.Times(lengthOfList(in.Argument(i)), each) })
	}
	goesOver := func(each int) guard {
		return func(original builtIn, in goja.FunctionCall) goja.Value {
			c.stopOn(c.meter.Fit(budget.Times(lengthOfList(in.This), each)))
			c.stopOn(c.meter.Check())
			return original(in)
		}
	}
	array := c.prototypeOf("Array")
	c.wrap(array, `copyWithin every fill filter find findIndex findLast findLastIndex forEach includes indexOf
		lastIndexOf map reduce reduceRight reverse shift slice some sort splice toReversed toSorted toSpliced unshift with`, goesOver(elementSize))
	c.wrap(array, "entries keys values", goesOver(appendSize))
	must(array, array.SetSymbol(goja.SymIterator, array.Get("values")))
	c.wrap(array, "concat", c.reserving(func(in goja.FunctionCall) int {
		size := budget.Times(lengthOfList(in.This), appendSize)
		for _, argument := range in.Arguments {
			length := lengthOfArray(argument)
			if object, ok := argument.(*goja.Object); ok && !absent(object.GetSymbol(goja.SymIsConcatSpreadable)) {
				length = lengthOfList(object)
			}
			size += budget.Times(length, appendSize)
		}
		return size
	}))
	c.wrap(array, "join toLocaleString", func(original builtIn, in goja.FunctionCall) goja.Value {
		c.reserve(c.joinedSize(in))
		joined := original(in)
		if c.depth > 1 {
			c.reserve(2 * charSize * lengthOfText(joined)) // the array around this one is about to copy it
		}
		return joined
	})
	c.wrap(array, "flat", c.reserving(func(in goja.FunctionCall) int {
		levels := 1
		if !goja.IsUndefined(in.Argument(0)) {
			levels = countOf(in.Argument(0))
		}
		return c.flatSize(0, in.This.ToObject(c.vm), levels, 0)
	}))
	c.wrap(array, "flatMap", func(original builtIn, in goja.FunctionCall) goja.Value {
		c.reserve(budget.Times(lengthOfList(in.This), elementSize))
		return original(c.withResultsReserved(in, 0, func(result goja.Value) int { return budget.Times(lengthOfArray(result), appendSize) }))
	})
	typed := c.prototypeOf("Uint8Array").Prototype()
	c.wrap(typed, "entries keys values", goesOver(appendSize))
	must(typed, typed.SetSymbol(goja.SymIterator, typed.Get("values")))
	c.wrap(typed, "join", c.reserving(c.joinedSize))
	c.wrap(c.global("Array"), "from", ofArgument(0, appendSize))
	c.wrap(c.prototypeOf("Function"), "apply", ofArgument(1, elementSize))
	c.wrap(c.global("Reflect"), "construct", ofArgument(1, elementSize))
	c.wrap(c.global("Reflect"), "apply", ofArgument(2, elementSize))
	c.wrap(c.global("Object"), "assign keys values entries getOwnPropertyNames", c.reserving(func(in goja.FunctionCall) (size int) {
		for _, argument := range in.Arguments {
			size += budget.Times(lengthOfIndexed(argument), pieceSize)
		}
		return size
	}))
}

func (c *call) joinedSize(in goja.FunctionCall) int {
	list, separator := in.This.ToObject(c.vm), max(lengthOfText(in.Argument(0)), 1)
	length := lengthOfList(list)
	c.stopOn(c.meter.Fit(budget.Times(length, elementSize)))
	characters := budget.Times(length, separator)
	for i := range length {
		characters += lengthOfText(list.Get(strconv.Itoa(i)))
		c.stopOn(c.meter.Step())
	}
	return budget.Times(characters, charSize)
}

// flatSize adds to size what flat makes of a list.
func (c *call) flatSize(size int, list *goja.Object, levels, depth int) int {
	c.checkNesting(depth)
	length := lengthOfList(list)
	size += budget.Times(length, appendSize)
	c.stopOn(c.meter.Fit(size))
	for i := 0; i < length && levels > 0; i++ {
		c.stopOn(c.meter.Step())
		if element := list.Get(strconv.Itoa(i)); lengthOfArray(element) > 0 {
			size = c.flatSize(size, element.ToObject(c.vm), levels-1, depth+1)
		}
	}
	return size
}

// withResultsReserved is for a built-in function that collects what a callback, its argument i, returns.
func (c *call) withResultsReserved(in goja.FunctionCall, i int, size func(goja.Value) int) goja.FunctionCall {
	callback, ok := goja.AssertFunction(in.Argument(i))
	if !ok {
		return in
	}
	total := 0
	in.Arguments = append([]goja.Value(nil), in.Arguments...)
	in.Arguments[i] = c.vm.ToValue(func(inner goja.FunctionCall) goja.Value {
		result := must(callback(inner.This, inner.Arguments...))
		total += size(result)
		c.stopOn(c.meter.Fit(total))
		return result
	})
	return in
}

// countOf reads a number that says how many.
func countOf(v goja.Value) int {
	if absent(v) {
		return 0
	}
	return budget.Times(int(v.ToInteger()), 1)
}

// lengthOfList takes anything with a length for a list, as the methods of arrays do.
func lengthOfList(v goja.Value) int {
	if object, ok := v.(*goja.Object); ok {
		return countOf(object.Get("length"))
	}
	return lengthOfText(v)
}

// lengthOfArray returns 0 for what is no array.
func lengthOfArray(v goja.Value) int {
	if object, ok := v.(*goja.Object); ok && object.ClassName() == "Array" {
		return lengthOfList(object)
	}
	return 0
}

// lengthOfIndexed returns that of a string or a typed array, which hold far more keys than they take memory.
func lengthOfIndexed(v goja.Value) int {
	if object, ok := v.(*goja.Object); ok && object.Get("BYTES_PER_ELEMENT") != nil {
		return lengthOfList(object)
	}
	return lengthOfText(v)
}

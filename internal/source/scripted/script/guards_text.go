package script

import (
	"strings"

	"github.com/dop251/goja"

	"http_loader/template/budget"
)

func (c *call) guardStrings() {
	text := c.prototypeOf("String")
	c.wrap(text, "repeat", c.reserving(func(in goja.FunctionCall) int {
		return budget.Times(charSize*lengthAsText(in.This), countOf(in.Argument(0)))
	}))
	c.wrap(text, "padStart padEnd", c.reserving(func(in goja.FunctionCall) int { return charSize * countOf(in.Argument(0)) }))
	c.wrap(text, "concat", c.reserving(func(in goja.FunctionCall) int {
		length := lengthAsText(in.This)
		for _, argument := range in.Arguments {
			length += lengthOfText(argument)
		}
		return charSize * length
	}))
	c.wrap(text, "split", c.reserving(func(in goja.FunctionCall) int {
		if limit := in.Argument(1); goja.IsNumber(limit) && limit.ToInteger() >= 0 && countOf(limit) < fewBytes/pieceSize {
			return 0
		}
		return c.matchesSize(in, true, pieceSize)
	}))
	c.wrap(text, "match matchAll search", c.reserving(func(in goja.FunctionCall) int {
		c.stopOn(c.fitSource(in.Argument(0)))
		return c.matchesSize(in, false, pieceSize)
	}))
	c.wrap(text, "replace", c.replacing(false))
	c.wrap(text, "replaceAll", c.replacing(true))
	c.wrapSymbol(text, goja.SymIterator, func(original builtIn, in goja.FunctionCall) goja.Value {
		c.stopOn(c.meter.Fit(appendSize * lengthAsText(in.This)))
		return original(in)
	})
	c.wrap(c.global("String"), "raw", c.reserving(func(in goja.FunctionCall) int {
		return c.joinedSize(goja.FunctionCall{This: in.Argument(0).ToObject(c.vm).Get("raw")})
	}))
	c.wrap(c.vm.GlobalObject(), "escape encodeURI encodeURIComponent", c.reserving(func(in goja.FunctionCall) int {
		return len("%00") * lengthOfText(in.Argument(0))
	}))
}

// lengthAsText is for the receiver of a string's method, which may be anything.
func lengthAsText(v goja.Value) int {
	if absent(v) {
		return 0
	}
	return lengthOfText(v.ToString())
}

func (c *call) replacing(always bool) guard {
	return func(original builtIn, in goja.FunctionCall) goja.Value {
		each, whole := pieceSize, charSize*lengthAsText(in.This)
		size := whole
		if replacement := in.Argument(1); goja.IsString(replacement) {
			// These two stand for what is before and after each match, and any other $ for at most the match.
			text := replacement.String()
			each += charSize*len(text) + budget.Times(strings.Count(text, "$`")+strings.Count(text, "$'"), whole)
			size += budget.Times(strings.Count(text, "$"), whole/charSize)
		}
		c.reserve(size + c.matchesSize(in, always, each))
		return original(c.withResultsReserved(in, 1, func(result goja.Value) int { return charSize * lengthOfText(result) }))
	}
}

// fewBytes is a size that is not worth a closer look.
const fewBytes = budget.BaseMemory / 16

// matchesSize returns at least what the matches of a method's first argument take. Unless always is set, only a
// regular expression with the flag g has several. They are counted only if that could make a difference.
func (c *call) matchesSize(in goja.FunctionCall, always bool, each int) int {
	if most := budget.Times(lengthAsText(in.This)+1, each); most <= fewBytes {
		return most
	}
	pattern, _ := in.Argument(0).(*goja.Object)
	if pattern == nil || pattern.ClassName() != "RegExp" {
		if !always {
			return each
		}
		return budget.Times(strings.Count(in.This.String(), in.Argument(0).String())+1, each)
	}
	if !always && !pattern.Get("global").ToBoolean() {
		return each
	}
	flags := "g" + strings.NewReplacer("g", "", "y", "").Replace(pattern.Get("flags").String())
	counter := must(c.vm.New(c.vm.Get("RegExp"), pattern, c.vm.ToValue(flags)))
	test, text := c.function(counter.Get("test")), in.This.ToString()
	size, end := 0, 0
	for must(test(counter, text)).ToBoolean() {
		size += each
		c.stopOn(c.meter.Fit(size))
		c.stopOn(c.meter.Step())
		// An empty match would be found for ever.
		next := countOf(counter.Get("lastIndex"))
		if next == end {
			next++
			c.set(counter, "lastIndex", next)
		}
		end = next
	}
	return size
}

// stringify is JSON.stringify with a replacer that adds up the text and its nesting. A few arrays that hold
// each other twice can give any amount.
func (c *call) stringify(original builtIn, in goja.FunctionCall) goja.Value {
	replace, hasReplacer := goja.AssertFunction(in.Argument(1))
	indent := min(lengthOfText(in.Argument(2)), 10)
	if goja.IsNumber(in.Argument(2)) {
		indent = min(countOf(in.Argument(2)), 10)
	}
	var wanted map[string]bool // nil without a list of names
	if names, ok := in.Argument(1).(*goja.Object); ok && names.ClassName() == "Array" {
		wanted = map[string]bool{"": true}
		c.vm.ForOf(names, func(name goja.Value) bool {
			wanted[name.String()] = true
			return true
		})
	}
	var open []goja.Value
	size := 0
	counting := c.vm.ToValue(func(member goja.FunctionCall) goja.Value {
		name, value := member.Argument(0), member.Argument(1)
		if hasReplacer {
			value = must(replace(member.This, name, value))
		}
		if wanted != nil && !wanted[name.String()] && lengthOfArray(member.This) == 0 {
			return goja.Undefined()
		}
		for len(open) > 0 && open[len(open)-1] != member.This {
			open = open[:len(open)-1]
		}
		size += charSize * (len(`"":"",`) + indent*len(open) + lengthOfText(name) + lengthOfText(value))
		if _, isObject := value.(*goja.Object); isObject {
			open = append(open, value)
			c.checkNesting(len(open))
		}
		c.stopOn(c.meter.Fit(size + budget.Times(lengthOfArray(value), elementSize)))
		c.reserve(2 * charSize * lengthOfText(value)) // with its escapes
		c.stopOn(c.meter.Step())
		return value
	})
	text := original(goja.FunctionCall{This: in.This, Arguments: []goja.Value{in.Argument(0), counting, in.Argument(2)}})
	if wanted != nil {
		return original(in) // the list also gives the order
	}
	return text
}

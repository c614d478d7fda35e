package script

import "github.com/dop251/goja"

// guardCycles counts the nesting of those other built-in functions that call methods of their receiver. One
// that is itself such a method calls itself for ever, as trim does in String({toString: "".trim}).
func (c *call) guardCycles() {
	counts := func(original builtIn, in goja.FunctionCall) goja.Value { return original(in) }
	for constructor, methods := range map[string]string{
		"Array":    "at pop push toString",
		"Date":     "toJSON",
		"Error":    "toString",
		"Iterator": "drop every filter find flatMap forEach map reduce some take toArray",
		"Object":   "toLocaleString toString",
		"Promise":  "catch finally",
		"RegExp":   "test toString",
		"String": `at charAt charCodeAt codePointAt endsWith includes indexOf isWellFormed lastIndexOf localeCompare normalize slice
			startsWith substr substring toLocaleLowerCase toLocaleUpperCase toLowerCase toUpperCase toWellFormed
			trim trimEnd trimLeft trimRight trimStart anchor big blink bold fixed fontcolor fontsize italics link small strike sub sup`,
	} {
		c.wrap(c.prototypeOf(constructor), methods, counts)
	}
	date, regexp := c.prototypeOf("Date"), c.prototypeOf("RegExp")
	c.wrapSymbol(date, goja.SymToPrimitive, counts)
	for _, symbol := range []*goja.Symbol{goja.SymMatch, goja.SymMatchAll, goja.SymReplace, goja.SymSearch, goja.SymSplit} {
		c.wrapSymbol(regexp, symbol, counts)
	}
}

package script

import (
	"math/big"

	"github.com/dop251/goja"
)

const (
	// largestExponent keeps a power of the largest BigInt within the memory of a call.
	largestExponent = 1 << 13
	// longestSource bounds what is compiled while a script runs, as that takes Go's stack for each bracket.
	longestSource = 256 << 10
)

// stopOn ends the call if the meter gives an error. The script cannot catch that and go on.
func (c *call) stopOn(err error) {
	if err != nil {
		c.vm.Interrupt(err)
		c.throw("%v", err)
	}
}

func (c *call) reserve(size int) { c.stopOn(c.meter.Reserve(size)) }

func (c *call) addProbes() {
	define := func(name string, probe func(goja.FunctionCall) goja.Value) {
		function := c.vm.ToValue(probe)
		must(function, c.vm.GlobalObject().DefineDataProperty(name, function, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	}
	define(orderProbe, c.ordered)
	define(differenceProbe, c.subtract)
	add := func(name string, check func(goja.Value) error) {
		define(name, func(in goja.FunctionCall) goja.Value {
			c.stopOn(check(in.Argument(0)))
			return in.Argument(0)
		})
	}
	add(stepProbe, func(goja.Value) error { return c.meter.Check() })
	add(partProbe, func(v goja.Value) error { return c.meter.Reserve(charSize * lengthOfText(v)) })
	add(resultProbe, func(v goja.Value) error {
		if goja.IsBigInt(v) {
			return c.meter.FitInteger(v.Export().(*big.Int).BitLen())
		}
		// A sum of strings only refers to its parts, until something reads it.
		return c.meter.Fit(charSize * lengthOfText(v))
	})
	add(exponentProbe, func(v goja.Value) error {
		if goja.IsBigInt(v) && v.Export().(*big.Int).Cmp(big.NewInt(largestExponent)) > 0 {
			return c.meter.Stop("the exponent of a BigInt is over %d", largestExponent)
		}
		return nil
	})
	add(sourceProbe, c.fitSource)
}

func (c *call) fitSource(v goja.Value) error {
	if lengthOfText(v) > longestSource {
		return c.meter.Stop("it compiles a text of more than %d KiB", longestSource>>10)
	}
	return nil
}

// lengthOfText returns 0 for what is no string.
func lengthOfText(v goja.Value) int {
	if text, ok := v.(goja.String); ok {
		return text.Length()
	}
	return 0
}

package script

import (
	"math/big"

	"github.com/dop251/goja"
)

// largeIntegers are the values for the integers that a number cannot hold. The zero value is for a call that has met none.
type largeIntegers struct {
	make      goja.Callable
	prototype *goja.Object
}

func (c *call) largeInteger(digits string) goja.Value {
	if c.large.make == nil {
		c.large.make = c.load(integerCode)
	}
	made := must(c.large.make(goja.Undefined(), c.vm.ToValue(digits)))
	c.large.prototype = made.ToObject(c.vm).Prototype()
	return made
}

func (c *call) isLarge(v goja.Value) bool {
	object, isObject := v.(*goja.Object)
	return isObject && c.large.prototype != nil && object.Prototype() == c.large.prototype
}

// integerOf returns the value of a large integer, a BigInt or a whole number, and nil for anything else.
func (c *call) integerOf(v goja.Value) *big.Int {
	if !c.isLarge(v) && !goja.IsBigInt(v) && !goja.IsNumber(v) {
		return nil
	}
	n, _ := new(big.Int).SetString(v.ToString().String(), 10) // nil for a fraction or an exponent
	return n
}

// ordered is the probe on each side of <, >, <= and >=. Rounded, neighboring ids would compare as equal.
func (c *call) ordered(in goja.FunctionCall) goja.Value {
	v := in.Argument(0)
	if !c.isLarge(v) {
		return v
	}
	return c.vm.ToValue(c.integerOf(v))
}

// subtract is the probe in place of -. It is exact for large integers, as in id - 1 and in the order of a sort.
func (c *call) subtract(in goja.FunctionCall) goja.Value {
	a, b := in.Argument(0), in.Argument(1)
	if goja.IsBigInt(a) && goja.IsBigInt(b) {
		return c.vm.ToValue(new(big.Int).Sub(a.Export().(*big.Int), b.Export().(*big.Int)))
	}
	if c.isLarge(a) || c.isLarge(b) {
		if x, y := c.integerOf(a), c.integerOf(b); x != nil && y != nil {
			return c.parsed(x.Sub(x, y).Append(nil, 10))
		}
	}
	return c.vm.ToValue(a.ToNumber().ToFloat() - b.ToNumber().ToFloat())
}

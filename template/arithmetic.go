package template

import (
	"errors"
	"fmt"
	"math/big"
)

// operator sets z from x and y, in the manner of the methods of big.Int.
type operator func(z, x, y *big.Int) *big.Int

// numberFunctions replace sprig's, which wrap around on overflow and take bad input for zero.
func numberFunctions() map[string]any {
	greatest := folding(extreme(1))
	return map[string]any{
		"add":  func(terms ...value) (any, error) { return fold((*big.Int).Add, value{}, terms...) },
		"add1": func(n value) (any, error) { return fold((*big.Int).Add, n, value{v: 1}) },
		"sub":  func(a, b value) (any, error) { return fold((*big.Int).Sub, a, b) },
		"mul":  folding((*big.Int).Mul),
		"div":  dividing((*big.Int).Quo),
		"mod":  dividing((*big.Int).Rem),
		"min":  folding(extreme(-1)),
		"max":  greatest, "biggest": greatest,

		"int": castInteger[int], "int64": castInteger[int64],
		"atoi": func(text string) (any, error) { return castInteger[int](value{v: text, name: "its argument"}) },
		"float64": func(v value) (float64, error) {
			f, err := toFloat(v.v)
			if err != nil {
				return 0, fmt.Errorf("%s %w", v.name, err)
			}
			return f, nil
		},
	}
}

func fold(op operator, first value, rest ...value) (any, error) {
	var total *big.Int
	for _, operand := range append([]value{first}, rest...) {
		n, err := toInteger(operand.v)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s %w", operand.name, err)
		case total == nil:
			total = n
		default:
			op(total, total, n)
		}
	}
	return narrowed[int64](total), nil
}

func folding(op operator) func(value, ...value) (any, error) {
	return func(first value, rest ...value) (any, error) { return fold(op, first, rest...) }
}

func dividing(op operator) func(a, b value) (any, error) {
	return func(a, b value) (any, error) {
		if divisor, err := toInteger(b.v); err == nil && divisor.Sign() == 0 {
			return nil, errors.New("division by zero")
		}
		return fold(op, a, b)
	}
}

// extreme picks the greater of two numbers for 1, and the lesser for -1.
func extreme(order int) operator {
	return func(z, x, y *big.Int) *big.Int {
		if y.Cmp(x) == order {
			return z.Set(y)
		}
		return z.Set(x)
	}
}

func castInteger[T int | int64](v value) (any, error) {
	n, err := toInteger(v.v)
	if err != nil {
		return nil, fmt.Errorf("%s %w", v.name, err)
	}
	return narrowed[T](n), nil
}

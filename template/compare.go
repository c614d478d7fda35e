package template

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

func comparisons() map[string]any {
	ordered := func(holds func(order int) bool) func(a, b any) (bool, error) {
		return func(a, b any) (bool, error) {
			order, err := compare(a, b)
			return holds(order), err
		}
	}
	return map[string]any{
		"eq": equalsAny,
		"ne": func(a, b value) (bool, error) {
			equal, err := equals(a, b)
			return !equal, err
		},
		"lt": ordered(func(order int) bool { return order < 0 }),
		"le": ordered(func(order int) bool { return order <= 0 }),
		"gt": ordered(func(order int) bool { return order > 0 }),
		"ge": ordered(func(order int) bool { return order >= 0 }),
	}
}

func equalsAny(a, first value, more ...value) (bool, error) {
	for _, b := range append([]value{first}, more...) {
		if equal, err := equals(a, b); equal || err != nil {
			return equal, err
		}
	}
	return false, nil
}

func equals(a, b value) (bool, error) {
	// Comparing with the keyword asks whether a value is there, so a zero must not pass for it.
	if a.name == "nil" || b.name == "nil" {
		return a.v == nil && b.v == nil, nil
	}
	x, y := zeroIfAbsent(a.v, b.v), zeroIfAbsent(b.v, a.v)
	if x != nil && y != nil && kindOf(x) != kindOf(y) {
		return false, incomparable(x, y)
	}
	return same(x, y), nil
}

// same is deep equality, except that numbers and times are equal by what they stand for.
func same(a, b any) bool {
	if a != nil && b != nil {
		if order, err := compare(a, b); err == nil {
			return order == 0
		}
	}
	return reflect.DeepEqual(a, b)
}

func compare(a, b any) (int, error) {
	a, b = zeroIfAbsent(a, b), zeroIfAbsent(b, a)
	if a == nil && b == nil {
		return 0, nil
	}
	if x, y := exact(a), exact(b); x != nil && y != nil {
		return x.Cmp(y), nil
	}
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return strings.Compare(x, y), nil
		}
	case time.Time:
		if y, ok := b.(time.Time); ok {
			return x.Compare(y), nil
		}
	}
	return 0, incomparable(a, b)
}

func zeroIfAbsent(v, other any) any {
	if v != nil {
		return v
	}
	switch other.(type) {
	case string, bool, time.Time:
		return reflect.Zero(reflect.TypeOf(other)).Interface()
	}
	if isNumber(other) {
		return 0
	}
	return nil
}

func incomparable(a, b any) error {
	return fmt.Errorf("cannot compare %s with %s", kindOf(a), kindOf(b))
}

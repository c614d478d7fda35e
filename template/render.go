package template

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"http_loader/template/budget"
)

const maxIncludeDepth = 200

// render is the state of one execution.
type render struct {
	meter   budget.Meter
	input   input
	opts    Options
	vars    *Variables
	out     *output
	strict  bool // a missing value must not be printed
	mutates bool
	depth   int // of template actions
}

func (r *render) end() {
	r.out, r.vars = nil, nil
	r.meter.End()
}

func (r *render) runStraight(pieces []piece, dot any) (err error) {
	for _, p := range pieces {
		if p.step == nil {
			_, err = r.out.Write(p.text)
		} else {
			_, err = r.run(p.step, new(slices.Repeat([]any{dot}, p.dots)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// run works out a step's operands, taking from the front of args what they need, and then the step.
func (r *render) run(s *step, args *[]any) (any, error) {
	values := make([]value, len(s.operands))
	for i, operand := range s.operands {
		var arg any
		if operand == nil {
			arg, *args = (*args)[0], (*args)[1:]
		} else {
			var err error
			if arg, err = r.run(operand, args); err != nil {
				return nil, err
			}
		}
		// Only the variables of a range that never ran hold anything else, and they are absent.
		values[i], _ = arg.(value)
	}
	return r.apply(s, values)
}

func (r *render) apply(s *step, values []value) (result any, err error) {
	defer func() {
		// sprig reports most bad arguments by panicking.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = s.locate(err)
		}
	}()
	if err := r.meter.Step(); err != nil {
		return nil, err
	}
	return s.do(r, values)
}

// print writes to the output itself, so that all text/template writes is literal text.
func (r *render) print(args []value) (any, error) {
	v := args[0]
	if v.v == nil && v.lacks == "" {
		v.lacks = v.name
	}
	if err := r.checkComplete(v); err != nil {
		return nil, err
	}
	if err := reserveText(&r.meter, v.v); err != nil {
		return nil, err
	}
	return "", r.out.print(Format(v.v), v)
}

func (r *render) checkComplete(v value) error {
	if r.strict && v.lacks != "" {
		return fmt.Errorf("%s is missing or null; guard it with `with`, or give it a `default`", v.lacks)
	}
	return nil
}

func (r *render) enter(args []value) (any, error) {
	r.depth++
	if r.depth > maxIncludeDepth {
		return nil, fmt.Errorf("templates call each other more than %d deep", maxIncludeDepth)
	}
	return args[0], nil
}

func (r *render) leave([]value) (any, error) {
	r.depth--
	return "", nil
}

// fillSecrets puts the named secrets between the pieces of text around them.
func (r *render) fillSecrets(around, names []string) (value, error) {
	if r.opts.Secret == nil {
		return value{}, errors.New("secrets are not available here")
	}
	var text strings.Builder
	for i, name := range names {
		secret, err := r.opts.Secret(name)
		if err != nil {
			return value{}, fmt.Errorf("secrets.%s: %w", name, err)
		}
		text.WriteString(around[i])
		text.WriteString(secret)
	}
	text.WriteString(around[len(names)])
	alone := len(names) == 1 && around[0] == "" && around[1] == ""
	return value{v: text.String(), name: "secrets." + names[0], origin: origin{secret: true, direct: alone}}, nil
}

// keepIf passes on a value of the given truth and drops any other. To text/template every value
// is true, being a struct, and nil is false.
func keepIf(truth bool) operation {
	return func(_ *render, args []value) (any, error) {
		if args[0].isTrue() != truth {
			return nil, nil
		}
		return args[0], nil
	}
}

// iterate gives range a sequence of elements, or of keys and elements.
func iterate(withKeys bool) operation {
	return func(r *render, args []value) (any, error) {
		count, at, err := args[0].elements()
		if err != nil {
			return nil, err
		}
		pairs := iter.Seq2[value, value](func(yield func(key, element value) bool) {
			for i := range count {
				key, element := at(i)
				if r.meter.Step() != nil || !yield(args[0].part(key, " key"), args[0].part(element, "[]")) {
					return
				}
			}
		})
		if withKeys {
			return pairs, nil
		}
		return iter.Seq[value](func(yield func(value) bool) {
			pairs(func(_, element value) bool { return yield(element) })
		}), nil
	}
}

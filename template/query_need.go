package template

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// queryNeed works backwards: given what is read of q's results, it says what q reads of its input.
// To jq only null and false are false, so a condition needs no more than None.
func queryNeed(q *gojq.Query, out *Need) *Need {
	switch {
	case q == nil:
		return &Need{}
	case len(q.FuncDefs) > 0 || isAssignment(q.Op):
		// A definition may replace any function that is treated as known below.
		return &Need{Depth: Whole}
	case q.Term != nil:
		return termNeed(q.Term, out)
	case len(q.Patterns) > 0:
		if slices.ContainsFunc(q.Patterns, func(p *gojq.Pattern) bool { return p.Name == "" }) {
			return &Need{Depth: Whole}
		}
		return wholeResults(q.Left).Merge(queryNeed(q.Right, out))
	}
	switch q.Op {
	case gojq.OpPipe:
		return queryNeed(q.Left, queryNeed(q.Right, out))
	case gojq.OpComma, gojq.OpAlt:
		return queryNeed(q.Left, out).Merge(queryNeed(q.Right, out))
	case gojq.OpAnd, gojq.OpOr:
		return conditionNeed(q.Left).Merge(conditionNeed(q.Right))
	case gojq.OpEq, gojq.OpNe:
		if isBare(q.Right, gojq.TermTypeNull) {
			return conditionNeed(q.Left)
		}
	}
	return wholeResults(q.Left, q.Right)
}

func conditionNeed(q *gojq.Query) *Need { return queryNeed(q, &Need{}) }

// wholeResults is what the queries read when all of their results are used.
func wholeResults(queries ...*gojq.Query) *Need {
	need := &Need{}
	for _, q := range queries {
		need = need.Merge(queryNeed(q, &Need{Depth: Whole}))
	}
	return need
}

func termNeed(t *gojq.Term, out *Need) *Need {
	suffixes, onInput := suffixesOf(t)
	indexes := &Need{}
	for _, suffix := range slices.Backward(suffixes) {
		if key, ok := constantKey(suffix.Index); ok {
			out = out.under(key)
		} else if !suffix.Optional {
			out = &Need{Depth: Whole}
			indexes = indexes.Merge(wholeResults(indexQueries(suffix.Index)...))
		}
	}
	if onInput {
		return indexes.Merge(out)
	}
	return indexes.Merge(operandNeed(t, out))
}

// operandNeed is the need of a term without its suffixes.
func operandNeed(t *gojq.Term, out *Need) *Need {
	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return &Need{}
	case gojq.TermTypeString:
		return wholeResults(t.Str.Queries...)
	case gojq.TermTypeQuery:
		return queryNeed(t.Query, out)
	case gojq.TermTypeArray:
		return wholeResults(t.Array.Query)
	case gojq.TermTypeUnary:
		return termNeed(t.Unary.Term, &Need{Depth: Whole})
	case gojq.TermTypeObject:
		return objectNeed(t.Object)
	case gojq.TermTypeIf:
		return ifNeed(t.If, out)
	case gojq.TermTypeFunc:
		return callNeed(t.Func, out)
	case gojq.TermTypeTry:
		// A handler sees the error's text, which quotes the value that caused it.
		if t.Try.Catch == nil {
			return queryNeed(t.Try.Body, out)
		}
	}
	return &Need{Depth: Whole}
}

func objectNeed(object *gojq.Object) *Need {
	need := &Need{}
	for _, member := range object.KeyVals {
		need = need.Merge(wholeResults(member.KeyQuery, member.Val)).Merge(wholeResults(stringQueries(member.KeyString)...))
		if member.Val != nil || strings.HasPrefix(member.Key, "$") {
			continue
		}
		key, ok := nameOf(member)
		if !ok {
			return &Need{Depth: Whole}
		}
		need = need.Merge((&Need{Depth: Whole}).under(key))
	}
	return need
}

func ifNeed(n *gojq.If, out *Need) *Need {
	need := conditionNeed(n.Cond).Merge(queryNeed(n.Then, out))
	for _, elif := range n.Elif {
		need = need.Merge(conditionNeed(elif.Cond)).Merge(queryNeed(elif.Then, out))
	}
	if n.Else == nil {
		return need.Merge(out)
	}
	return need.Merge(queryNeed(n.Else, out))
}

func callNeed(call *gojq.Func, out *Need) *Need {
	switch name := call.Name; {
	case strings.HasPrefix(name, "$"), name == "empty", name == "not", name == "type", name == "now":
		return &Need{}
	case name == "length", name == "keys":
		return &Need{Depth: Length}
	case name == "select":
		return conditionNeed(call.Args[0]).Merge(out)
	case name == "has":
		if key, ok := constantText(call.Args[0]); ok {
			return (&Need{}).under(key)
		}
	}
	return &Need{Depth: Whole}
}

package template

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

var (
	// generators are the jq functions that give any number of results.
	generators = strings.Fields(`combinations fromstream inputs JOIN paths range recurse repeat scan splits
		tostream truncate_stream while`)
	// collectors give one result, however many their arguments give.
	collectors = strings.Fields(`add all any del first group_by IN INDEX isempty last map map_values max_by
		min_by nth pick sort_by unique_by with_entries`)
)

func anyIterates(queries ...*gojq.Query) bool { return slices.ContainsFunc(queries, iterates) }

func iterates(q *gojq.Query) bool {
	switch {
	case q == nil:
		return false
	case slices.ContainsFunc(q.FuncDefs, func(def *gojq.FuncDef) bool { return iterates(def.Body) }):
		return true
	case q.Term != nil:
		return termIterates(q.Term)
	case q.Op == gojq.OpComma:
		return true
	case q.Op == gojq.OpModify:
		return false
	case isAssignment(q.Op):
		return iterates(q.Right)
	}
	return anyIterates(q.Left, q.Right)
}

func isAssignment(op gojq.Operator) bool { return op >= gojq.OpAssign && op <= gojq.OpUpdateAlt }

func termIterates(t *gojq.Term) bool {
	suffixes, _ := suffixesOf(t)
	for _, suffix := range suffixes {
		if suffix.Iter || anyIterates(indexQueries(suffix.Index)...) {
			return true
		}
	}
	switch t.Type {
	case gojq.TermTypeRecurse:
		return true
	case gojq.TermTypeFunc:
		return callIterates(t.Func)
	case gojq.TermTypeObject:
		return slices.ContainsFunc(t.Object.KeyVals, func(member *gojq.ObjectKeyVal) bool {
			return anyIterates(member.KeyQuery, member.Val) || anyIterates(stringQueries(member.KeyString)...)
		})
	case gojq.TermTypeUnary:
		return termIterates(t.Unary.Term)
	case gojq.TermTypeIf:
		return anyIterates(t.If.Cond, t.If.Then, t.If.Else) ||
			slices.ContainsFunc(t.If.Elif, func(elif *gojq.IfElif) bool { return anyIterates(elif.Cond, elif.Then) })
	case gojq.TermTypeTry:
		return anyIterates(t.Try.Body, t.Try.Catch)
	case gojq.TermTypeReduce:
		return iterates(t.Reduce.Start)
	case gojq.TermTypeForeach:
		return anyIterates(t.Foreach.Query, t.Foreach.Start, t.Foreach.Update, t.Foreach.Extract)
	case gojq.TermTypeLabel:
		return iterates(t.Label.Body)
	default:
		return iterates(t.Query) || anyIterates(stringQueries(t.Str)...)
	}
}

func callIterates(call *gojq.Func) bool {
	if (call.Name == "match" || call.Name == "capture") && len(call.Args) == 2 {
		if flags, ok := constantText(call.Args[1]); !ok || strings.Contains(flags, "g") {
			return true
		}
	}
	return slices.Contains(generators, call.Name) || !slices.Contains(collectors, call.Name) && anyIterates(call.Args...)
}

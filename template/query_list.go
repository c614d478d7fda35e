package template

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// List returns the path of the one list in its input that the query takes its events from, if its tree proves that
// there is one. What the query then does with the elements, such as filter or split them, does not matter.
func (q *Query) List() (path []string, ok bool) {
	f := flow{}.through(q.tree)
	if !f.hasList() || f.unnamed {
		return nil, false
	}
	return f.path, true
}

// KeepsCount reports whether the query is proved to give one event for each element of one list. That list may have
// no path of keys, as in .tables[0].rows or .items // .events.
func (q *Query) KeepsCount() bool {
	f := flow{}.through(q.tree)
	return f.hasList() && !f.recounted
}

// A flow is what is known of the values at some point of a query. The zero flow is its input.
type flow struct {
	form form
	// path leads to the list, or as far towards it as the query has come. With unnamed, keys alone do not lead there.
	path    []string
	unnamed bool
	// recounted says that there may no longer be one value for each of the list's elements.
	recounted bool
}

type form int

const (
	aPart    form = iota // a part of the input, as it is
	aList                // a list that was made from all the elements of that part
	elements             // values that were each made from one element
	noEvents             // nothing, or an empty list
	unproved
)

var (
	// arrangers give a list with a value for each element of their input.
	arrangers = strings.Fields(`reverse sort sort_by`)
	// regroupers give a list that is made from all the elements of their input, of any length.
	regroupers = strings.Fields(`add flatten group_by map map_values unique unique_by walk`)
	// guards give their input or nothing.
	guards = strings.Fields(`arrays iterables objects select values`)
)

func (f flow) hasList() bool { return f.form <= elements }

// through returns what comes out of a query into which f goes.
func (f flow) through(q *gojq.Query) flow {
	switch {
	case f.form == elements:
		f.recounted = f.recounted || !givesOne(q)
		return f
	case !f.hasList():
		return flow{form: unproved}
	case slices.ContainsFunc(q.FuncDefs, replacesBuiltIn):
	case q.Term != nil:
		return f.throughTerm(q.Term)
	case len(q.Patterns) > 0 && !iterates(q.Left):
		return f.through(q.Right)
	case len(q.Patterns) > 0:
		// What follows runs once for each element, and must not go through another list of the input.
		if each := f.through(q.Left); each.form == elements && (!iterates(q.Right) || !readsInput(q.Right)) {
			return each.through(q.Right)
		}
	case q.Op == gojq.OpPipe:
		return f.through(q.Left).through(q.Right)
	case q.Op == gojq.OpAlt:
		return f.through(q.Left).or(f.through(q.Right))
	case isAssignment(q.Op) && !iterates(q):
		return f.edited(q.Left)
	}
	return flow{form: unproved}
}

func (f flow) throughTerm(t *gojq.Term) flow {
	suffixes, onInput := suffixesOf(t)
	if !onInput {
		f = f.throughOperand(t)
	}
	for _, suffix := range suffixes {
		f = f.throughSuffix(suffix)
	}
	return f
}

func (f flow) throughSuffix(suffix *gojq.Suffix) flow {
	key, isKey := constantKey(suffix.Index)
	switch {
	case !f.hasList():
	case f.form == elements:
		f.recounted = f.recounted || !keepsOne(suffix)
	case suffix.Optional:
	case suffix.Iter:
		f.form = elements
	case f.form == aList || suffix.Index.IsSlice || anyIterates(indexQueries(suffix.Index)...):
		f.form = unproved
	case isKey:
		f.path = append(slices.Clip(f.path), key)
	default:
		f.unnamed = true
	}
	return f
}

// throughOperand is throughTerm without the suffixes.
func (f flow) throughOperand(t *gojq.Term) flow {
	switch {
	case t.Type == gojq.TermTypeQuery:
		return f.through(t.Query)
	case t.Type == gojq.TermTypeArray && t.Array.Query == nil:
		return flow{form: noEvents}
	case t.Type == gojq.TermTypeArray:
		if each := f.through(t.Array.Query); each.form == elements {
			each.form = aList
			return each
		}
	case t.Type == gojq.TermTypeTry && t.Try.Catch == nil:
		return f.through(t.Try.Body)
	case t.Type == gojq.TermTypeTry:
		return f.through(t.Try.Body).or(flow{form: aList, unnamed: true, recounted: true}.through(t.Try.Catch))
	case t.Type == gojq.TermTypeIf && !iterates(t.If.Cond):
		return f.throughIf(t.If)
	case t.Type == gojq.TermTypeFunc:
		return f.throughCall(t.Func)
	}
	return flow{form: unproved}
}

func (f flow) throughIf(n *gojq.If) flow {
	out := f
	if n.Else != nil {
		out = f.through(n.Else)
	}
	for _, elif := range n.Elif {
		out = out.or(f.through(elif.Then))
	}
	return out.or(f.through(n.Then))
}

func (f flow) throughCall(call *gojq.Func) flow {
	switch name := call.Name; {
	case name == "empty", name == "error":
		f.form = noEvents
	case slices.Contains(guards, name):
	case slices.Contains(arrangers, name), name == "map" && allGiveOne(call.Args...):
		f.form = aList
	case slices.Contains(regroupers, name) && (name != "add" || call.Args == nil):
		f.form, f.recounted = aList, true
	case name == "to_entries":
		f.form, f.unnamed = aList, true
	case name == "del" && len(call.Args) == 1:
		return f.edited(call.Args[0])
	case f.form == aPart && call.Args == nil && (name == "first" || name == "last" || name == "fromjson"):
		f.unnamed = true
	default:
		f.form = unproved
	}
	return f
}

// edited returns f once the given places in it are set or deleted. They have to be inside the elements of a list.
func (f flow) edited(places *gojq.Query) flow {
	if places.Op == gojq.OpComma {
		return f.edited(places.Left).edited(places.Right)
	}
	r := routeOf(places)
	if len(r.suffixes) == 0 || !r.suffixes[0].Iter {
		return flow{form: unproved}
	}
	f.recounted = true
	return f
}

// or returns what is known of values that come from one flow or from the other.
func (f flow) or(other flow) flow {
	switch {
	case other.form == noEvents:
		return f
	case f.form == noEvents:
		return other
	case f.form != other.form && max(f.form, other.form) > aList:
		return flow{form: unproved}
	}
	f.form, f.recounted = max(f.form, other.form), f.recounted || other.recounted
	f.unnamed = f.unnamed || other.unnamed || !slices.Equal(f.path, other.path)
	return f
}

func replacesBuiltIn(def *gojq.FuncDef) bool {
	return slices.Contains(slices.Concat(arrangers, regroupers, guards, strings.Fields(`del empty error first fromjson last to_entries`)), def.Name)
}

func readsInput(q *gojq.Query) bool {
	need := wholeResults(q)
	return need.Depth > None || len(need.Keys) > 0
}

// givesOne reports whether a query is proved to give exactly one result, unless it fails.
func givesOne(q *gojq.Query) bool {
	switch {
	case q == nil:
		return true
	case q.Term == nil:
		return q.Op != gojq.OpComma && givesOne(q.Left) && givesOne(q.Right)
	}
	suffixes, onInput := suffixesOf(q.Term)
	if slices.ContainsFunc(suffixes, func(s *gojq.Suffix) bool { return !keepsOne(s) }) {
		return false
	}
	switch t := q.Term; t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber, gojq.TermTypeArray:
		return true
	case gojq.TermTypeString:
		return allGiveOne(t.Str.Queries...)
	case gojq.TermTypeQuery:
		return givesOne(t.Query)
	case gojq.TermTypeFunc:
		return isVariable(t)
	case gojq.TermTypeObject:
		return !slices.ContainsFunc(t.Object.KeyVals, func(member *gojq.ObjectKeyVal) bool {
			return !allGiveOne(member.KeyQuery, member.Val) || !allGiveOne(stringQueries(member.KeyString)...)
		})
	}
	return onInput
}

func allGiveOne(queries ...*gojq.Query) bool {
	return !slices.ContainsFunc(queries, func(q *gojq.Query) bool { return !givesOne(q) })
}

func keepsOne(suffix *gojq.Suffix) bool {
	return !suffix.Iter && !suffix.Optional && allGiveOne(indexQueries(suffix.Index)...)
}

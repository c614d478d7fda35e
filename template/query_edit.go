package template

import (
	"slices"

	"github.com/itchyny/gojq"
)

// An Edit describes a query that passes an object on with a few members set or deleted, such as
// `del(.token) + {kind: .target.type}`. It can be run on just the parts that it reads.
type Edit struct {
	// Changed are the names of those members, sorted. A result has all others as the input does.
	Changed []string
	Need    *Need
}

// Edit returns what the query edits, or nil if it does anything else.
func (q *Query) Edit() *Edit {
	e := &Edit{Need: &Need{}}
	if !e.covers(q.tree, true) {
		return nil
	}
	slices.Sort(e.Changed)
	e.Changed = slices.Compact(e.Changed)
	return e
}

// covers reports whether q is an edit, and adds what it changes and reads. always says that every
// result passes through q.
func (e *Edit) covers(q *gojq.Query, always bool) bool {
	switch {
	case binds(q):
		return false
	case q.Term != nil:
		return len(q.Term.SuffixList) == 0 && e.coversTerm(q.Term, always)
	case q.Op == gojq.OpPipe, q.Op == gojq.OpComma:
		always = always && q.Op == gojq.OpPipe
		return e.covers(q.Left, always) && e.covers(q.Right, always)
	case q.Op == gojq.OpModify: // its right side sees only the member
		return e.changes(q.Left, false)
	case isAssignment(q.Op):
		return e.changes(q.Left, false) && e.reads(wholeResults(q.Right))
	case q.Op != gojq.OpAdd && q.Op != gojq.OpMul:
		return false
	case isBare(q.Left, gojq.TermTypeObject):
		return e.merges(q.Left) && e.covers(q.Right, always)
	}
	return e.covers(q.Left, always) && e.merges(q.Right)
}

func (e *Edit) coversTerm(t *gojq.Term, always bool) bool {
	switch t.Type {
	case gojq.TermTypeIdentity:
		return true
	case gojq.TermTypeQuery:
		return e.covers(t.Query, always)
	case gojq.TermTypeIf:
		for _, branch := range append([]*gojq.IfElif{{Cond: t.If.Cond, Then: t.If.Then}}, t.If.Elif...) {
			if !e.reads(conditionNeed(branch.Cond)) || !e.covers(branch.Then, false) {
				return false
			}
		}
		return t.If.Else == nil || e.covers(t.If.Else, false)
	case gojq.TermTypeFunc:
		name, args := t.Func.Name, t.Func.Args
		return name == "empty" || name == "select" && e.reads(conditionNeed(args[0])) || name == "del" && e.changes(args[0], always)
	}
	return false
}

// changes takes paths, each of which must start with a constant key. gone says that no result has them.
func (e *Edit) changes(paths *gojq.Query, gone bool) bool {
	switch {
	case binds(paths):
		return false
	case paths.Op == gojq.OpComma:
		return e.changes(paths.Left, gone) && e.changes(paths.Right, gone)
	case isBare(paths, gojq.TermTypeQuery):
		return e.changes(paths.Term.Query, gone)
	}
	r := routeOf(paths)
	if gone && len(r.keys) == 1 && r.isPath() {
		return e.change(r.keys[0], None)
	}
	return len(r.keys) > 0 && e.change(r.keys[0], Whole) && e.reads(wholeResults(paths))
}

// merges takes an object that is written out, with constant keys.
func (e *Edit) merges(object *gojq.Query) bool {
	if !isBare(object, gojq.TermTypeObject) || binds(object) {
		return false
	}
	for _, pair := range object.Term.Object.KeyVals {
		if name, ok := nameOf(pair); !ok || !e.change(name, Whole) {
			return false
		}
	}
	return e.reads(wholeResults(object))
}

func (e *Edit) change(name string, depth Depth) bool {
	e.Changed = append(e.Changed, name)
	return e.reads((&Need{Depth: depth}).under(name))
}

// reads takes a need, which must name every member that it depends on.
func (e *Edit) reads(need *Need) bool {
	e.Need = e.Need.Merge(need)
	return e.Need.Depth == None
}

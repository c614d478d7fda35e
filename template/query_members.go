package template

import (
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// A Member is one member of the object that a query builds, and the constant keys that lead to its value.
type Member struct {
	Name string
	Path []string
}

// Members describes a query that only picks parts of its input, such as {id, who: .actor.email}.
// They are sorted by name, as jq writes them.
func (q *Query) Members() ([]Member, bool) {
	if !isBare(q.tree, gojq.TermTypeObject) || len(q.tree.FuncDefs) > 0 {
		return nil, false
	}
	paths := map[string][]string{}
	for _, pair := range q.tree.Term.Object.KeyVals {
		name, ok := nameOf(pair)
		path := []string{name}
		if pair.Val != nil {
			r := routeOf(pair.Val)
			path, ok = r.keys, ok && len(r.keys) > 0 && r.isPath()
		}
		if !ok || paths[name] != nil {
			return nil, false
		}
		paths[name] = path
	}
	var members []Member
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		members = append(members, Member{name, paths[name]})
	}
	return members, len(members) > 0
}

// nameOf returns the name of a member that a query writes, if that is constant.
func nameOf(pair *gojq.ObjectKeyVal) (string, bool) {
	if pair.KeyQuery != nil || strings.HasPrefix(pair.Key, "$") {
		return "", false
	}
	return constantKey(&gojq.Index{Name: pair.Key, Str: pair.KeyString})
}

package template

import (
	"strings"
	"testing"
)

func TestQueryList(t *testing.T) {
	for want, sources := range map[string][]string{
		".items": {
			`.items`, `.items // []`, `.items | sort_by(.t) | map(.events[])`, `[.items[] | select(.ok)]`, `(.items // []) | reverse`,
			`.items[]?.events[]`, `.items? // empty | .[]`, `.items | map(.events) | add // []`, `[.items[].events] | flatten | unique_by(.id)`,
			`.meta as $m | .items[] | . + $m`, `. as {$meta} | .items | map(. + $meta)`, `.items[] as $i | $i.events[] | . + $i`,
			`if .ok then .items else error("no") end`, `select(.ok) | .items[]`, `try .items[] catch empty`, `.items | del(.[].a, .[].b)`,
			`del(.items[] | select(.test)) | .items`, `.items[].a = 1 | .items`, `def f: .a[]; .items[] | f`,
		},
		".":    {`.`, `. | sort_by(.t)`, `.[]`, `map(select(.ok))`},
		".a.b": {`.a | .b | group_by(.k) | map(.[0])`, `(.a // empty).b[]`},
		"": {
			`.a + .b`, `.a[], .b[]`, `[.a[], .b[]]`, `[.a, .b] | add`, `.a // .b`, `.items[0].events`, `.items | first | .events`, `.items[1:]`,
			`.items | sort_by(.t) | .[0].events`, `.b as $b | .a | map(.) + $b`, `.b as $b | $b[]`, `.a[] as $x | .b[]`, `..`, `[]`, `empty`,
			`def reverse: .b; .a | reverse`, `if .x then .a else .b end`, `limit(3; .items[])`, `.items = .other | .items`, `{id: .items[]}`,
			`.[.key]`, `[.items]`, `add(.a, .b)`, `try .items catch .`,
		},
	} {
		for _, source := range sources {
			got := ""
			if path, ok := mustQuery(t, source).List(); ok {
				got = "." + strings.Join(path, ".")
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", source, got, want)
			}
		}
	}
}

func TestQueryKeepsCount(t *testing.T) {
	for want, sources := range map[bool][]string{
		true: {
			`.items // .events // []`, `.tables[0].rows`, `.tables[0].rows | map({id: .[0], at: "\(.[1])Z"})`, `.body | fromjson | .items | reverse`,
			`.results | first | .events[] | . + {a: 1}`, `if .x then .a else .b end`, `.items | sort_by(.t)`, `.items | to_entries[] | .value`,
		},
		false: {
			`.a + .b`, `.tables[0].rows[1:]`, `.tables[0].rows[] | select(.[0])`, `(.a // .b) | map(.events[])`, `(.a // .b) | unique`,
			`.tables[0].rows[] | {id: .a?}`, `.tables[0].rows[][]`, `.tables[0, 1].rows`, `(.a // .b) | map(.x, .y)`, `.a[] // .b`,
		},
	} {
		for _, source := range sources {
			if got := mustQuery(t, source).KeepsCount(); got != want {
				t.Errorf("%s: got %v", source, got)
			}
		}
	}
}

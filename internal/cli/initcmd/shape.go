package initcmd

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

const maxDepth = 6

// A path leads through objects to a value.
type path []string

// A field is a value that is not an object, and where it stands.
type field struct {
	path  path
	value any
}

// fieldsOf returns the fields of a value, the shallowest first.
func fieldsOf(value any) (all []field) {
	for queue := []field{{nil, value}}; len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		object, isObject := f.value.(map[string]any)
		if !isObject {
			all = append(all, f)
		} else if len(f.path) < maxDepth {
			for _, name := range slices.Sorted(maps.Keys(object)) {
				queue = append(queue, field{append(slices.Clip(f.path), name), object[name]})
			}
		}
	}
	return all
}

// in returns what a value has at the path, or nil.
func (p path) in(value any) any {
	for _, name := range p {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// last returns the field's own name.
func (p path) last() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1]
}

var notInWord = regexp.MustCompile(`[^a-z0-9]`)

// plain makes one name of next_page, nextPage and Next-Page.
func plain(name string) string { return notInWord.ReplaceAllString(strings.ToLower(name), "") }

func (p path) name() string  { return plain(p.last()) }
func (p path) whole() string { return plain(strings.Join(p, "")) }

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	needsCode  = regexp.MustCompile(`[^\w @.:/-]`)
)

// jq returns the path as a query. A name comes from the API, so whatever jq, a template or Fluent Bit's
// ${VAR} could act on is written by its code.
func (p path) jq() string {
	var query string
	for _, name := range p {
		if !identifier.MatchString(name) {
			name = `"` + needsCode.ReplaceAllStringFunc(name, func(char string) (codes string) {
				for _, unit := range utf16.Encode([]rune(char)) {
					codes += fmt.Sprintf(`\u%04x`, unit)
				}
				return codes
			}) + `"`
		}
		query += "." + name
	}
	return cmp.Or(query, ".")
}

// best returns the first of the items with the highest score, which must be positive.
func best[T any](items []T, score func(T) int) (winner T, found bool) {
	top := 0
	for _, item := range items {
		if s := score(item); s > top {
			winner, top = item, s
		}
	}
	return winner, top > 0
}

// A rank gives points to the names that match a pattern.
type rank struct {
	pattern *regexp.Regexp
	points  int
}

// pointsOf returns the points of the first rank that a name matches.
func pointsOf(name string, ranks []rank) int {
	for _, r := range ranks {
		if r.pattern.MatchString(name) {
			return r.points
		}
	}
	return 0
}

// fingerprint is equal for equal values, as fmt sorts the keys of maps.
func fingerprint(value any) string { return fmt.Sprintf("%#v", value) }

// distinct returns the events of pages, each once.
func distinct(pages ...page) (events []event) {
	seen := map[string]bool{}
	for _, p := range pages {
		for _, e := range p.events {
			if key := fingerprint(e); !seen[key] {
				seen[key], events = true, append(events, e)
			}
		}
	}
	return events
}

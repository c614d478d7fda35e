package decode

import (
	"fmt"
	"slices"
	"strings"
)

// feedMetadata is what Atom and RSS repeat in a feed that has no entries.
var feedMetadata = []string{"link", "category", "author", "contributor"}

// misspelt returns an error if a parent that has no child of a name seems to hold its events under another.
// Fields are what is read of each event.
func misspelt(parent *element, name string, fields []*Field) error {
	const mostNamed = 5
	var others []string
	for _, m := range parent.members {
		if len(others) < mostNamed && !m.isAttribute && m.seemsEvents(name, fields) {
			others = append(others, fmt.Sprintf("<%.60s>", m.name))
		}
	}
	if others == nil {
		return nil
	}
	return fmt.Errorf("<%s> has no <%s>, but has %s (correct the path, or end it with // [] if that means no events)",
		parent.name.Local, name, strings.Join(others, ", "))
}

// seemsEvents takes more than structure of a single element, as an empty page may well have <paging>.
func (m member) seemsEvents(wanted string, fields []*Field) bool {
	stem := func(name string) string { return strings.TrimSuffix(strings.ToLower(name), "s") }
	isAlike := stem(m.name) == stem(wanted)
	if m.count > 1 {
		return isAlike || !slices.Contains(feedMetadata, m.name)
	}
	object, ok := Parse(m.values).(map[string]any)
	return ok && (isAlike || hasFields(object, fields))
}

// hasFields reports whether fields read members of an event, and an object has them all.
func hasFields(object map[string]any, fields []*Field) bool {
	var read members
	for _, f := range fields {
		read.want(f)
	}
	return len(read.names) > 0 && !slices.ContainsFunc(read.names, func(name string) bool { return object[name] == nil })
}

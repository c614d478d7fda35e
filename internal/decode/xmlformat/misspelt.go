package xmlformat

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// feedMetadata is what Atom and RSS repeat in a feed that has no entries.
var feedMetadata = []string{"link", "category", "author", "contributor"}

// misspelt returns an error if a parent that has no child of a name seems to hold its events under another.
// Fields are the members that are read of each event.
func misspelt(parent *element, name string, fields []string) error {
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

// seemsEvents reports whether the member looks like the events. A single element also needs a like name or
// the fields, as an empty page may well have <paging>.
func (m member) seemsEvents(wanted string, fields []string) bool {
	stem := func(name string) string { return strings.TrimSuffix(strings.ToLower(name), "s") }
	isAlike := stem(m.name) == stem(wanted)
	if m.count > 1 {
		return isAlike || !slices.Contains(feedMetadata, m.name)
	}
	var object map[string]any
	if json.Unmarshal(m.values, &object) != nil {
		return false // it is only text
	}
	hasFields := len(fields) > 0 && !slices.ContainsFunc(fields, func(name string) bool { return object[name] == nil })
	return isAlike || hasFields
}

// Package destination says what Fluent Bit's filters and outputs mean for the delivery of an input's
// records. The plugin asks it about the running pipeline, and validate about a config file.
package destination

import "strings"

// A Version is a release of Fluent Bit. The zero Version is unknown, and stands for every release.
type Version struct{ Major, Minor, Patch int }

// A Property is one key of a filter or an output.
type Property struct{ Key, Value string }

// A Plugin is one filter or output.
type Plugin struct {
	// Name is that of the plugin, in lower case: "es".
	Name string
	// Instance is what Fluent Bit's log and metrics call it: its alias, or else "es.0".
	Instance string
	// Properties has repeated keys too. Of the keys that Fluent Bit itself takes, a running pipeline
	// gives only match and retry_limit.
	Properties []Property
	// MatchRegex, unless nil, stands for match_regex, of which a running pipeline does not keep the text.
	MatchRegex func(tag string) bool
}

// Get returns the first value of a key, in any letter case, or "".
func (p Plugin) Get(key string) string {
	for _, property := range p.Properties {
		if strings.EqualFold(property.Key, key) {
			return property.Value
		}
	}
	return ""
}

// A Pipeline is the filters and outputs of a config, in order.
type Pipeline struct {
	Version          Version
	Filters, Outputs []Plugin
}

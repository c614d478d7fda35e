package config

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	// deepestMapping is how many lists may stand within each other.
	deepestMapping = 8
	// A list is fetched as often as its sources poll, but no more often than listEvery unless it says so.
	listEvery, usualListEvery = 10 * time.Second, time.Minute
)

// A Parent is the record of a list that a source was started for. Value returns it as it is now, as a JSON value.
type Parent interface{ Value() any }

// A Mapping is a for_each that fetches its list.
type Mapping struct {
	// Properties are the keys of the list's request. File is where they stand, unless that is the input itself.
	Properties []Property
	File       string
	// Every is the time between two fetches.
	Every time.Duration
	// Inner, unless nil, is the list to fetch for each record of this one.
	Inner *Mapping
}

// unfitForList are the keys with which a list would not be read whole each time, or not give its records as they are.
var unfitForList = []string{
	"since_param", "until_param", "start_from", "max_pages", "stop", "out", "envelope", "path", "preset", "stream", "config_file",
	"state_url", "record_dir", "enabled",
}

func (l *SourceList) readMapping(node *yaml.Node, file string, depth int) (*Mapping, error) {
	if depth > deepestMapping {
		return nil, fmt.Errorf("line %d: lists may stand %d deep", node.Line, deepestMapping)
	}
	m := &Mapping{File: file, Every: usualListEvery}
	if interval, err := ParseDuration(l.given["pull_interval"].text(Value{})); err == nil && interval > 0 {
		m.Every = max(interval, listEvery)
	}
	own := *node
	own.Content = nil
	for pair := range slices.Chunk(node.Content, 2) {
		if !strings.EqualFold(pair[0].Value, "for_each") {
			own.Content = append(own.Content, pair...)
			continue
		}
		inner, err := innerMapping(pair[1])
		if err == nil {
			m.Inner, err = l.readMapping(inner, file, depth+1)
		}
		if err != nil {
			return nil, err
		}
	}
	properties, err := keysOfMapping(&own)
	if err != nil {
		return nil, err
	}
	for _, p := range properties {
		if err := m.take(p); err != nil {
			return nil, fmt.Errorf("line %d: %w", p.Line, err)
		}
	}
	for _, needed := range []string{"url", "id_path"} {
		if !slices.ContainsFunc(m.Properties, func(p Property) bool { return p.Key == needed }) {
			return nil, fmt.Errorf("line %d: a list to fetch needs url, and id_path to name each source; "+
				"in a list that is written out, each element starts with -", node.Line)
		}
	}
	return m, nil
}

// innerMapping takes a mapping, or text that holds one.
func innerMapping(node *yaml.Node) (*yaml.Node, error) {
	line := node.Line
	var document yaml.Node
	if node.Kind == yaml.ScalarNode && yaml.Unmarshal([]byte(node.Value), &document) == nil && len(document.Content) > 0 {
		node = document.Content[0]
	}
	if node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: a for_each within another is the keys of a list to fetch", line)
	}
	return node, nil
}

func (m *Mapping) take(p Property) (err error) {
	switch {
	case p.Key == "pull_interval":
		if err := PositiveDuration(p.Value); err != nil {
			return &Error{p.Key, err}
		}
		m.Every, err = ParseDuration(p.Value)
	case isHostKey(p.Key) || slices.Contains(inputWide, p.Key) || slices.Contains(unfitForList, p.Key):
		return fmt.Errorf("%s is no key of a list to fetch, which is read whole each time; the sources' keys belong in the input", p.Key)
	default:
		m.Properties = append(m.Properties, p)
	}
	return err
}

// ParseList is Parse for the request of a Mapping, which stands in the input's Element. Of the input's own keys and
// its preset's, only those that are named count.
func ParseList[S Schema](in Input, inherited []string, log *slog.Logger, blank func() S) (schema S, err error) {
	e := *in.Element
	in.Element = &Element{}
	schema = blank()
	p, err := newParser(in, log, schema)
	defer func() { err = p.Secrets.MaskError(err) }()
	if err == nil && p.Has("preset") {
		if p.given.hasManyStreams() { // all sign in alike
			delete(p.given, "stream")
		}
		_, err = p.inherit(maps.Clone(p.given))
	}
	if err != nil {
		return schema, err
	}
	maps.DeleteFunc(p.given, func(name string, _ setting) bool { return !slices.Contains(inherited, name) })
	if header := p.given["header"]; e.Parent == nil { // the first list has no record for the sources' own headers
		lines := strings.Split(header.text(Value{lines: true}), "\n")
		p.given["header"] = setting{slices.DeleteFunc(lines, func(line string) bool { return line == "" || strings.Contains(line, ".Parent") }), true}
	}
	if err := p.takeElement(&e); err != nil {
		return schema, err
	}
	p.hideVariables()
	if !p.Has("records") {
		p.given["records"] = setting{[]string{"."}, true}
	}
	base := schema.common()
	base.Name, base.ID, base.Secrets, base.OneOfMany = in.Name, in.Name, p.Secrets, true
	return schema, p.readAll(schema)
}

package config

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// include adds the keys of a config_file that the input itself does not give.
func (p *Parser) include(path string) error {
	if path == "" {
		return nil
	}
	properties, err := ReadFile(path)
	if err != nil {
		return &Error{"config_file", err}
	}
	more, err := collect(properties, p.rows, true)
	if err != nil {
		return &Error{"config_file", fmt.Errorf("%s: %w", path, err)}
	}
	for name, setting := range more {
		if !p.given.has(name) {
			p.given[name] = setting
		}
	}
	return nil
}

// ReadFile returns the keys of a config_file. Fluent Bit does not read it, so no variable is expanded.
func ReadFile(path string) ([]Property, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	properties, err := keysOfYAML(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return properties, nil
}

// keysOfYAML reads a mapping of keys to texts or lists of texts.
func keysOfYAML(content []byte) ([]Property, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	properties, err := keysOfMapping(document.Content[0])
	for _, p := range properties {
		if p.Key == "config_file" || p.Key == "alias" {
			return nil, fmt.Errorf("line %d: %s belongs in Fluent Bit's own config", p.Line, p.Key)
		}
	}
	return properties, err
}

// keysOfMapping returns the first fault, and the keys that have none.
func keysOfMapping(mapping *yaml.Node) (properties []Property, err error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: expected lines of key: value", mapping.Line)
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		name, items := mapping.Content[i].Value, mapping.Content[i+1:i+2]
		if name == "for_each" && items[0].Kind != yaml.ScalarNode {
			text, fault := yaml.Marshal(items[0])
			properties, err = append(properties, Property{name, string(text), items[0].Line}), cmp.Or(err, fault)
			continue
		}
		if items[0].Kind == yaml.SequenceNode {
			items = items[0].Content
		}
		for _, item := range items {
			line := item.Line
			if item.Kind == yaml.AliasNode {
				item = item.Alias
			}
			if item.Kind != yaml.ScalarNode {
				err = cmp.Or(err, fmt.Errorf("line %d: the value of %s is not text; put it in quotes", item.Line, name))
			} else if item.Tag != "!!null" {
				properties = append(properties, Property{strings.ToLower(name), item.Value, line})
			}
		}
	}
	return properties, err
}

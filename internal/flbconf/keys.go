package flbconf

import (
	"os"

	"go.yaml.in/yaml/v3"
)

// ReadKeys returns the keys of a YAML file that holds nothing else, as an input's config_file does, with
// their lines. Fluent Bit does not read such a file, so no variable in it is expanded.
func ReadKeys(path string) ([]Property, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	documents, err := decode(string(text))
	if err != nil {
		return nil, syntaxError(path, string(text), err)
	}
	if len(documents) == 0 {
		return nil, nil
	}
	f, keys := yamlFile{file: path}, Section{}
	err = f.eachPair(documents[0], "a file of keys", func(key, value *yaml.Node) error {
		add := func(at position, item *yaml.Node) error {
			if item.Kind == yaml.AliasNode {
				item = item.Alias
			}
			if item.Tag != "!!null" {
				keys.add(at, key.Value, item.Value)
			}
			return f.expect(item, yaml.ScalarNode, key.Value)
		}
		if value.Kind == yaml.SequenceNode {
			return f.eachItem(value, key.Value, func(item *yaml.Node) error { return add(f.at(item), item) })
		}
		return add(f.at(key), value)
	})
	return keys.Properties, err
}

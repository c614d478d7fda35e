// Package flbconf reads the inputs of a Fluent Bit config file, YAML or classic, so that the
// command sees the values that Fluent Bit would hand the plugin.
//
// It forgives some things that Fluent Bit does not: a byte order mark, tabs in place of spaces in
// a classic file, and a ${VAR} in a value that holds another closing brace.
package flbconf

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Config is the part of a Fluent Bit config that concerns an input plugin.
type Config struct {
	Inputs []Section // of every plugin, in order, with includes read in place
}

// Section is one input.
type Section struct {
	// Properties are in the order written, repeats included. A YAML list gives one for each item,
	// and nested blocks such as processors give none.
	Properties []Property
	File       string
	Line       int
}

// Property is one key of a section.
type Property struct {
	Key   string // in lower case; pullInterval in YAML is pull_interval
	Value string // trimmed and then expanded; the quotes of a classic file are still there
	File  string
	Line  int
}

// Get returns the first value of key, in any letter case, or "" when there is none.
func (s Section) Get(key string) string {
	for _, p := range s.Properties {
		if strings.EqualFold(p.Key, key) {
			return p.Value
		}
	}
	return ""
}

// Read reads the config at path and the files it includes. A name that ends in .yaml or .yml means
// YAML and any other means classic; included files have the format of the first.
func Read(path string) (*Config, error) {
	r := &reader{root: path, variables: variables{}, parse: parseClassic}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".yaml" || ext == ".yml" {
		r.parse = parseYAML
	}
	text, err := r.load(path)
	if err != nil {
		return nil, err
	}
	if err := r.parse(r, path, text); err != nil {
		return nil, err
	}

	// A variable holds for the whole config wherever it is set, so expansion comes last.
	config := &Config{}
	for _, input := range r.inputs {
		for i, p := range input.Properties {
			input.Properties[i].Value = r.variables.expand(p.Value)
		}
		if input.Get("name") == "" {
			return nil, position{input.File, input.Line}.errorf("this input has no name")
		}
		config.Inputs = append(config.Inputs, *input)
	}
	return config, nil
}

// blanks is what Fluent Bit trims: ASCII white space only.
const blanks = " \t\n\v\f\r"

func (s *Section) add(at position, key, value string) {
	s.Properties = append(s.Properties, Property{
		Key:   strings.ToLower(key),
		Value: strings.Trim(value, blanks),
		File:  at.file,
		Line:  at.line,
	})
}

type position struct {
	file string
	line int
}

// errorf makes an error that starts with the position. Callers never quote a value: it may be a secret.
func (p position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.file, p.line, fmt.Errorf(format, args...))
}

package flbconf

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These blocks of an input are Fluent Bit's own, and what has another shape in them is for it to judge.

func (f yamlFile) processors(block *yaml.Node) (all []Section) {
	for _, item := range items(member(block, "logs")) {
		processor := Section{Position: f.at(item)}
		f.settings(&processor, item)
		all = append(all, processor)
	}
	return all
}

func routes(block *yaml.Node) (all []Route) {
	for signals := range slices.Chunk(block.Content, 2) {
		if block.Kind != yaml.MappingNode || !hasLogs(signals[0].Value) {
			continue
		}
		for _, route := range items(signals[1]) {
			outputs := member(route, "to")
			if outputs.Kind == yaml.MappingNode {
				outputs = member(outputs, "outputs")
			}
			if outputs.Kind == yaml.ScalarNode {
				all = append(all, Route{Name: outputs.Value})
			}
			for _, output := range items(outputs) {
				if output.Kind == yaml.ScalarNode {
					all = append(all, Route{Name: output.Value})
				} else {
					all = append(all, Route{member(output, "name").Value, member(output, "fallback").Value})
				}
			}
		}
	}
	return all
}

// hasLogs reads a key such as logs, any or "logs,traces".
func hasLogs(signals string) bool {
	signals = strings.ToLower(signals)
	return strings.Contains(signals, "logs") || strings.Contains(signals, "any")
}

// member returns the value of a key in a map, or an empty node.
func member(node *yaml.Node, key string) *yaml.Node {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if strings.EqualFold(pair[0].Value, key) {
				return pair[1]
			}
		}
	}
	return &yaml.Node{}
}

// items returns those of a list, and none of anything else.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

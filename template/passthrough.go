package template

import (
	"bytes"
	"slices"
	"text/template/parse"
)

// shape recognizes templates that only pass on a part of the body, which a caller can then stream
// without rendering.
type shape struct {
	path   []string
	isPath bool
	query  *Query
}

func shapeOf(tree *parse.Tree) shape {
	nodes := slices.DeleteFunc(slices.Clone(tree.Root.Nodes), func(node parse.Node) bool {
		text, ok := node.(*parse.TextNode)
		return ok && len(bytes.TrimSpace(text.Text)) == 0
	})
	if len(nodes) != 1 {
		return shape{}
	}
	action, ok := nodes[0].(*parse.ActionNode)
	if !ok {
		return shape{}
	}
	encode := unwrap(action.Pipe)
	if len(encode.args) != 1 || !slices.Contains([]string{"toJson", "mustToJson", "toRawJson", "mustToRawJson"}, encode.function()) {
		return shape{}
	}
	if path, ok := bodyPath(encode.args[0]); ok {
		return shape{path: path, isPath: true}
	}
	jq := unwrap(encode.args[0])
	query, err := jq.constantQuery()
	if err != nil || query == nil {
		return shape{}
	}
	if elements, ok := query.Elements(); ok {
		query = elements // a list of its results is the same
	} else if !query.Iterates() {
		return shape{}
	}
	if path, ok := bodyPath(jq.args[1]); !ok || len(path) > 0 {
		return shape{}
	}
	return shape{query: query}
}

func bodyPath(node parse.Node) ([]string, bool) {
	c := unwrap(node)
	field, ok := c.head.(*parse.FieldNode)
	if !ok || len(c.args) > 0 {
		return nil, false
	}
	return belowBody(field.Ident)
}

// belowBody returns the rest of a path that starts with Response.Body.
func belowBody(path []string) ([]string, bool) {
	if len(path) < 2 || path[0] != "Response" || path[1] != "Body" {
		return nil, false
	}
	return path[2:], true
}

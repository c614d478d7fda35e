package template

import "text/template/parse"

// command is a function, method or operand with all its arguments.
type command struct {
	head parse.Node
	args []parse.Node
}

// commandOf reads a pipeline as its last command, with what is piped in as the last argument, so
// that nothing else has to tell `f x` from `x | f`.
func commandOf(pipe *parse.PipeNode) command {
	last := len(pipe.Cmds) - 1
	words := pipe.Cmds[last].Args
	c := command{head: words[0], args: words[1:len(words):len(words)]}
	if last > 0 {
		c.args = append(c.args, &parse.PipeNode{NodeType: parse.NodePipe, Pos: pipe.Pos, Cmds: pipe.Cmds[:last]})
	}
	return c
}

// unwrap reads an operand as a command, looking through parentheses.
func unwrap(node parse.Node) command {
	c := command{head: node}
	for {
		pipe, ok := c.head.(*parse.PipeNode)
		if !ok || len(c.args) > 0 || len(pipe.Decl) > 0 {
			return c
		}
		c = commandOf(pipe)
	}
}

// function is the name of the function that the command calls, if it calls one.
func (c command) function() string {
	if identifier, ok := c.head.(*parse.IdentifierNode); ok {
		return identifier.Ident
	}
	return ""
}

// chainOf splits a chain of fields into what it starts from and the names that follow. Any other
// node has no names.
func chainOf(node parse.Node) (receiver parse.Node, names []string) {
	switch n := node.(type) {
	case *parse.FieldNode:
		return &parse.DotNode{NodeType: parse.NodeDot, Pos: n.Pos}, n.Ident
	case *parse.VariableNode:
		return &parse.VariableNode{NodeType: parse.NodeVariable, Pos: n.Pos, Ident: n.Ident[:1]}, n.Ident[1:]
	case *parse.ChainNode:
		return n.Node, n.Field
	}
	return node, nil
}

// constantString returns the text of a quoted string that holds no secret.
func constantString(node parse.Node) (string, bool) {
	s, ok := unwrap(node).head.(*parse.StringNode)
	if !ok || secretPlaceholder.MatchString(s.Text) {
		return "", false
	}
	return s.Text, true
}

// constantQuery compiles the query of a call to jq. It is nil when only a render can know it.
func (c command) constantQuery() (*Query, error) {
	if c.function() != "jq" || len(c.args) != 2 {
		return nil, nil
	}
	text, ok := constantString(c.args[0])
	if !ok {
		return nil, nil
	}
	return CompileQuery(text)
}

package template

import (
	"fmt"
	"strconv"
	"strings"
	"text/template/parse"
)

// stepFunction is the one function that a rewritten tree calls: `step N args...` runs step N.
const stepFunction = "step"

// program is what a rewritten tree refers to.
type program struct {
	steps   []*step
	secrets map[string]bool
	// straight is the whole template, if text/template would have nothing to steer in it.
	straight []piece
	mutates  bool // it calls a function that changes an object in place
}

// operation evaluates one node. It gives a value, or whatever text/template needs to steer by.
type operation func(r *render, args []value) (any, error)

type step struct {
	do     operation
	locate func(error) error
	// operands has a step for each argument that is worked out here, and nil for each that text/template
	// hands over. Those of the inner steps come with them, in order.
	operands []*step
}

// rewriter replaces each operand, call and print of a tree with a step. It keeps the first error.
type rewriter struct {
	program
	src *source
	err error
	// plain has the steps that ask text/template for nothing but dot and variables.
	plain map[parse.Node]*step
}

func rewrite(src *source) (*program, error) {
	w := &rewriter{src: src, plain: map[parse.Node]*step{}, program: program{secrets: map[string]bool{}}}
	for _, tree := range src.trees {
		w.list(tree.Root)
	}
	w.straight = w.straighten(src.main.Root)
	return &w.program, w.err
}

// A piece is text, or else a plain step that prints.
type piece struct {
	text []byte
	step *step
	dots int // how many times the step reads dot, or $
}

// straighten returns nil unless a rewritten tree is only text and plain steps, which declare no variable.
func (w *rewriter) straighten(list *parse.ListNode) (pieces []piece) {
	for _, node := range list.Nodes {
		if text, ok := node.(*parse.TextNode); ok {
			pieces = append(pieces, piece{text: text.Text})
		} else if action, ok := node.(*parse.ActionNode); ok && w.plain[action.Pipe] != nil {
			pieces = append(pieces, piece{step: w.plain[action.Pipe], dots: len(leavesOf(action.Pipe))})
		} else {
			return nil
		}
	}
	return pieces
}

// leavesOf returns what the pipeline of a step hands to it.
func leavesOf(pipe *parse.PipeNode) []parse.Node { return pipe.Cmds[0].Args[2:] }

func (w *rewriter) fail(at parse.Node, err error) parse.Node {
	if w.err == nil {
		w.err = w.src.errorAt(startOf(at), err)
	}
	return at
}

func (w *rewriter) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			if len(n.Pipe.Decl) > 0 {
				n.Pipe = w.pipe(n.Pipe)
			} else {
				n.Pipe = w.step(n.Pipe, (*render).print, w.pipe(n.Pipe))
			}
		case *parse.IfNode:
			w.branch(&n.BranchNode, w.step(n.Pipe, keepIf(true), w.pipe(n.Pipe)))
		case *parse.WithNode:
			w.branch(&n.BranchNode, w.step(n.Pipe, keepIf(true), w.pipe(n.Pipe)))
		case *parse.RangeNode:
			elements := w.step(n.Pipe, iterate(len(n.Pipe.Decl) > 1), w.command(commandOf(n.Pipe)))
			elements.Decl, elements.IsAssign = n.Pipe.Decl, n.Pipe.IsAssign
			w.branch(&n.BranchNode, elements)
		case *parse.TemplateNode:
			w.include(n)
		}
	}
	list.Nodes = w.closeIncludes(list.Nodes)
}

func (w *rewriter) branch(n *parse.BranchNode, pipe *parse.PipeNode) {
	n.Pipe = pipe
	w.list(n.List)
	w.list(n.ElseList)
}

// include makes a template action count its depth. text/template's own limit is far above what is
// reasonable inside another program's process.
func (w *rewriter) include(n *parse.TemplateNode) {
	if w.src.trees[n.Name] == nil {
		w.fail(n, fmt.Errorf("template %q is not defined", n.Name))
	}
	var dot parse.Node = &parse.NilNode{NodeType: parse.NodeNil, Pos: n.Pos}
	if n.Pipe != nil {
		dot = n.Pipe
	}
	n.Pipe = w.step(n, (*render).enter, w.operand(dot))
}

// closeIncludes follows each template action with the step that gives its depth back.
func (w *rewriter) closeIncludes(nodes []parse.Node) []parse.Node {
	closed := make([]parse.Node, 0, len(nodes))
	for _, node := range nodes {
		closed = append(closed, node)
		if node.Type() == parse.NodeTemplate {
			closed = append(closed, &parse.ActionNode{NodeType: parse.NodeAction, Pos: node.Position(), Pipe: w.step(node, (*render).leave)})
		}
	}
	return closed
}

func (w *rewriter) pipe(pipe *parse.PipeNode) *parse.PipeNode {
	rewritten := pipeOf(pipe, w.command(commandOf(pipe)))
	rewritten.Decl, rewritten.IsAssign = pipe.Decl, pipe.IsAssign
	return rewritten
}

func (w *rewriter) operand(node parse.Node) parse.Node { return w.command(command{head: node}) }

func (w *rewriter) operands(nodes []parse.Node) []parse.Node {
	rewritten := make([]parse.Node, len(nodes))
	for i, node := range nodes {
		rewritten[i] = w.operand(node)
	}
	return rewritten
}

func (w *rewriter) command(c command) parse.Node {
	if receiver, names := chainOf(c.head); len(names) > 0 {
		follow := func(r *render, args []value) (any, error) { return r.follow(args[0], names, args[1:]) }
		return w.step(c.head, follow, w.operands(append([]parse.Node{receiver}, c.args...))...)
	}
	secret, isSecret := w.src.secrets[c.head.Position()]
	if c.function() != "" && !isSecret {
		return w.call(c)
	}
	if len(c.args) > 0 {
		return w.fail(c.head, fmt.Errorf("%s is not a function, so it takes no arguments", w.describe(c.head)))
	}
	switch n := c.head.(type) {
	case *parse.PipeNode:
		return w.pipe(n)
	case *parse.IdentifierNode:
		return w.text(n, "{{secrets."+secret+"}}")
	case *parse.StringNode:
		return w.text(n, n.Text)
	case *parse.NumberNode:
		return w.number(n)
	case *parse.BoolNode:
		return w.constant(n, n.True)
	case *parse.NilNode:
		return w.constant(n, nil)
	}
	return c.head
}

func (w *rewriter) describe(node parse.Node) string {
	if secret, ok := w.src.secrets[node.Position()]; ok && node.Type() == parse.NodeIdentifier {
		return "secrets." + secret
	}
	return node.String()
}

func (w *rewriter) constant(at parse.Node, v any) parse.Node {
	constant := value{v: v, name: at.String(), marked: mark(v)}
	return w.step(at, func(*render, []value) (any, error) { return constant, nil })
}

func (w *rewriter) text(at parse.Node, text string) parse.Node {
	matches := secretPlaceholder.FindAllStringSubmatch(text, -1)
	if matches == nil {
		return w.constant(at, text)
	}
	names := make([]string, len(matches))
	for i, match := range matches {
		names[i] = match[1]
		w.secrets[match[1]] = true
	}
	around := secretPlaceholder.Split(text, -1)
	return w.step(at, func(r *render, _ []value) (any, error) { return r.fillSecrets(around, names) })
}

func (w *rewriter) number(n *parse.NumberNode) parse.Node {
	hexOrRune := strings.ContainsAny(n.Text, "xX'")
	switch {
	case n.IsComplex:
		return w.fail(n, fmt.Errorf("%s: complex numbers are not supported", n.Text))
	case n.IsInt && (hexOrRune || !strings.ContainsAny(n.Text, ".eE")):
		return w.constant(n, int(n.Int64))
	case n.IsUint && !n.IsInt:
		return w.constant(n, Number(strconv.FormatUint(n.Uint64, 10)))
	}
	return w.constant(n, n.Float64)
}

func (w *rewriter) call(c command) parse.Node {
	name := c.function()
	if name == "and" || name == "or" {
		return w.shortCircuit(c)
	}
	f, ok := functions()[name]
	if !ok {
		return w.fail(c.head, fmt.Errorf("function %q is not defined", name))
	}
	if err := f.checkCount(len(c.args)); err != nil {
		return w.fail(c.head, err)
	}
	query, err := c.constantQuery()
	if err != nil {
		return w.fail(c.args[0], err)
	}
	if query != nil {
		f = newFunction(name, func(r *render, _ string, input value) (value, error) { return r.query(query, input) })
	}
	w.mutates = w.mutates || f.mutates
	words := []string{name}
	for _, arg := range c.args {
		words = append(words, w.describe(arg))
	}
	label := "(" + strings.Join(words, " ") + ")"
	return w.step(c.head, func(r *render, args []value) (any, error) {
		result, err := f.call(r, args)
		if result.name == "" {
			result.name = label
		}
		if err == nil && r.opts.Kind == Body && result.marked == "" {
			result.marked = f.carryMarks(r, args, result)
		}
		return result, err
	}, w.operands(c.args)...)
}

// shortCircuit leaves the laziness of and and or to the built-in or: each operand is kept only if
// it decides the result, and the last one always does.
func (w *rewriter) shortCircuit(c command) parse.Node {
	if len(c.args) == 0 {
		return w.fail(c.head, fmt.Errorf("%s takes at least 1 argument, got 0", c.function()))
	}
	operands := w.operands(c.args)
	for i, operand := range operands[:len(operands)-1] {
		operands[i] = w.step(c.head, keepIf(c.function() == "or"), operand)
	}
	return pipeOf(c.head, append([]parse.Node{parse.NewIdentifier("or").SetPos(c.head.Position())}, operands...)...)
}

// step registers an operation and returns the pipeline that runs it on args. A call through
// text/template costs more than most steps do, so a tree of plain steps becomes one call.
func (w *rewriter) step(at parse.Node, do operation, args ...parse.Node) *parse.PipeNode {
	id, src, offset := len(w.steps), w.src, startOf(at)
	s := &step{do: do, locate: func(err error) error { return src.errorAt(offset, err) }}
	w.steps = append(w.steps, s)
	operands, leaves, plain := w.fuse(args)
	s.operands = make([]*step, len(args))
	if plain {
		s.operands, args = operands, leaves
	}
	words := []parse.Node{
		parse.NewIdentifier(stepFunction).SetPos(at.Position()),
		&parse.NumberNode{NodeType: parse.NodeNumber, Pos: at.Position(), IsInt: true, Int64: int64(id), Text: strconv.Itoa(id)},
	}
	pipe := pipeOf(at, append(words, args...)...)
	if plain {
		w.plain[pipe] = s
	}
	return pipe
}

// fuse returns the steps among args and what they all read, if each is dot, a variable or a plain step.
func (w *rewriter) fuse(args []parse.Node) (operands []*step, leaves []parse.Node, plain bool) {
	for _, arg := range args {
		for {
			pipe, ok := arg.(*parse.PipeNode)
			if !ok || len(pipe.Decl) > 0 || len(pipe.Cmds[0].Args) > 1 {
				break
			}
			arg = pipe.Cmds[0].Args[0] // only brackets
		}
		switch inner := w.plain[arg]; {
		case inner != nil:
			operands, leaves = append(operands, inner), append(leaves, leavesOf(arg.(*parse.PipeNode))...)
		case arg.Type() == parse.NodeDot || arg.Type() == parse.NodeVariable:
			operands, leaves = append(operands, nil), append(leaves, arg)
		default:
			return nil, nil, false
		}
	}
	return operands, leaves, true
}

func pipeOf(at parse.Node, words ...parse.Node) *parse.PipeNode {
	pos := at.Position()
	only := &parse.CommandNode{NodeType: parse.NodeCommand, Pos: pos, Args: words}
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: pos, Cmds: []*parse.CommandNode{only}}
}

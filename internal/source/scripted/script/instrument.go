package script

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// goja has no hook for a script's steps, or for its operators. So calls of these global functions are put
// into the syntax tree. No script can spell their names. Each but the first returns its argument.
const (
	stepProbe     = "<step>"     // starts each function, and each round of a loop
	resultProbe   = "<result>"   // takes a string or a BigInt that an operator has made
	partProbe     = "<part>"     // takes what goes into a template literal
	exponentProbe = "<exponent>" // takes the right side of **
	sourceProbe   = "<source>"   // takes text that is about to be compiled
)

// These probes keep large integers exact.
const (
	orderProbe      = "<order>"      // takes each side of <, >, <= and >=
	differenceProbe = "<difference>" // takes both sides of -, and does its work
)

var (
	expressionType = reflect.TypeFor[ast.Expression]()
	astPackage     = expressionType.PkgPath()
)

// instrument puts the probes into a tree. goja has no walker for it.
func instrument(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			instrument(v.Index(i))
		}
	case reflect.Pointer:
		if !v.IsNil() && v.Type().Elem().PkgPath() == astPackage {
			instrument(v.Elem())
			probeParts(v.Interface())
		}
	case reflect.Interface:
		instrument(v.Elem())
		if v.Type() == expressionType && !v.IsNil() {
			v.Set(reflect.ValueOf(probeResult(v.Interface().(ast.Expression))))
		}
	case reflect.Struct:
		for field, member := range v.Fields() {
			if field.Name != "DeclarationList" { // it repeats nodes of the body
				instrument(member)
			}
		}
	}
}

func probeParts(node any) {
	switch n := node.(type) {
	case *ast.ForStatement:
		n.Body = stepping(n.For, n.Body)
	case *ast.ForInStatement:
		n.Body = stepping(n.For, n.Body)
	case *ast.ForOfStatement:
		n.Body = stepping(n.For, n.Body)
	case *ast.WhileStatement:
		n.Body = stepping(n.While, n.Body)
	case *ast.DoWhileStatement:
		n.Body = stepping(n.Do, n.Body)
	case *ast.FunctionLiteral:
		addStep(n.Body)
	case *ast.ArrowFunctionLiteral:
		if block, isBlock := n.Body.(*ast.BlockStatement); isBlock {
			addStep(block)
		}
	case *ast.ExpressionBody:
		n.Expression = &ast.SequenceExpression{Sequence: []ast.Expression{probe(stepProbe, n.Idx0()), n.Expression}}
	case *ast.TemplateLiteral:
		for i, part := range n.Expressions {
			n.Expressions[i] = probe(partProbe, part.Idx0(), part)
		}
	case *ast.BinaryExpression:
		n.Right = probeRight(n.Operator, n.Right)
		probeOrder(n)
	case *ast.AssignExpression:
		n.Right = probeRight(n.Operator, n.Right)
	case *ast.CallExpression:
		probeSources(n.Callee, n.ArgumentList)
	case *ast.NewExpression:
		probeSources(n.Callee, n.ArgumentList)
	}
}

func probeResult(e ast.Expression) ast.Expression {
	var operator token.Token
	var right ast.Expression
	switch n := e.(type) {
	case *ast.BinaryExpression:
		if n.Operator == token.MINUS {
			return probe(differenceProbe, n.Right.Idx0(), n.Left, n.Right)
		}
		operator, right = n.Operator, n.Right
	case *ast.AssignExpression:
		operator, right = n.Operator, n.Right
	}
	if literal, ok := right.(*ast.NumberLiteral); ok && !strings.HasSuffix(literal.Literal, "n") {
		return e // it gives a number, or a string that is a few digits longer
	}
	switch operator {
	case token.PLUS, token.MULTIPLY, token.EXPONENT, token.SHIFT_LEFT:
		return probe(resultProbe, right.Idx0(), e)
	}
	return e
}

func probeRight(operator token.Token, right ast.Expression) ast.Expression {
	if operator == token.EXPONENT {
		return probe(exponentProbe, right.Idx0(), right)
	}
	return right
}

func probeOrder(n *ast.BinaryExpression) {
	switch n.Operator {
	case token.LESS, token.GREATER, token.LESS_OR_EQUAL, token.GREATER_OR_EQUAL:
		n.Left, n.Right = probe(orderProbe, n.Left.Idx0(), n.Left), probe(orderProbe, n.Right.Idx0(), n.Right)
	}
}

func probeSources(callee ast.Expression, arguments []ast.Expression) {
	name, ok := callee.(*ast.Identifier)
	if !ok || name.Name != "eval" && name.Name != "Function" && name.Name != "RegExp" {
		return
	}
	for i, argument := range arguments {
		if _, isSpread := argument.(*ast.SpreadElement); !isSpread {
			arguments[i] = probe(sourceProbe, name.Idx, argument)
		}
	}
}

func probe(name unistring.String, at file.Idx, arguments ...ast.Expression) ast.Expression {
	return &ast.CallExpression{Callee: &ast.Identifier{Name: name, Idx: at}, LeftParenthesis: at, ArgumentList: arguments, RightParenthesis: at}
}

func stepping(at file.Idx, body ast.Statement) ast.Statement {
	step := &ast.ExpressionStatement{Expression: probe(stepProbe, at)}
	return &ast.BlockStatement{LeftBrace: at, List: []ast.Statement{step, body}, RightBrace: at}
}

// addStep puts the step behind directives such as "use strict".
func addStep(body *ast.BlockStatement) {
	at := slices.IndexFunc(body.List, func(s ast.Statement) bool { return !isDirective(s) })
	if at >= 0 {
		body.List = slices.Insert(body.List, at, ast.Statement(&ast.ExpressionStatement{Expression: probe(stepProbe, body.LeftBrace)}))
	}
}

func isDirective(s ast.Statement) bool {
	statement, ok := s.(*ast.ExpressionStatement)
	if ok {
		_, ok = statement.Expression.(*ast.StringLiteral)
	}
	return ok
}

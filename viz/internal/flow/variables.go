package flow

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/internal/origin"
)

// visitLine parses the line that holds a call, if it is whole statements, and visits its syntax. paren is where the call's arguments open.
func visitLine(at origin.Pos, visit func(n ast.Node, paren token.Pos)) {
	const prefix, longestLine = "package p; func _() {", 1000
	line := at.Text()
	if line == "" || len(line) > longestLine {
		return
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", prefix+line+"\n}", parser.SkipObjectResolution)
	if err != nil {
		return
	}
	for n := range ast.Preorder(file) {
		visit(n, file.FileStart+token.Pos(len(prefix)+at.Column()-1))
	}
}

// method takes e apart if it is a call of the form receiver.name(...).
func method(e ast.Node) (call *ast.CallExpr, receiver ast.Expr, name string) {
	if call, ok := e.(*ast.CallExpr); ok {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			return call, selector.X, selector.Sel.Name
		}
	}
	return nil, nil, ""
}

// Arguments returns the source of the arguments that a cell passes to a function at a place, or nil if that is unknown.
func Arguments(at origin.Pos, function string) (sources []string) {
	visitLine(at, func(n ast.Node, paren token.Pos) {
		if call, _, name := method(n); name == function && call.Lparen == paren && !call.Ellipsis.IsValid() {
			for _, arg := range call.Args {
				sources = append(sources, types.ExprString(arg))
			}
		}
	})
	return sources
}

// variable returns the name that was given to the result of the call at a place, or "".
func variable(at origin.Pos) (name string) {
	if at.IsGradient() || calledAt(at) == "" { // a layer makes tensors other than the one that is named
		return ""
	}
	keepElements := []string{"Realize", "RequireGrad", "Detach", "Reshape"}
	visitLine(at, func(n ast.Node, paren token.Pos) {
		assign, ok := n.(*ast.AssignStmt)
		if !ok || len(assign.Lhs) != len(assign.Rhs) {
			return
		}
		for i, value := range assign.Rhs {
			call, receiver, called := method(value)
			for call != nil && call.Lparen != paren && slices.Contains(keepElements, called) {
				call, receiver, called = method(receiver)
			}
			if id, ok := assign.Lhs[i].(*ast.Ident); ok && call != nil && call.Lparen == paren {
				name = id.Name
			}
		}
	})
	return name
}

package check

import (
	"go/ast"
	"go/token"
	"slices"
)

// announceDefers gives a function that defers inside a range loop one more defer,
// which never runs. go/ssa overlooks those in the body of a range over a function,
// and would return the results before the deferred calls had set them.
func announceDefers(n ast.Node, stack []ast.Node) bool {
	if _, ok := n.(*ast.DeferStmt); !ok {
		return true
	}
	inRange := false
	for i, outer := range slices.Backward(stack) {
		switch outer.(type) {
		case *ast.RangeStmt:
			inRange = true
		case *ast.FuncDecl, *ast.FuncLit:
			if body, pos := stack[i+1].(*ast.BlockStmt), outer.Pos(); inRange && hasResults(outer) {
				zero := func() ast.Expr { return &ast.BasicLit{ValuePos: pos, Kind: token.INT, Value: "0"} }
				nothing := &ast.FuncLit{Type: &ast.FuncType{Func: pos, Params: new(ast.FieldList)}, Body: &ast.BlockStmt{Lbrace: pos, Rbrace: pos}}
				never := &ast.IfStmt{If: pos, Cond: &ast.BinaryExpr{X: zero(), Op: token.NEQ, Y: zero()}, Body: &ast.BlockStmt{
					Lbrace: pos, List: []ast.Stmt{&ast.DeferStmt{Defer: pos, Call: &ast.CallExpr{Fun: nothing, Lparen: pos, Rparen: pos}}}, Rbrace: pos}}
				body.List = append([]ast.Stmt{never}, body.List...)
			}
			return true
		}
	}
	return true
}

func hasResults(f ast.Node) bool {
	if decl, ok := f.(*ast.FuncDecl); ok {
		return decl.Type.Results != nil
	}
	return f.(*ast.FuncLit).Type.Results != nil
}

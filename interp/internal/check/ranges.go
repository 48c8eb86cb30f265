package check

import (
	"go/ast"
	"go/token"
	"go/types"
)

// rangeOverPointers turns `for i := range *p` into `for i := range p` where p points to an array.
// Go does not evaluate an operand whose length is constant, so p may be nil, but go/ssa does.
func (c *checker) rangeOverPointers(n ast.Node, _ []ast.Node) bool {
	loop, ok := n.(*ast.RangeStmt)
	if !ok {
		return true
	}
	star, ok := ast.Unparen(loop.X).(*ast.StarExpr)
	value, _ := loop.Value.(*ast.Ident)
	if !ok || loop.Value != nil && (value == nil || value.Name != "_") || c.callsOrReceives(star) {
		return true
	}
	if _, ok := c.info.TypeOf(star).Underlying().(*types.Array); ok {
		loop.X = star.X
	}
	return true
}

func (c *checker) callsOrReceives(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if !c.info.Types[n.Fun].IsType() && c.info.Types[n].Value == nil {
				return true
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return true
			}
		}
	}
	return false
}

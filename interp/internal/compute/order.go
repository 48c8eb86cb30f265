package compute

import (
	"go/ast"
	"go/token"
	"math"
	"slices"
)

// Go leaves open whether a statement reads a variable before or after a call that changes it, as in
//
//	stack[n] = pop() + pop()
//
// gc makes the calls first, and so do cells. A kernel goes from left to right, which keeps its loads and
// checks as they were written, until it learns that a call changes something that was there before it.

// changesOlder translates something, and reports whether that changed memory or an earlier variable.
func (t *translator) changesOlder(translate func()) bool {
	began, outer := t.expressions, t.oldestChanged
	t.oldestChanged = math.MaxInt
	translate()
	changed := t.oldestChanged <= began
	t.oldestChanged = min(outer, t.oldestChanged)
	return changed
}

// callForValue translates a call that is an operand.
func (t *translator) callForValue(e *ast.CallExpr) (v value) {
	if t.changesOlder(func() { v = t.call(e) }) {
		t.learn(lesson{about: e, fact: changesOperands})
	}
	return v
}

// alone translates an expression that is no operand of another, such as a condition.
func (t *translator) alone(e ast.Expr) value {
	t.callsFirst(e)
	return t.expr(e)
}

// callsFirst makes the calls among a statement's operands, if their order matters. expr then finds the results.
func (t *translator) callsFirst(operands ...ast.Expr) {
	if slices.ContainsFunc(operands, t.changesOperands) {
		t.makeCalls(operands...)
	}
}

func (t *translator) changesOperands(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if call, ok := n.(*ast.CallExpr); ok && t.known[lesson{about: call, fact: changesOperands}] {
			return true
		}
	}
	return false
}

// makeCalls also computes what gc orders with them: slice expressions, && and ||.
func (t *translator) makeCalls(operands ...ast.Expr) {
	for _, operand := range operands {
		if operand == nil {
			continue
		}
		ast.Inspect(operand, func(n ast.Node) bool {
			e, _ := n.(ast.Expr)
			if _, isLiteral := e.(*ast.FuncLit); isLiteral || t.frame.info.Types[e].Value != nil {
				return false
			}
			inner, isOrdered := t.ordered(e)
			if isOrdered {
				t.makeCalls(inner...)
				t.frame.made[e] = t.expr(e)
			}
			return !isOrdered
		})
	}
}

// ordered reports whether e has its place among the calls, and returns the operands whose own calls come before it.
func (t *translator) ordered(e ast.Expr) (operands []ast.Expr, ok bool) {
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return nil, e.Op == token.LAND || e.Op == token.LOR
	case *ast.SliceExpr:
		return []ast.Expr{e.X, e.Low, e.High, e.Max}, true
	case *ast.CallExpr:
		if !t.frame.info.Types[e.Fun].IsType() {
			_, f := t.staticCall(e)
			return operandsOf(e), f == nil || formatters[f.FullName()] == nil // a panic takes one of those apart
		}
		if call, f := t.mathsCall(e.Args[0]); f != nil { // float32(math.F(x)) is one operation
			return call.Args, true
		}
	}
	return nil, false
}

func operandsOf(call *ast.CallExpr) []ast.Expr { return append([]ast.Expr{call.Fun}, call.Args...) }

package lower

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// variable returns r, or a copy if r is a constant. yaegi folds constants, and
// would refuse an overflow or a division by zero that Go leaves until run time.
func (f *function) variable(r flat.Reg) flat.Reg {
	if r.Constant().IsValid() {
		return f.temporary(r)
	}
	return r
}

func (f *function) unary(v *ssa.UnOp) {
	switch v.Op {
	case token.MUL:
		f.load(v)
	case token.ARROW:
		results := f.results(v)
		f.step(rt.Select(rt.Operand{}, results[1], []rt.Case{{Chan: f.operand(v.X), Value: results[0]}}, true))
	default:
		f.Assign(f.here, f.reg(v), flat.Expr{Op: v.Op, X: f.variable(f.reg(v.X))})
	}
}

func (f *function) binary(v *ssa.BinOp) {
	switch {
	case f.comparesDeeply(v):
		f.step(rt.Equal(f.operand(v), f.operand(v.X), f.operand(v.Y), v.Op == token.EQL))
	case !f.inCondition(v):
		f.Assign(f.here, f.reg(v), f.expression(v))
	}
}

// comparesDeeply reports whether v's operands are neither basic nor told apart by their first
// words, as pointers and channels are, and everything that is compared with nil.
func (f *function) comparesDeeply(v *ssa.BinOp) bool {
	switch x, y := f.reg(v.X), f.reg(v.Y); x.T.Kind {
	case reflect.Struct, reflect.Array:
		return true
	case reflect.Interface:
		return !x.Constant().IsValid() && !y.Constant().IsValid()
	}
	return false
}

// inCondition reports whether v is computed as part of the branch that is its only use.
func (f *function) inCondition(v *ssa.BinOp) bool {
	uses := *v.Referrers()
	if len(uses) != 1 || uses[0].Block() != v.Block() || f.comparesDeeply(v) {
		return false
	}
	_, branches := uses[0].(*ssa.If)
	return branches
}

// condition returns what a branch on v tests.
func (f *function) condition(v ssa.Value) flat.Expr {
	if v, ok := v.(*ssa.BinOp); ok && f.inCondition(v) {
		return f.expression(v)
	}
	return flat.Expr{X: f.variable(f.reg(v))}
}

// expression adds the checks that v needs, after which it cannot panic.
func (f *function) expression(v *ssa.BinOp) flat.Expr {
	x, y := f.reg(v.X), f.reg(v.Y)
	if !x.Basic() {
		word := f.types.Of(types.Typ[types.Uintptr])
		if y.Constant().IsValid() {
			x = f.variable(x)
		}
		return flat.Expr{X: x.As(word), Op: v.Op, Y: y.As(word)}
	}
	info, right := v.Y.Type().Underlying().(*types.Basic).Info(), y.Constant()
	if right.IsValid() {
		x = f.variable(x)
	}
	switch v.Op {
	case token.ADD:
		if info&types.IsString != 0 {
			f.step(rt.CheckConcat(f.Operand(x), f.Operand(y)))
		}
	case token.QUO, token.REM:
		if !right.IsValid() || right.IsZero() {
			y = f.variable(y)
			if info&types.IsInteger != 0 {
				f.guard(y, token.EQL, v.Y.Type(), rt.DivisionByZero)
			}
		}
	case token.SHL, token.SHR:
		x = f.variable(x)
		if info&types.IsUnsigned == 0 && (!right.IsValid() || right.Int() < 0) {
			y = f.variable(y)
			f.guard(y, token.LSS, v.Y.Type(), rt.NegativeShift)
		}
	}
	return flat.Expr{X: x, Op: v.Op, Y: y}
}

// guard raises a fault if r, compared with zero, passes the test.
func (f *function) guard(r flat.Reg, test token.Token, t types.Type, fault rt.Op) {
	f.If(flat.Expr{X: r, Op: test, Y: f.constant(nil, t)}, func() {
		f.step(fault)
		f.Return()
	})
}

package core

import (
	"math"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/ir"
)

// NativeMaths is whether new transcendental operations use the device's library.
var NativeMaths atomic.Bool

// chain records out as a function of v alone. slope returns g times the derivative.
func (v Value) chain(out Value, slope func(g, out Value) Value) Value {
	if v.history == nil {
		return out
	}
	return Record(out, func(g, out Value, _ int) Value { return slope(g, out) }, v)
}

func flat(g, _ Value) Value { return g.Literal(0) }

// Neg returns -v.
func (v Value) Neg() Value {
	if v.Kind() == ir.Bool {
		Fail("cannot negate bool; use Not")
	}
	return v.chain(mapNodes(ir.Neg, v.Kind(), v), func(g, _ Value) Value { return g.Neg() })
}

// Not flips each bit of an integer or bool.
func (v Value) Not() Value {
	if v.Kind().IsFloat() {
		Fail("Not takes bool or integers, not %v", v.Kind())
	}
	return mapNodes(ir.Not, v.Kind(), v)
}

// Abs returns the magnitude.
func (v Value) Abs() Value {
	if !v.Kind().IsFloat() && !v.Kind().IsSigned() {
		return v
	}
	return v.chain(mapNodes(ir.Abs, v.Kind(), v), func(g, _ Value) Value { return g.Mul(v.Sign()) })
}

// Sign returns -1, 0 or 1, and 0 for NaN.
func (v Value) Sign() Value {
	zero := v.Literal(0)
	return v.chain(Where(zero.Lt(v), v.Literal(1), Where(v.Lt(zero), v.Literal(-1), zero)), flat)
}

// Rounded applies Floor, Ceil, Round or Trunc.
func (v Value) Rounded(op ir.Op) Value {
	if !v.Kind().IsFloat() {
		return v
	}
	return v.chain(mapNodes(op, v.Kind(), v), flat)
}

// Sqrt returns the square root.
func (v Value) Sqrt() Value {
	v = v.Floating()
	return v.chain(mapNodes(ir.Sqrt, v.Kind(), v), func(g, out Value) Value { return g.Div(out.Add(out)) })
}

func mathsNode(op ir.Op, values ...Value) Value {
	var mode uint64
	if NativeMaths.Load() {
		mode = ir.Native
	}
	return mapWith(op, mode, values[0].Kind(), values...)
}

// Maths applies a transcendental function of one operand.
func (v Value) Maths(op ir.Op) Value {
	v = v.Floating()
	return v.chain(mathsNode(op, v), func(g, out Value) Value {
		switch op {
		case ir.Exp:
			return g.Mul(out)
		case ir.Exp2:
			return g.Mul(out).Times(math.Ln2)
		case ir.Log:
			return g.Div(v)
		case ir.Log2:
			return g.Div(v.Times(math.Ln2))
		case ir.Sin:
			return g.Mul(v.Maths(ir.Cos))
		case ir.Cos:
			return g.Mul(v.Maths(ir.Sin)).Neg()
		case ir.Tan:
			return g.Mul(out.Literal(1).Add(out.Mul(out)))
		case ir.Tanh:
			return g.Mul(out.Literal(1).Sub(out.Mul(out)))
		}
		return g.Mul(v.Mul(v).Neg().Exp()).Times(2 / math.SqrtPi) // Erf
	})
}

// Exp returns e to the power v.
func (v Value) Exp() Value { return v.Maths(ir.Exp) }

// Log returns the natural logarithm.
func (v Value) Log() Value { return v.Maths(ir.Log) }

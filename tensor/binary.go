package tensor

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func number(x any) core.Number {
	n, ok := core.NumberOf(x)
	if !ok {
		core.Fail("an operand must be a *tensor.Tensor or a Go number, not %T; wrap a slice in tensor.New", x)
	}
	return n
}

// combine applies op to t and a tensor or Go number, which comes first if swapped.
func (t *Tensor) combine(op ir.Op, u any, swapped bool) *Tensor {
	other, ok := u.(*Tensor)
	if !ok {
		return mapped(core.BinaryNumber(op, t.value(), number(u), swapped), t, u)
	}
	if swapped {
		t, other = other, t
	}
	a, b := operands(t, other)
	return mapped(core.Binary(op, a, b), t, other)
}

// Add returns t + u. Here and below u is a *Tensor, which is broadcast, or a Go number.
func (t *Tensor) Add(u any) *Tensor { return t.combine(ir.Add, u, false) }

// Sub returns t - u.
func (t *Tensor) Sub(u any) *Tensor { return t.combine(ir.Sub, u, false) }

// Mul returns t * u, element by element.
func (t *Tensor) Mul(u any) *Tensor { return t.combine(ir.Mul, u, false) }

// Div returns t / u by true division, so integers give Float32.
func (t *Tensor) Div(u any) *Tensor {
	other, ok := u.(*Tensor)
	if !ok {
		return mapped(t.value().Over(number(u).Float()), t, u)
	}
	vs := values(t, other)
	return mapped(vs[0].Div(vs[1]), t, u)
}

// Quo is Go's integer /, which truncates. A zero divisor is an error when the result is computed.
func (t *Tensor) Quo(u any) *Tensor {
	quotient := t.combine(ir.Div, u, false)
	if quotient.value().Kind().IsFloat() {
		core.Fail("Quo takes integers, not %v; use Div", quotient.DType())
	}
	return quotient
}

// Pow returns t to the power u.
func (t *Tensor) Pow(u any) *Tensor {
	other, ok := u.(*Tensor)
	if !ok {
		return mapped(t.value().PowNumber(number(u)), t, u)
	}
	vs := values(t, other)
	return mapped(vs[0].Pow(vs[1]), t, u)
}

// Rem is Go's integer %, which has the sign of t.
func (t *Tensor) Rem(u any) *Tensor { return t.combine(ir.Rem, u, false) }

// Maximum returns the greater of t and u, or NaN if either is.
func (t *Tensor) Maximum(u any) *Tensor { return t.combine(ir.Max, u, false) }

// Minimum returns the lesser of t and u, or NaN if either is.
func (t *Tensor) Minimum(u any) *Tensor { return t.combine(ir.Min, u, false) }

// Eq returns the Bool tensor t == u.
func (t *Tensor) Eq(u any) *Tensor { return t.combine(ir.Eq, u, false) }

// Ne returns the Bool tensor t != u.
func (t *Tensor) Ne(u any) *Tensor { return t.combine(ir.Ne, u, false) }

// Lt returns the Bool tensor t < u.
func (t *Tensor) Lt(u any) *Tensor { return t.combine(ir.Lt, u, false) }

// Le returns the Bool tensor t <= u.
func (t *Tensor) Le(u any) *Tensor { return t.combine(ir.Le, u, false) }

// Gt returns the Bool tensor t > u.
func (t *Tensor) Gt(u any) *Tensor { return t.combine(ir.Lt, u, true) }

// Ge returns the Bool tensor t >= u.
func (t *Tensor) Ge(u any) *Tensor { return t.combine(ir.Le, u, true) }

// And returns t & u, for Bool or integers.
func (t *Tensor) And(u any) *Tensor { return t.combine(ir.And, u, false) }

// Or returns t | u, for Bool or integers.
func (t *Tensor) Or(u any) *Tensor { return t.combine(ir.Or, u, false) }

// Xor returns t ^ u, for Bool or integers.
func (t *Tensor) Xor(u any) *Tensor { return t.combine(ir.Xor, u, false) }

// Shl returns t << u. A count that is negative or past the width shifts every bit out.
func (t *Tensor) Shl(u any) *Tensor { return t.combine(ir.Shl, u, false) }

// Shr returns t >> u, and keeps the sign of a signed integer.
func (t *Tensor) Shr(u any) *Tensor { return t.combine(ir.Shr, u, false) }

// Where returns a where the Bool tensor cond holds, and b elsewhere. Each is a *Tensor or a Go number.
func Where(cond *Tensor, a, b any) *Tensor {
	x, xIsTensor := a.(*Tensor)
	y, yIsTensor := b.(*Tensor)
	// beside makes a Go number into a tensor that promotes with kind k as the number would.
	beside := func(k ir.Kind, operand any) core.Value {
		n := number(operand)
		n.MustFit(n.Beside(k))
		return core.Full(cond.value().Device(), n.Beside(k), n)
	}
	switch {
	case xIsTensor && yIsTensor:
		vs := values(cond, x, y)
		return wrap(core.Where(vs[0], vs[1], vs[2]))
	case xIsTensor:
		vs := values(cond, x)
		return wrap(core.Where(vs[0], vs[1], beside(vs[1].Kind(), b)))
	case yIsTensor:
		vs := values(cond, y)
		return wrap(core.Where(vs[0], beside(vs[1].Kind(), a), vs[1]))
	}
	return wrap(core.Where(cond.value(), beside(ir.Bool, a), beside(ir.Bool, b)))
}

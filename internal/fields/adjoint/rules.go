package adjoint

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

// chain gives each operand of the pure instruction v its share of v's adjoint g. Where there
// is no derivative it does as PyTorch does: a tie is split evenly, and Abs is flat at zero.
func (r *reverser) chain(v, g *ir.Value) {
	zero := r.zero(v)
	for n, a := range v.Args {
		r.give(a, func() *ir.Value {
			switch {
			case v.Op == ir.Add, v.Op == ir.Sub && n == 0, (v.Op == ir.FMA || v.Op == ir.MulAdd) && n == 2:
				return g
			case v.Op == ir.Sub, v.Op == ir.Neg:
				return r.Op(ir.Neg, g)
			case v.Op == ir.Cast, v.Op == ir.Convert:
				return r.Cast(g, a.Type.Kind)
			case v.Op == ir.Select && n == 1:
				return r.Select(r.primal(v.Args[0]), g, zero)
			case v.Op == ir.Select:
				return r.Select(r.primal(v.Args[0]), zero, g)
			case v.Op == ir.Abs:
				x := r.primal(a)
				return r.Select(r.Op(ir.Eq, x, zero), zero, r.Select(r.Op(ir.Lt, x, zero), r.Op(ir.Neg, g), g))
			case v.Op == ir.Min, v.Op == ir.Max:
				x, other := r.primal(a), r.primal(v.Args[1-n])
				if v.Op == ir.Max {
					x, other = other, x
				}
				return r.Select(r.Op(ir.Lt, other, x), zero, r.Select(r.Op(ir.Eq, x, other), r.Mul(g, r.Number(v.Type, 0.5)), g))
			}
			// What does not reach the loss gives nothing, even if its slope is infinite.
			return r.checked(r.Select(r.Op(ir.Eq, g, zero), zero, r.Mul(g, r.slope(v, n))), v, n, g)
		})
	}
}

// slope returns the derivative of v by its operand n.
func (r *reverser) slope(v *ir.Value, n int) *ir.Value {
	number := func(x float64) *ir.Value { return r.Number(v.Type, x) }
	over := func(x, y *ir.Value) *ir.Value { return r.Op(ir.Div, x, y) }
	square := func(x *ir.Value) *ir.Value { return r.Mul(x, x) }
	switch {
	case v.Op == ir.Mul, v.Op == ir.FMA, v.Op == ir.MulAdd:
		return r.primal(v.Args[1-n])
	case v.Op == ir.Div && n == 0:
		return over(number(1), r.primal(v.Args[1]))
	}
	x, y := r.primal(v.Args[0]), r.primal(v)
	switch v.Op {
	case ir.Div:
		return r.Op(ir.Neg, r.Mul(y, over(number(1), r.primal(v.Args[1]))))
	case ir.Sqrt:
		return over(number(0.5), y)
	case ir.Exp:
		return y
	case ir.Exp2:
		return r.Mul(y, number(math.Ln2))
	case ir.Log:
		return over(number(1), x)
	case ir.Log2:
		return over(number(math.Log2E), x)
	case ir.Sin:
		return r.Op(ir.Cos, x)
	case ir.Cos:
		return r.Op(ir.Neg, r.Op(ir.Sin, x))
	case ir.Tan:
		return r.Add(number(1), square(y))
	case ir.Tanh:
		return r.Sub(number(1), square(y))
	case ir.Erf:
		return r.Mul(number(2/math.SqrtPi), r.Op(ir.Exp, r.Op(ir.Neg, square(x))))
	case ir.Pow:
		power, zero := r.primal(v.Args[1]), number(0)
		if n == 0 {
			return r.Select(r.Op(ir.Eq, power, zero), zero, r.Mul(power, r.Op(ir.Pow, x, r.Sub(power, number(1)))))
		}
		flat := r.Op(ir.And, r.Op(ir.Eq, x, zero), r.Op(ir.Le, zero, power))
		return r.Select(flat, zero, r.Mul(y, r.Op(ir.Log, x)))
	}
	panic("a bug in Kiln: there is no derivative for " + v.Op.String())
}

package core

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

// Each of these has its own gradient, because the chain rule through its parts would meet 0 × infinity or store more.

// ReLU returns max(v, 0).
func (v Value) ReLU() Value {
	zero := v.Literal(0)
	return v.chain(Binary(ir.Max, v.Detach(), zero).Named("relu"), func(g, out Value) Value { return Where(out.Le(zero), zero, g) })
}

// Sigmoid returns 1 / (1 + exp(-v)).
func (v Value) Sigmoid() Value {
	return v.Widely(func(v Value) Value {
		one := v.Literal(1)
		return v.chain(one.Div(one.Add(v.Detach().Neg().Exp())).Named("sigmoid"), func(g, out Value) Value { return g.Mul(out.Mul(one.Sub(out))) })
	})
}

// SiLU returns v * sigmoid(v).
func (v Value) SiLU() Value {
	return v.Widely(func(v Value) Value {
		x, one := v.Detach(), v.Literal(1)
		return v.chain(x.Div(one.Add(x.Neg().Exp())).Named("silu"), func(g, _ Value) Value {
			s := v.Sigmoid()
			return g.Mul(s.Mul(one.Add(v.Mul(one.Sub(s)))))
		})
	})
}

// GELU returns v times the chance that a normal variable is below v.
func (v Value) GELU() Value {
	below := func(x Value) Value {
		return x.Mul(x.Literal(1 / math.Sqrt2)).Maths(ir.Erf).Add(x.Literal(1)).Mul(x.Literal(0.5))
	}
	return v.Widely(func(v Value) Value {
		return v.chain(v.Detach().Mul(below(v.Detach())).Named("gelu"), func(g, _ Value) Value {
			density := v.Mul(v).Mul(v.Literal(-0.5)).Exp().Mul(v.Literal(1 / (math.Sqrt2 * math.SqrtPi)))
			return g.Mul(below(v).Add(v.Mul(density)))
		})
	})
}

// lowered returns v, without history, less its greatest element along an axis, so that its exponential cannot overflow.
func (v Value) lowered(axis int) Value {
	v = v.Detach()
	if v.Size() == 0 {
		return v
	}
	return v.Sub(v.Extreme(ir.Max, axis).Unsqueeze(axis))
}

// Softmax turns the values along an axis into probabilities.
func (v Value) Softmax(axis int) Value {
	if v.Rank() == 0 {
		return v.Unsqueeze(0).Softmax(axis).Squeeze()
	}
	axis = v.Axis(axis)
	return v.Widely(func(v Value) Value {
		e := v.lowered(axis).Exp()
		total := e.Sum(axis).Unsqueeze(axis)
		return v.chain(e.Mul(total.Literal(1).Div(total)).Named("softmax"), func(g, out Value) Value {
			return out.Mul(g.Sub(g.Mul(out).Sum(axis).Unsqueeze(axis)))
		})
	})
}

// LogSoftmax returns the logarithm of Softmax, even where that underflows.
func (v Value) LogSoftmax(axis int) Value {
	if v.Rank() == 0 {
		return v.Unsqueeze(0).LogSoftmax(axis).Squeeze()
	}
	axis = v.Axis(axis)
	return v.Widely(func(v Value) Value {
		x := v.lowered(axis)
		return v.chain(x.Sub(x.Exp().Sum(axis).Log().Unsqueeze(axis)).Named("log_softmax"), func(g, out Value) Value {
			return g.Sub(out.Exp().Mul(g.Sum(axis).Unsqueeze(axis)))
		})
	})
}

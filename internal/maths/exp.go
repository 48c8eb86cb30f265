package maths

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

// headroom is a power of two, as an exponent, that takes any subnormal into the normal range.
const headroom = 64

// exponent is the first half of any exponential. It clamps x to where 2^(x*factor) has surely
// overflowed or vanished, and rounds x*factor to n. The second half, scale, multiplies by 2^n.
//
// That takes two factors, as 2^n itself may be out of range; only the second product can round. At the
// lower clamp the first factor is zero, which spares -Inf the slow path that some chips take on underflow.
func (w writer) exponent(x *ir.Value, factor float64) (clamped, n *ir.Value, scale func(*ir.Value) *ir.Value) {
	clamped = w.clamp(x, float64(-w.bias-headroom)/factor, float64(w.bias+2)/factor)
	n, low := w.nearest(clamped, factor, 2*w.bias)
	second := w.Select(w.below(x, 0), w.num(twoTo(-headroom)), w.num(twoTo(headroom)))
	first := w.fromBits(w.Sub(w.With(ir.Shl, low, w.fraction), w.bits(second)))
	return clamped, n, func(y *ir.Value) *ir.Value { return w.Mul(w.Mul(y, first), second) }
}

func (w writer) exp(x *ir.Value) *ir.Value {
	x, n, scale := w.exponent(x, math.Log2E)
	return scale(w.horner(w.minusMultiple(x, n, w.c.ln2), append(polynomial{1, 1}, w.c.exp...)))
}

func (w writer) exp2(x *ir.Value) *ir.Value { return w.exp2By(x, w.c.exp2) }

func (w writer) exp2By(x *ir.Value, p polynomial) *ir.Value {
	x, n, scale := w.exponent(x, 1)
	return scale(w.horner(w.Sub(x, n), append(polynomial{1}, p...)))
}

// expm1 returns e^x - 1, where e^x is a normal number.
func (w writer) expm1(x *ir.Value) *ir.Value {
	n, low := w.nearest(x, math.Log2E, w.bias)
	r := w.minusMultiple(x, n, w.c.ln2)
	power := w.fromBits(w.With(ir.Shl, low, w.fraction))
	return w.fma(power, w.fma(w.Mul(r, r), w.horner(r, w.c.expm1), r), w.Sub(power, w.num(1)))
}

// tanh is (e^2a - 1) / (e^2a + 1) for a = |x|.
func (w writer) tanh(x *ir.Value) *ir.Value {
	const flat = 20 // where even a Float64 has rounded to 1
	a := w.atMost(w.abs(x), flat)
	e := w.expm1(w.Add(a, a))
	return w.flip(w.div(e, w.Add(e, w.num(2))), w.bits(x))
}

// erf is 1 - e^-g(|x|). As g is smooth and starts from zero, one formula serves for every x.
func (w writer) erf(x *ir.Value) *ir.Value {
	a := w.atMost(w.abs(x), w.c.erfEnd)
	g := w.fma(a, w.horner(a, w.c.erf), a)
	return w.flip(w.abs(w.expm1(w.neg(g))), w.bits(x))
}

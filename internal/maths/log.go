package maths

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

// decompose returns k and f such that x = 2^k (1+f), with 1+f between √½ and √2.
// If x is not positive and finite, they are finite and mean nothing.
func (w writer) decompose(x *ir.Value) (k, f *ir.Value) {
	subnormal := w.below(x, twoTo(1-w.bias))
	x = w.Select(subnormal, w.Mul(x, w.num(twoTo(headroom))), x)
	// With this added, the exponent steps up at √2 rather than at 2.
	start := w.word(math.Sqrt2 / 2)
	bits := w.With(ir.Add, w.bits(x), w.word(1)-start)
	m := w.fromBits(w.With(ir.Add, w.With(ir.And, bits, 1<<w.fraction-1), start))

	// The exponent becomes the last digits of a float, since few chips convert vectors of 64-bit integers.
	large := twoTo(w.fraction)
	k = w.fromBits(w.With(ir.Or, w.With(ir.Shr, bits, w.fraction), w.word(large)))
	zero := large + float64(w.bias)
	return w.Sub(k, w.Select(subnormal, w.num(zero+headroom), w.num(zero))), w.Sub(m, w.num(1))
}

// logOrSpecial returns y where x is positive and finite, and elsewhere what any logarithm of x is.
func (w writer) logOrSpecial(x, y *ir.Value) *ir.Value {
	y = w.Select(w.below(x, math.Inf(1)), y, x)
	y = w.Select(w.below(x, 0), w.num(math.NaN()), y)
	return w.Select(w.equals(x, 0), w.num(math.Inf(-1)), y)
}

// atanhArgument returns the s for which 1+f = (1+s)/(1-s), so that log(1+f) = 2 atanh s.
func (w writer) atanhArgument(f *ir.Value) *ir.Value { return w.div(f, w.Add(f, w.num(2))) }

// logCorrection returns the g for which log(1+f) = f + f*g. It is small, so its own errors count for little.
func (w writer) logCorrection(f *ir.Value) *ir.Value {
	if w.isSingle() {
		return w.Mul(f, w.horner(f, w.c.log))
	}
	// A polynomial in f would need three times the terms, which costs more than dividing. Here 2s = f (1-s).
	s := w.atanhArgument(f)
	z := w.Mul(s, s)
	return w.fma(w.Sub(w.num(1), s), w.Mul(z, w.horner(z, w.c.log)), w.neg(s))
}

func (w writer) log(x *ir.Value) *ir.Value {
	k, f := w.decompose(x)
	rest := w.fma(f, w.logCorrection(f), w.Mul(k, w.num(w.c.ln2[1])))
	return w.logOrSpecial(x, w.fma(k, w.num(w.c.ln2[0]), w.Add(f, rest)))
}

func (w writer) log2(x *ir.Value) *ir.Value {
	k, f := w.decompose(x)
	hi, lo := w.num(w.c.log2E[0]), w.num(w.c.log2E[1])
	rest := w.Mul(f, w.fma(w.logCorrection(f), hi, lo))
	return w.logOrSpecial(x, w.Add(k, w.fma(f, hi, rest)))
}

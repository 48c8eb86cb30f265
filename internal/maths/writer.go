package maths

import (
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A writer adds instructions on one float type.
type writer struct {
	*ir.Builder
	float    ir.Type
	fraction int64 // how many bits lie below the exponent
	bias     int64 // of the exponent
	c        *constants
}

func newWriter(b *ir.Builder, t ir.Type) writer {
	if t.Kind == ir.Float32 {
		return writer{Builder: b, float: t, fraction: 23, bias: 127, c: &single}
	}
	return writer{Builder: b, float: t, fraction: 52, bias: 1023, c: &double}
}

func (w writer) isSingle() bool { return w.float.Kind == ir.Float32 }

func twoTo(n int64) float64 { return math.Ldexp(1, int(n)) }

func (w writer) num(x float64) *ir.Value { return w.Number(w.float, x) }

// word returns the bits of the constant x.
func (w writer) word(x float64) int64 { return int64(w.float.FromFloat(x)) }

func (w writer) bits(x *ir.Value) *ir.Value     { return w.Bitcast(x, w.float.Unsigned()) }
func (w writer) fromBits(x *ir.Value) *ir.Value { return w.Bitcast(x, w.float.Kind) }

func (w writer) fma(x, y, z *ir.Value) *ir.Value { return w.Op(ir.FMA, x, y, z) }
func (w writer) div(x, y *ir.Value) *ir.Value    { return w.Op(ir.Div, x, y) }
func (w writer) neg(x *ir.Value) *ir.Value       { return w.Op(ir.Neg, x) }
func (w writer) abs(x *ir.Value) *ir.Value       { return w.Op(ir.Abs, x) }

// Comparisons with a constant, all false for NaN.
func (w writer) below(x *ir.Value, c float64) *ir.Value  { return w.Op(ir.Lt, x, w.num(c)) }
func (w writer) above(x *ir.Value, c float64) *ir.Value  { return w.Op(ir.Lt, w.num(c), x) }
func (w writer) equals(x *ir.Value, c float64) *ir.Value { return w.Op(ir.Eq, x, w.num(c)) }

// atMost and clamp keep a NaN, as Min and Max do, but with one comparison a bound.
func (w writer) atMost(x *ir.Value, hi float64) *ir.Value {
	return w.Select(w.above(x, hi), w.num(hi), x)
}

func (w writer) clamp(x *ir.Value, lo, hi float64) *ir.Value {
	return w.Select(w.below(x, lo), w.num(lo), w.atMost(x, hi))
}

// toSign moves the given bit of an integer to where a float has its sign.
func (w writer) toSign(x *ir.Value, bit int) *ir.Value {
	return w.With(ir.Shl, x, int64(w.float.Bits()-1-bit))
}

// flip negates x where the top bit of the integer sign is set.
func (w writer) flip(x, sign *ir.Value) *ir.Value {
	return w.fromBits(w.Op(ir.Xor, w.bits(x), w.With(ir.And, sign, 1<<(w.float.Bits()-1))))
}

// horner returns p at x.
func (w writer) horner(x *ir.Value, p polynomial) *ir.Value {
	sum := w.num(p[len(p)-1])
	for _, c := range slices.Backward(p[:len(p)-1]) {
		sum = w.fma(sum, x, w.num(c))
	}
	return sum
}

// nearest rounds x*factor to a whole number n, and also gives an integer whose low bits are those of
// n+offset. It adds a number so large that the sum has no room for a fraction, which is quicker
// than rounding and converting, and safe for NaN.
func (w writer) nearest(x *ir.Value, factor float64, offset int64) (n, low *ir.Value) {
	large := w.num(float64(3<<(w.fraction-1) + offset))
	var sum *ir.Value
	if factor == 1 {
		sum = w.Add(x, large)
	} else {
		sum = w.fma(x, w.num(factor), large)
	}
	return w.Sub(sum, large), w.bits(sum)
}

// minusMultiple returns x - n*c. Where n is about x/c, the first step is exact.
func (w writer) minusMultiple(x, n *ir.Value, c split) *ir.Value {
	for _, part := range c {
		x = w.fma(n, w.num(-part), x)
	}
	return x
}

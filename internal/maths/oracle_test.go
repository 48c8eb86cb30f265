package maths_test

import (
	"math"
	"math/big"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/maths/internal/exact"
)

// A function is an operation, its oracles, and the errors that docs/maths.md promises in ULP.
type function struct {
	op             ir.Op
	rough          func(float64) float64 // good enough for Float32 and narrower, and for special values
	precise        func(*big.Float) *big.Float
	parity         float64 // f(-x)/f(x), if that is constant
	single, double float64
}

var functions = []function{
	{ir.Exp, math.Exp, exact.Exp, 0, 1, 1},
	{ir.Exp2, func(x float64) float64 { return math.Exp(x * math.Ln2) }, exact.Exp2, 0, 1, 1},
	{ir.Log, math.Log, exact.Log, 0, 1.5, 1.5},
	{ir.Log2, func(x float64) float64 { return math.Log(x) * math.Log2E }, exact.Log2, 0, 2, 2},
	{ir.Sin, math.Sin, exact.Sin, -1, 2, 2},
	{ir.Cos, math.Cos, exact.Cos, 1, 2, 2},
	{ir.Tan, math.Tan, exact.Tan, -1, 4, 4},
	{ir.Tanh, math.Tanh, exact.Tanh, -1, 3, 3},
	{ir.Erf, math.Erf, exact.Erf, -1, 3, 3},
	{op: ir.Pow, single: 0.6, double: 1},
}

func (f function) bound(k ir.Kind) float64 {
	switch k {
	case ir.Float64:
		return f.double
	case ir.Float32:
		return f.single
	}
	// A 16-bit result is a Float32 one, rounded again.
	return 0.5 + math.Ldexp(f.single, formats[k].fraction-formats[ir.Float32].fraction)
}

// A format gives a kind's fraction bits, and the exponent of its least normal number.
type format struct{ fraction, least int }

var formats = [...]format{ir.Float16: {10, -14}, ir.BFloat16: {7, -126}, ir.Float32: {23, -126}, ir.Float64: {52, -1022}}

// lastPlace returns the exponent of the last place of a number with this exponent.
func (f format) lastPlace(exponent int) int { return max(exponent, f.least) - f.fraction }

func round(k ir.Kind, x float64) float64 { return k.ToFloat(k.FromFloat(x)) }

func isFinite(x float64) bool { return x-x == 0 }

// same tells the zeros apart, but not NaNs.
func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// ulps returns how far got is from f's true value, in units of that value's last place.
func (f function) ulps(k ir.Kind, in input, got float64) float64 {
	var rough float64
	if f.op == ir.Pow {
		rough = math.Pow(in.x, in.y)
	} else {
		rough = f.rough(in.x)
	}
	if k != ir.Float64 {
		return roughUlps(k, got, rough)
	}
	if in.x == 0 || !isFinite(in.x) || !isFinite(in.y) || math.IsNaN(rough) {
		return mismatch(got, rough)
	}
	if f.op != ir.Pow {
		return preciseUlps(got, f.precise(exact.Of(in.x)))
	}
	want := exact.Pow(exact.Of(math.Abs(in.x)), exact.Of(in.y))
	if in.x < 0 && math.Mod(in.y, 2) != 0 {
		want = exact.Neg(want)
	}
	return preciseUlps(got, want)
}

// mismatch is the error of a result that has only one right value.
func mismatch(got, want float64) float64 {
	if same(got, want) {
		return 0
	}
	return math.Inf(1)
}

func roughUlps(k ir.Kind, got, want float64) float64 {
	near := round(k, want)
	if want == 0 || !isFinite(near) || !isFinite(got) || math.Signbit(got) != math.Signbit(want) {
		return mismatch(got, near)
	}
	last := formats[k].lastPlace(int(math.Float64bits(want)>>52&0x7ff) - 1023)
	return math.Abs(got-want) * math.Float64frombits(uint64(1023-last)<<52)
}

func preciseUlps(got float64, want *big.Float) float64 {
	near, _ := want.Float64()
	if want.Sign() == 0 || !isFinite(near) || !isFinite(got) || math.Signbit(got) != want.Signbit() {
		return mismatch(got, near)
	}
	last := formats[ir.Float64].lastPlace(want.MantExp(nil) - 1)
	distance, _ := exact.Scale(exact.Sub(exact.Of(got), want), -last).Float64()
	return math.Abs(distance)
}

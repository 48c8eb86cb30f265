package exact

import (
	"math"
	"math/big"
	"testing"
)

// The constants and the Float64 tests both rest on this package, so it answers to an outsider.
func TestAgreesWithGo(t *testing.T) {
	for name, f := range map[string]struct {
		ours   func(*big.Float) *big.Float
		theirs func(float64) float64
	}{
		"exp": {Exp, math.Exp}, "exp2": {Exp2, math.Exp2}, "expm1": {Expm1, math.Expm1}, "log": {Log, math.Log},
		"log2": {Log2, math.Log2}, "sin": {Sin, math.Sin}, "cos": {Cos, math.Cos}, "tan": {Tan, math.Tan},
		"tanh": {Tanh, math.Tanh}, "erf": {Erf, math.Erf},
	} {
		for _, x := range []float64{1e-300, 1e-9, 0.3, 1, 2.5, 5, 13, 700, 1e22, 1e150, math.MaxFloat64} {
			got, _ := f.ours(Of(x)).Float64()
			if want := f.theirs(x); got != want && !(math.Abs(got/want-1) < 1e-14) {
				t.Errorf("%s(%v) = %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestIdentitiesHoldFarBeyondFloat64(t *testing.T) {
	x := Of(2.7)
	for name, one := range map[string]*big.Float{
		"exp(log x) / x": Div(Exp(Log(x)), x),
		"sin² + cos²":    Add(Mul(Sin(x), Sin(x)), Mul(Cos(x), Cos(x))),
		"tan(π/4)":       Tan(Scale(Pi(), -2)),
		"erf 13":         Erf(Of(13)),
	} {
		if Abs(Sub(one, Of(1))).Cmp(Of(0x1p-200)) > 0 {
			t.Errorf("%s = %v, want 1", name, one)
		}
	}
}

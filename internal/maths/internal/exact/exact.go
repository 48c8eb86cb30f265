// Package exact computes the elementary functions far more precisely than a
// float64 holds them, slowly and by their series. The generator fits
// polynomials to it, and the tests measure errors against it.
//
// Arguments are finite and within the function's domain.
package exact

import (
	"math/big"
	"sync"
)

const (
	// precision is the bits that results carry; all but the last few dozen are right.
	precision = 256
	// piPrecision is enough to reduce the largest float64 by pi and have precision left.
	piPrecision = 1024 + 2*precision
)

// Of returns x.
func Of(x float64) *big.Float { return fresh().SetFloat64(x) }

func fresh() *big.Float { return new(big.Float).SetPrec(precision) }

// Add returns x + y, as precise as the more precise of them.
func Add(x, y *big.Float) *big.Float { return new(big.Float).Add(x, y) }

// Sub returns x - y.
func Sub(x, y *big.Float) *big.Float { return new(big.Float).Sub(x, y) }

// Mul returns x * y.
func Mul(x, y *big.Float) *big.Float { return new(big.Float).Mul(x, y) }

// Div returns x / y.
func Div(x, y *big.Float) *big.Float { return new(big.Float).Quo(x, y) }

// Neg returns -x.
func Neg(x *big.Float) *big.Float { return new(big.Float).Neg(x) }

// Abs returns the size of x.
func Abs(x *big.Float) *big.Float { return new(big.Float).Abs(x) }

// Sqrt returns the square root of x.
func Sqrt(x *big.Float) *big.Float { return new(big.Float).Sqrt(x) }

// Scale returns x * 2^n.
func Scale(x *big.Float, n int) *big.Float { return new(big.Float).SetMantExp(x, n) }

// series sums terms until they no longer matter. Term i is the one before times x and the ratio for i.
func series(first, x *big.Float, ratio func(i int64) (above, below int64)) *big.Float {
	sum, term, factor := new(big.Float).Copy(first), new(big.Float).Copy(first), new(big.Float)
	for i := int64(1); term.Sign() != 0 && sum.MantExp(nil)-term.MantExp(nil) < int(sum.Prec()); i++ {
		above, below := ratio(i)
		term.Mul(term, x).Mul(term, factor.SetInt64(above)).Quo(term, factor.SetInt64(below))
		sum.Add(sum, term)
	}
	return sum
}

// Pi returns pi, to many more bits than other results have.
var Pi = sync.OnceValue(func() *big.Float {
	// Euler's series: pi = 2 (1 + 1/3 + 1*2/(3*5) + ...).
	return series(Of(2).SetPrec(piPrecision), Of(1), func(i int64) (int64, int64) { return i, 2*i + 1 })
})

// Ln2 returns the natural logarithm of 2.
var Ln2 = sync.OnceValue(func() *big.Float { return logNearOne(Of(2)) })

// logNearOne uses log x = 2 atanh((x-1)/(x+1)).
func logNearOne(x *big.Float) *big.Float {
	s := Div(Sub(x, Of(1)), Add(x, Of(1)))
	return series(Scale(s, 1), Mul(s, s), func(i int64) (int64, int64) { return 2*i - 1, 2*i + 1 })
}

// Log returns the natural logarithm of x.
func Log(x *big.Float) *big.Float {
	k := Mul(x, Of(0.7)).MantExp(nil)
	return Add(Mul(Of(float64(k)), Ln2()), logNearOne(Scale(x, -k)))
}

// Log2 returns the binary logarithm of x.
func Log2(x *big.Float) *big.Float { return Div(Log(x), Ln2()) }

// Exp returns e^x. Far beyond the range of a float64 it returns some number that is also far beyond it.
func Exp(x *big.Float) *big.Float {
	const far = 1 << 12
	if Abs(x).Cmp(Of(far)) > 0 {
		return Scale(Of(1), far*x.Sign())
	}
	n, _ := Div(x, Ln2()).Int64()
	return Scale(Add(Of(1), expm1NearZero(Sub(x, Mul(Of(float64(n)), Ln2())))), int(n))
}

func expm1NearZero(x *big.Float) *big.Float {
	return series(x, x, func(i int64) (int64, int64) { return 1, i + 1 })
}

// Expm1 returns e^x - 1.
func Expm1(x *big.Float) *big.Float {
	if Abs(x).Cmp(Of(1)) < 0 {
		return expm1NearZero(x)
	}
	return Sub(Exp(x), Of(1))
}

// Exp2 returns 2^x.
func Exp2(x *big.Float) *big.Float { return Exp(Mul(x, Ln2())) }

// Pow returns x^y for a positive x.
func Pow(x, y *big.Float) *big.Float { return Exp(Mul(y, Log(x))) }

// withinTurn returns x less its whole turns.
func withinTurn(x *big.Float) *big.Float {
	turn := Scale(Pi(), 1)
	turns, _ := Div(x, turn).Int(nil)
	return fresh().Sub(x, Mul(new(big.Float).SetInt(turns), turn))
}

// Sin returns the sine of x.
func Sin(x *big.Float) *big.Float {
	r := withinTurn(x)
	return series(r, Mul(r, r), func(i int64) (int64, int64) { return -1, 2 * i * (2*i + 1) })
}

// Cos returns the cosine of x.
func Cos(x *big.Float) *big.Float {
	r := withinTurn(x)
	return series(Of(1), Mul(r, r), func(i int64) (int64, int64) { return -1, 2 * i * (2*i - 1) })
}

// Tan returns the tangent of x.
func Tan(x *big.Float) *big.Float { return Div(Sin(x), Cos(x)) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x *big.Float) *big.Float {
	e := Expm1(Scale(x, 1))
	return Div(e, Add(e, Of(2)))
}

// Erf returns the error function of x.
func Erf(x *big.Float) *big.Float {
	const flat = 14 // from here on, 1 - erf x is below 2^-precision
	if Abs(x).Cmp(Of(flat)) > 0 {
		return Of(float64(x.Sign()))
	}
	square := Mul(x, x)
	sum := series(Scale(x, 1), square, func(i int64) (int64, int64) { return 2, 2*i + 1 })
	return Div(sum, Mul(Exp(square), Sqrt(fresh().Set(Pi()))))
}

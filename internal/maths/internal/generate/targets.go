package main

import (
	"math"
	"math/big"

	"github.com/kiln-nb/kiln/internal/maths/internal/exact"
)

// A target is what a polynomial P stands for in some formula. For each t in [lo, hi], at gives P's
// argument, its ideal value, and the formula's relative error for each unit by which P misses that.
type target struct {
	formula string
	lo, hi  float64
	at      func(t *big.Float) sample
}

func (t target) samples() []sample {
	var all []sample
	lo, width := exact.Of(t.lo), exact.Of(t.hi-t.lo)
	for _, node := range nodes() {
		all = append(all, t.at(exact.Add(lo, exact.Mul(width, node))))
	}
	return all
}

// remainder is the sample for whole = known + factor*P(x).
func remainder(x, whole, known, factor *big.Float) sample {
	return sample{x, exact.Div(exact.Sub(whole, known), factor), exact.Abs(exact.Div(factor, whole))}
}

// The intervals are a little wider than the reductions need, since those round.
const (
	halfLn2    = math.Ln2/2 + 1e-4
	quarterPi  = math.Pi/4 + 1.0/64
	atanhReach = (math.Sqrt2-1)/(math.Sqrt2+1) + 1e-6
)

var one = exact.Of(1)

func square(x *big.Float) *big.Float { return exact.Mul(x, x) }

// logRatio returns log((1+s)/(1-s)), which is 2 atanh s.
func logRatio(s *big.Float) *big.Float {
	return exact.Log(exact.Div(exact.Add(one, s), exact.Sub(one, s)))
}

// atanhTerm returns the coefficient of s^n in the series of log2((1+s)/(1-s)).
func atanhTerm(n float64) *big.Float {
	return exact.Div(exact.Of(2), exact.Mul(exact.Of(n), exact.Ln2()))
}

var (
	exp = target{"e^r = 1 + r + r² P(r)", -halfLn2, halfLn2, func(r *big.Float) sample {
		return remainder(r, exact.Exp(r), exact.Add(one, r), square(r))
	}}
	expm1 = target{"e^r - 1 = r + r² P(r)", -halfLn2, halfLn2, func(r *big.Float) sample {
		return remainder(r, exact.Expm1(r), r, square(r))
	}}
	exp2 = target{"2^r = 1 + r P(r)", -0.5, 0.5, func(r *big.Float) sample {
		return remainder(r, exact.Exp2(r), one, r)
	}}
	exp2Tail = target{"2^r = 1 + r ln 2 + r² P(r)", -0.5, 0.5, func(r *big.Float) sample {
		return remainder(r, exact.Exp2(r), exact.Add(one, exact.Mul(r, exact.Ln2())), square(r))
	}}
	log1p = target{"log(1+f) = f + f² P(f)", math.Sqrt2/2 - 1, math.Sqrt2 - 1, func(f *big.Float) sample {
		return remainder(f, exact.Log(exact.Add(one, f)), f, square(f))
	}}
	atanh = target{"atanh s = s + s³ P(s²)", 0, atanhReach, func(s *big.Float) sample {
		return remainder(square(s), exact.Scale(logRatio(s), -1), s, exact.Mul(s, square(s)))
	}}
	log2Ratio = target{"log2((1+s)/(1-s)) = s P(s²)", 0, atanhReach, func(s *big.Float) sample {
		return remainder(square(s), exact.Div(logRatio(s), exact.Ln2()), exact.Of(0), s)
	}}
	log2RatioTail = target{"log2((1+s)/(1-s)) = (2s + 2s³/3)/ln 2 + s⁵ P(s²)", 0, atanhReach, func(s *big.Float) sample {
		z := square(s)
		known := exact.Mul(s, exact.Add(atanhTerm(1), exact.Mul(z, atanhTerm(3))))
		return remainder(z, exact.Div(logRatio(s), exact.Ln2()), known, exact.Mul(s, square(z)))
	}}
	sin = target{"sin r = r + r³ P(r²)", 0, quarterPi, func(r *big.Float) sample {
		return remainder(square(r), exact.Sin(r), r, exact.Mul(r, square(r)))
	}}
	cos = target{"cos r = 1 + r² P(r²)", 0, quarterPi, func(r *big.Float) sample {
		return remainder(square(r), exact.Cos(r), one, square(r))
	}}
)

// erf is fitted up to end, where it has long rounded to 1.
func erf(end float64) target {
	return target{"erf a = 1 - e^-(a + a P(a))", 0, end, func(a *big.Float) sample {
		whole := exact.Erf(a)
		gap := exact.Sub(one, whole)
		ideal := exact.Sub(exact.Div(exact.Neg(exact.Log(gap)), a), one)
		return sample{a, ideal, exact.Div(exact.Mul(a, gap), whole)}
	}}
}

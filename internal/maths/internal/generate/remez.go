package main

import (
	"math/big"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/maths/internal/exact"
)

// A sample says that at x the polynomial should be y, and how much missing that counts.
type sample struct{ x, y, weight *big.Float }

// nodes are the points of (0, 1) at which an interval is sampled. Like an error's peaks, they crowd at the ends.
var nodes = sync.OnceValue(func() []*big.Float {
	const count = 400
	all := make([]*big.Float, count)
	for i := range all {
		s := exact.Sin(exact.Mul(exact.Pi(), exact.Of((float64(i)+0.5)/(2*count))))
		all[i] = exact.Mul(s, s)
	}
	return all
})

// fit returns a polynomial's coefficients, lowest first, and its greatest weighted error. They are
// rounded one at a time, and the rest are fitted again to make up for each rounding.
func fit(samples []sample, terms int, round func(*big.Float) float64) (coefficients []float64, worst *big.Float) {
	rest := slices.Clone(samples)
	var rounded []*big.Float
	for n := terms; n > 0; n-- {
		c := round(remez(rest, n)[0])
		coefficients, rounded = append(coefficients, c), append(rounded, exact.Of(c))
		for i, s := range rest {
			rest[i] = sample{s.x, exact.Div(exact.Sub(s.y, exact.Of(c)), s.x), exact.Mul(s.weight, exact.Abs(s.x))}
		}
	}
	return coefficients, exact.Abs(slices.MaxFunc(misses(samples, rounded), bySize))
}

func bySize(x, y *big.Float) int { return exact.Abs(x).Cmp(exact.Abs(y)) }

// remez returns the polynomial whose greatest weighted error is least. That is the one whose error
// peaks terms+1 times, equally and with alternating signs, so it levels the error on a guess at the
// peaks, moves the guess to where the peaks then are, and repeats.
func remez(samples []sample, terms int) []*big.Float {
	guess := make([]int, terms+1)
	for i := range guess {
		guess[i] = (2*i + 1) * len(samples) / (2 * len(guess))
	}
	for range 100 {
		p := level(samples, guess)
		next := peaks(misses(samples, p), len(guess))
		if slices.Equal(next, guess) {
			return p
		}
		guess = next
	}
	panic("the Remez exchange does not settle")
}

func misses(samples []sample, p []*big.Float) []*big.Float {
	all := make([]*big.Float, len(samples))
	y, product := exact.Of(0), exact.Of(0) // a result that is also an operand would be allocated anew
	for i, s := range samples {
		y.SetInt64(0)
		for _, c := range slices.Backward(p) {
			y.Add(product.Mul(y, s.x), c)
		}
		all[i] = exact.Mul(product.Sub(y, s.y), s.weight)
	}
	return all
}

// peaks returns n places where the errors peak with alternating signs, the greatest among them.
func peaks(errs []*big.Float, n int) []int {
	var at []int
	for i, e := range errs {
		if last := len(at) - 1; last < 0 || e.Signbit() != errs[at[last]].Signbit() {
			at = append(at, i)
		} else if bySize(e, errs[at[last]]) > 0 {
			at[last] = i
		}
	}
	byError := func(i, j int) int { return bySize(errs[i], errs[j]) }
	for len(at) > n {
		least, last := slices.Index(at, slices.MinFunc(at, byError)), len(at)-1
		switch {
		case least > 0 && least < last && len(at) > n+1:
			// Signs keep alternating if its lesser neighbour goes too.
			if byError(at[least-1], at[least+1]) < 0 {
				least--
			}
			at = slices.Delete(at, least, least+2)
		case byError(at[0], at[last]) < 0:
			at = at[1:]
		default:
			at = at[:last]
		}
	}
	return at
}

// level returns the polynomial whose weighted errors at the chosen samples are equal and alternate in sign.
// It is the one through the samples less some multiple of those errors, which must cancel the highest term.
func level(samples []sample, chosen []int) []*big.Float {
	var xs, ys, errs []*big.Float
	for i, at := range chosen {
		s := samples[at]
		xs, ys, errs = append(xs, s.x), append(ys, s.y), append(errs, exact.Div(exact.Of(float64(1-i%2*2)), s.weight))
	}
	ys, errs = dividedDifferences(xs, ys), dividedDifferences(xs, errs)
	terms := len(chosen) - 1
	multiple := exact.Div(ys[terms], errs[terms])
	p := make([]*big.Float, terms)
	for i := terms - 1; i >= 0; i-- {
		p[i] = exact.Sub(ys[i], exact.Mul(multiple, errs[i]))
		for k := i; k < terms-1; k++ {
			p[k].Sub(p[k], exact.Mul(xs[i], p[k+1])) // multiplies out x - xs[i]
		}
	}
	return p
}

// dividedDifferences returns the coefficients of Newton's form of the polynomial through the points.
func dividedDifferences(xs, ys []*big.Float) []*big.Float {
	ys = slices.Clone(ys)
	for order := 1; order < len(ys); order++ {
		for i := len(ys) - 1; i >= order; i-- {
			ys[i] = exact.Div(exact.Sub(ys[i], ys[i-1]), exact.Sub(xs[i], xs[i-order]))
		}
	}
	return ys
}

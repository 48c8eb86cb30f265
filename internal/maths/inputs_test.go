package maths_test

import (
	"math"
	"math/rand/v2"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/maths/internal/exact"
)

// inputs returns the edge cases and n seeded ones, all rounded to k. A 16-bit kind also gets its every value.
func inputs(op ir.Op, k ir.Kind, n int) []input {
	var all []input
	if op == ir.Pow {
		all = powEdges(k)
	} else {
		for _, x := range edges(k) {
			all = append(all, input{x: x})
		}
	}
	random := rand.New(rand.NewPCG(uint64(op), uint64(k)))
	for range n {
		all = append(all, draw(op, k, random))
	}
	if k.IsNarrow() {
		for word := range uint64(1 << 16) {
			in := input{x: k.ToFloat(word)}
			if op == ir.Pow {
				in.y = draw(op, k, random).y
			}
			all = append(all, in)
		}
	}
	for i, in := range all {
		all[i] = input{round(k, in.x), round(k, in.y)}
	}
	return all
}

// around returns the values of k next to each x, with both signs.
func around(k ir.Kind, steps uint64, xs ...float64) []float64 {
	var all []float64
	for _, x := range xs {
		word := k.FromFloat(x)
		for w := word - min(word, steps); w <= word+steps; w++ {
			all = append(all, k.ToFloat(w), -k.ToFloat(w))
		}
	}
	return all
}

func edges(k ir.Kind) []float64 {
	f := formats[k]
	xs := []float64{
		0, math.Ldexp(1, f.least), 0.5, math.Sqrt2 / 2, 1, math.Sqrt2, 2, math.Inf(1),
		math.Ln2 / 4, math.Ln2 / 2, 4, 6, 9, 19, 20, 1e4, 1e9, 1e22,
		0x1p18, 0x1p32, // where sin changes its reduction
		// The Float32 and the Float64 that are closest to a multiple of π/2.
		16367173 * 0x1p72, 6381956970095103 * 0x1p797,
	}
	for _, eighths := range []float64{1, 2, 3, 4, 6, 8, 58, 322, 1 << 18, 1 << 20, 1 << 32, 1 << 34} {
		xs = append(xs, eighths*math.Pi/4)
	}
	// Where an exponential overflows, turns subnormal, vanishes, and is clamped.
	for _, n := range []int{-f.least, 2 - f.least, 3 - f.least, f.fraction - f.least, f.fraction - f.least + 1, 65 - f.least} {
		xs = append(xs, float64(n), float64(n)*math.Ln2)
	}
	return around(k, 2, xs...)
}

func powEdges(k ir.Kind) []input {
	f := formats[k]
	large := math.Ldexp(1, f.fraction)
	values := append(around(k, 1, 0, 1, 2, math.Inf(1)),
		around(k, 0, 0.5, 3, 10, float64(2-f.least), large-0.5, large-1, large, large+1, 2*large-1, 2*large, 2*large+2)...)
	var all []input
	for _, x := range values {
		for _, y := range values {
			all = append(all, input{x, y})
		}
	}
	return all
}

// draw mixes every magnitude with the ranges where op's errors are greatest.
func draw(op ir.Op, k ir.Kind, random *rand.Rand) input {
	f := formats[k]
	between := func(lo, hi float64) float64 { return lo + (hi-lo)*random.Float64() }
	anyBits := func() float64 { return k.ToFloat(k.Wrap(random.Uint64())) }
	// Scaling by a random power of two would leave the last bits zero.
	within := func(lo, hi int) float64 {
		return math.Copysign(math.Exp2(between(float64(lo), float64(hi))), between(-1, 1))
	}
	exponent := between(float64(f.least-f.fraction-2), float64(3-f.least))

	choice := random.IntN(4)
	switch {
	case op == ir.Pow:
		x := round(k, math.Abs([]float64{anyBits(), between(0.5, 2), 1 + within(-f.fraction, 0), within(-4, 8)}[choice]))
		if choice == 3 {
			return input{math.Copysign(x, between(-1, 1)), math.Round(between(-60, 60)) / 2}
		}
		return input{x, exponent / math.Log2(x)}
	case choice == 0:
		return input{x: anyBits()}
	case choice == 1:
		return input{x: within(-8, 3)}
	case op == ir.Exp:
		return input{x: exponent * math.Ln2}
	case op == ir.Exp2:
		return input{x: exponent}
	case op == ir.Log || op == ir.Log2:
		return input{x: []float64{between(0.5, 2), 1 + within(-f.fraction, 0)}[choice-2]}
	case op == ir.Tanh || op == ir.Erf:
		return input{x: []float64{between(-1, 1), between(-7, 7)}[choice-2]}
	case choice == 2:
		return input{x: within(0, f.fraction+4)}
	}
	nearQuadrant, _ := exact.Mul(exact.Pi(), exact.Of(math.Round(within(0, f.fraction))/2)).Float64()
	return input{x: nearQuadrant}
}

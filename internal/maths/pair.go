package maths

import "github.com/kiln-nb/kiln/internal/ir"

// A pair is a number with about twice a float's precision: hi + lo, where lo is a few of hi's last places at most.
type pair struct {
	hi, lo *ir.Value // lo is nil for zero
}

func (w writer) pair(c split) pair { return pair{w.num(c[0]), w.num(c[1])} }

func (w writer) rounded(x pair) *ir.Value { return w.Add(x.hi, x.lo) }

// sum returns x + y exactly, if x is zero or the larger in size.
func (w writer) sum(x, y *ir.Value) pair {
	hi := w.Add(x, y)
	return pair{hi, w.Add(w.Sub(x, hi), y)}
}

// addPairs returns x + y, under the same condition as sum.
func (w writer) addPairs(x, y pair) pair {
	s := w.sum(x.hi, y.hi)
	for _, lo := range []*ir.Value{x.lo, y.lo} {
		if lo != nil {
			s.lo = w.Add(s.lo, lo)
		}
	}
	return s
}

// mulPairs returns x * y. Only y may lack its low part.
func (w writer) mulPairs(x, y pair) pair {
	hi := w.Mul(x.hi, y.hi)
	lo := w.fma(x.lo, y.hi, w.fma(x.hi, y.hi, w.neg(hi)))
	if y.lo != nil {
		lo = w.fma(x.hi, y.lo, lo)
	}
	return pair{hi, lo}
}

// hornerPairs returns c0 + c1*x + x²*tail(x), where the terms shrink so fast that tail needs no pairs.
func (w writer) hornerPairs(x, c0, c1 pair, tail polynomial) pair {
	inner := w.addPairs(c1, w.mulPairs(x, pair{hi: w.horner(x.hi, tail)}))
	return w.addPairs(c0, w.mulPairs(x, inner))
}

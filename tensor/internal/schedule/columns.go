package schedule

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	// Totals for this many columns stay in the nearest cache.
	columnsAtOnce = 1 << 12
	// Rows shorter than this lie so close together that walking down them is no worse than walking along.
	fewestColumns = 4 * wideLoop
)

// sweepsColumns reports whether the stage should reduce whole rows into a row of totals.
// Otherwise each vector of results walks down its own columns, which no prefetcher follows.
func (s *stage) sweepsColumns() bool {
	last := len(s.loops) - 1
	if s.anchor == nil || s.lanesWithin || s.unrolls() || !s.isWorthTuning() || s.loops[last] < fewestColumns {
		return false
	}
	a := s.anchor.Axis()
	runsAreAlike := a.Len%s.anchor.Dims[3] == 0 || a.Inner%s.loops[last] == 0
	return runsAreAlike && s.trial.scattered(s.trial.loops[last]) == 0
}

// writeColumns writes elements [lo, hi) of a row of n, which starts at element first of the result.
func (r *reader) writeColumns(first index.Expr, lo, hi *ir.Value, n int) {
	s, anchor := r.stage, r.stage.anchor
	totals := r.Scratch(anchor.Kind, min(n, columnsAtOnce))
	r.For(lo, hi, columnsAtOnce, func(left *ir.Value) {
		right := r.Op(ir.Min, r.With(ir.Add, left, columnsAtOnce), hi)
		sweep := func(visit func(at index.Expr, place *ir.Value)) {
			r.Lanes(left, right, func(i *ir.Value) { visit(first.Plus(r.Variable(i, n)), r.Sub(i, left)) })
		}
		sweep(func(_ index.Expr, place *ir.Value) {
			r.Store(totals, place, r.Word(ir.Scalar(anchor.Kind), anchor.Fn.Identity(anchor.Kind)))
		})
		r.eachTerm(first.Plus(r.Variable(left, n)), func(along index.Expr) {
			sweep(func(at index.Expr, place *ir.Value) {
				r.Store(totals, place, r.Op(anchor.Fn, r.term(at, along), r.Load(totals, place)))
			})
		})
		sweep(func(at index.Expr, place *ir.Value) {
			r.anchor = r.Load(totals, place)
			r.store(at, r.read(s.root, at))
		})
	})
}

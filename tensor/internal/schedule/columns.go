package schedule

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	// Totals for this many columns stay in the nearest cache.
	columnsAtOnce = 1 << 12
	// Rows shorter than this lie so close together that walking down them is no worse than walking along.
	fewestColumns = 4 * wideLoop
	// A stage no heavier than heaviestBunched may be written out for so many rows.
	rowsAtOnce, heaviestBunched = 8, 3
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

// hasLongColumns reports whether adding a run's terms one by one to a single total would lose too much to rounding.
func (s *stage) hasLongColumns() bool {
	a, run := s.anchor.Axis(), s.anchor.Dims[3]
	return a.Inner > 1 && run > graph.ColumnRun && run < a.Len && !s.out.Device.Caps.PaysPerLane
}

// afterEachPart runs setAside after the terms that fill a part of a long column.
func (r *reader) afterEachPart(along index.Expr, setAside func()) {
	const last = graph.ColumnRun - 1
	r.If(r.With(ir.Eq, r.With(ir.And, along.Emit(r.Builder), last), last), setAside, nil)
}

// writeColumns writes elements [lo, hi) of a row of n, which starts at element first of the result.
// Long columns have their terms combined in bunches, or if that would be much code, in parts with totals of their own.
func (r *reader) writeColumns(first index.Expr, lo, hi *ir.Value, n int) {
	s, fn, kind := r.stage, r.stage.anchor.Fn, r.stage.anchor.Kind
	none, totals := r.Word(ir.Scalar(kind), fn.Identity(kind)), r.Scratch(kind, min(n, columnsAtOnce))
	bunch, parts := 1, totals
	switch {
	case !s.hasLongColumns():
	case len(s.within) == 1 && s.weight <= heaviestBunched:
		bunch = rowsAtOnce
	default:
		parts = r.Scratch(kind, totals.Len)
	}
	r.For(lo, hi, columnsAtOnce, func(left *ir.Value) {
		right := r.Op(ir.Min, r.With(ir.Add, left, columnsAtOnce), hi)
		sweep := func(visit func(at index.Expr, place *ir.Value)) {
			r.Lanes(left, right, func(i *ir.Value) { visit(first.Plus(r.Variable(i, n)), r.Sub(i, left)) })
		}
		total := func(place *ir.Value) *ir.Value {
			if parts == totals {
				return r.Load(totals, place)
			}
			return r.Op(fn, r.Load(totals, place), r.Load(parts, place))
		}
		sweep(func(_ index.Expr, place *ir.Value) {
			if r.Store(totals, place, none); parts != totals {
				r.Store(parts, place, none)
			}
		})
		r.eachBunch(first.Plus(r.Variable(left, n)), bunch, func(along index.Expr, terms int) {
			sweep(func(at index.Expr, place *ir.Value) {
				r.Store(parts, place, r.Op(fn, r.bunch(at, along, terms), r.Load(parts, place)))
			})
			if parts != totals {
				r.afterEachPart(along, func() {
					sweep(func(_ index.Expr, place *ir.Value) {
						r.Store(totals, place, total(place))
						r.Store(parts, place, none)
					})
				})
			}
		})
		sweep(func(at index.Expr, place *ir.Value) {
			r.anchor = total(place)
			r.store(at, r.read(s.root, at))
		})
	})
}

package schedule

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	// A reduction this short is written out, so that each term has constant indices.
	longestUnrolled = 4
	// A loop this long fills the lanes of any processor.
	wideLoop = 16
)

// A shape is the loops of an elementwise or reducing stage.
type shape struct {
	loops       []int // over the result, outermost first
	within      []int // over one run of a Reduce anchor
	lanesWithin bool  // lanes go along the reduction, not along the result
	trial       trial
}

// A trial is what writing the stage's body once, into a kernel that is thrown away, showed of it.
type trial struct {
	*reader
	loops, within []index.Expr
	at            index.Expr
}

// shapeLoops starts from one flat loop, and cuts it wherever that dissolves a division in an index.
// So operands that lie alike are walked as one long row, whatever their shapes were.
func (s *stage) shapeLoops() {
	s.loops = []int{s.root.Size}
	cutsWithin := false
	if s.anchor != nil {
		run := s.anchor.Dims[3]
		s.within, cutsWithin = []int{run}, s.anchor.Axis().Len%run == 0 && !s.unrolls()
	}
	for s.try(); cut(&s.loops, s.trial.loops, s.trial.Algebra) || cutsWithin && cut(&s.within, s.trial.within, s.trial.Algebra); {
		s.try()
	}
	if inCrews(s.out) {
		s.lanesWithin = s.anchor != nil && s.sharesRuns()
		return
	}
	if s.anchor != nil {
		s.lanesWithin = s.prefersLanesWithin()
	}
	// A few long rows would leave threads idle.
	if last := len(s.loops) - 1; s.mostRows() < wideLoop && s.loops[last] >= 1<<15 {
		if pieces := index.GCD(s.loops[last], 2*wideLoop); pieces > 1 {
			s.loops = append(s.loops[:last:last], pieces, s.loops[last]/pieces)
			s.try()
		}
	}
}

func cut(extents *[]int, variables []index.Expr, algebra *index.Algebra) bool {
	for i, v := range variables {
		if run := algebra.Cut(v); run > 0 {
			*extents = slices.Replace(*extents, i, i+1, (*extents)[i]/run, run)
			return true
		}
	}
	return false
}

func (s *stage) try() { s.trial = s.tried(s.loops) }

func (s *stage) tried(loops []int) trial {
	r := newWriter(nil).newReader(s)
	t := trial{reader: r}
	variables := func(extents []int) (each []index.Expr, flat index.Expr) {
		for _, n := range extents {
			v := r.Variable(r.Task(), n)
			each, flat = append(each, v), flat.Times(n).Plus(v)
		}
		return each, flat
	}
	t.loops, t.at = variables(loops)
	if s.anchor != nil {
		var along index.Expr
		t.within, along = variables(s.within)
		r.anchor = r.term(t.at, along)
	}
	r.store(t.at, r.read(s.root, t.at))
	return t
}

// scattered counts the loads that would not be of neighbours, were v to run along the lanes.
func (r *reader) scattered(v index.Expr) (loads int) {
	for _, a := range r.accesses {
		if stride, linear := a.at.Stride(v); !linear || stride != 0 && stride != 1 {
			loads++
		}
	}
	return loads
}

// isWorthTuning reports whether the stage is large enough to repay more code, on a device with real vectors.
func (s *stage) isWorthTuning() bool {
	caps := &s.out.Device.Caps
	return s.turns() > smallWork && caps.VectorBytes > 0 && !caps.PaysPerLane && !inCrews(s.out)
}

// unrolls reports whether the stage's reduction is written out. Many rows of half a vector are not worth folding one by one.
func (s *stage) unrolls() bool {
	a, run := s.anchor.Axis(), s.anchor.Dims[3]
	return run <= longestUnrolled || run <= 2*longestUnrolled && a.Len == run && s.weight < 8 && s.isWorthTuning()
}

func (s *stage) prefersLanesWithin() bool {
	a, run := s.anchor.Axis(), s.anchor.Dims[3]
	if s.unrolls() {
		return false
	}
	out, in := len(s.loops)-1, len(s.within)-1
	if s.loops[out] == 1 || a.Inner == 1 && a.Len > run || s.loops[out] <= longestUnrolled && s.within[in] >= wideLoop && s.isWorthTuning() {
		return true
	}
	if s.out.Device.Caps.PaysPerLane && min(s.loops[out], s.within[in]) < graph.FewEmulatedLanes && a.Inner < graph.FewEmulatedLanes {
		return s.within[in] > s.loops[out]
	}
	across, along := s.trial.scattered(s.trial.loops[out]), s.trial.scattered(s.trial.within[in])
	return along < across || along == across && s.loops[out] < min(wideLoop, s.within[in])
}

// mostRows is the most parts that the result can be dealt to tasks in. A loop that runs in lanes stays whole unless it is the only one.
func (s *stage) mostRows() int {
	if len(s.loops) == 1 || s.lanesWithin || inCrews(s.out) {
		return s.root.Size
	}
	return s.root.Size / s.loops[len(s.loops)-1]
}

// turns is how often the stage's innermost loop goes round.
func (s *stage) turns() int {
	if s.anchor != nil {
		return max(s.root.Size, s.anchor.Src[0].Size)
	}
	return s.root.Size
}

// work is roughly how many simple operations the stage does.
func (s *stage) work() int { return s.turns() * (1 + s.weight/4) }

// writeRows writes the stage for rows [lo, hi), when its result is seen as that many rows.
func (r *reader) writeRows(rows int, lo, hi *ir.Value) {
	s := r.stage
	first, rest := s.loops[0], s.loops[1:]
	for first%rows != 0 {
		first, rest = first*rest[0], rest[1:]
	}
	per := int64(first / rows)
	lo, hi = r.With(ir.Mul, lo, per), r.With(ir.Mul, hi, per)
	loops := append([]int{first}, rest...)
	r.writeLoops(loops, index.Const(0), lo, hi, s.hasShortRows(loops))
}

// writeLoops writes turns [lo, hi) of the first of the loops, whose flat index is appended to outer.
func (r *reader) writeLoops(loops []int, outer index.Expr, lo, hi *ir.Value, shortRows bool) {
	first := outer.Times(loops[0])
	switch {
	case len(loops) == 1:
		r.writeRow(first, lo, hi, loops[0])
	case len(loops) == 2 && r.stage.lanesGoDown(loops[0], loops[1]):
		r.loop(lo, hi, loops[0], true, func(i index.Expr) { r.nest(loops[1:], first.Plus(i), false, r.writeElement) })
	case len(loops) == 2 && shortRows:
		r.writeShortRows(first.Times(loops[1]), lo, hi, loops[0], loops[1])
	default:
		r.loop(lo, hi, loops[0], false, func(i index.Expr) {
			r.writeLoops(loops[1:], first.Plus(i), r.Index(0), r.Index(loops[1]), shortRows)
		})
	}
}

// lanesGoDown reports whether each of so many short rows should have a lane, to fill emulated vectors.
func (s *stage) lanesGoDown(rows, n int) bool {
	return s.out.Device.Caps.PaysPerLane && !s.lanesWithin && n < graph.FewEmulatedLanes && rows >= 2*graph.FewEmulatedLanes
}

// writeRow writes elements [lo, hi) of a row of n, which starts at element first of the result.
func (r *reader) writeRow(first index.Expr, lo, hi *ir.Value, n int) {
	switch s := r.stage; {
	case s.lanesWithin:
		r.loop(lo, hi, n, false, func(i index.Expr) { r.writeElement(first.Plus(i)) })
	case s.sweepsColumns():
		r.writeColumns(first, lo, hi, n)
	default:
		if len(s.loops) > 1 {
			r.expectRows(n)
		}
		r.storingLanes(first, lo, hi, func(i *ir.Value) { r.writeElement(first.Plus(r.Variable(i, n))) })
	}
}

func (r *reader) writeElement(at index.Expr) {
	if r.stage.anchor != nil {
		r.anchor = r.reduce(at)
	}
	r.store(at, r.read(r.stage.root, at))
}

// nest runs body inside loops of those extents, with their flat index appended to outer.
func (r *reader) nest(extents []int, outer index.Expr, lastInLanes bool, body func(at index.Expr)) {
	if len(extents) == 0 {
		body(outer)
		return
	}
	r.count(extents[0], lastInLanes && len(extents) == 1, func(i index.Expr) {
		r.nest(extents[1:], outer.Times(extents[0]).Plus(i), lastInLanes, body)
	})
}

// term returns term number along of the run that gives element at of a Reduce anchor.
func (r *reader) term(at, along index.Expr) *ir.Value {
	n := r.stage.anchor
	a := n.Axis()
	outer, run, inner := r.unflatten(at, n.Size/(a.Outer*a.Inner), a.Inner)
	return r.read(n.Src[0], flatten(a, outer, r.Below(run.Times(n.Dims[3]).Plus(along), a.Len), inner))
}

var reductionNames = map[ir.Op]string{ir.Add: "sum", ir.Mul: "prod", ir.Min: "min", ir.Max: "max"}

// reduce returns element at of a Reduce anchor.
func (r *reader) reduce(at index.Expr) *ir.Value {
	n, bunch := r.stage.anchor, 1
	if n.Dims[3] > longestUnrolled && r.stage.unrolls() {
		bunch = n.Dims[3]
	}
	none := r.Word(ir.Scalar(n.Kind), n.Fn.Identity(n.Kind))
	total := r.Var(none)
	if r.stage.lanesWithin || !r.stage.hasLongColumns() {
		r.eachBunch(at, bunch, func(first index.Expr, terms int) { r.Accumulate(n.Fn, total, r.bunch(at, first, terms)) })
		return r.Get(total)
	}
	part := r.Var(none)
	r.eachBunch(at, 1, func(along index.Expr, _ int) {
		r.Accumulate(n.Fn, part, r.term(at, along))
		r.afterEachPart(along, func() {
			r.Accumulate(n.Fn, total, r.Get(part))
			r.Set(part, none)
		})
	})
	return r.Op(n.Fn, r.Get(total), r.Get(part))
}

// bunch combines some neighbouring terms in pairs.
func (r *reader) bunch(at, first index.Expr, terms int) *ir.Value {
	if terms == 1 {
		return r.term(at, first)
	}
	half := terms / 2
	return r.Op(r.stage.anchor.Fn, r.bunch(at, first, half), r.bunch(at, first.Plus(index.Const(half)), terms-half))
}

// eachBunch calls add for the terms of the run that gives element at of a Reduce anchor: so many at a time, and any rest singly.
func (r *reader) eachBunch(at index.Expr, bunch int, add func(first index.Expr, terms int)) {
	s, n := r.stage, r.stage.anchor
	a, length := n.Axis(), n.Dims[3]
	before, written := r.operations, 0
	some := func(terms int) func(index.Expr) {
		return func(first index.Expr) { add(first, terms); written += terms }
	}
	count := r.Index(length)
	if a.Len%length != 0 { // the last run is short
		_, run, _ := r.unflatten(at, n.Size/(a.Outer*a.Inner), a.Inner)
		count = r.With(ir.Min, run.Times(-length).Plus(index.Const(a.Len)).Emit(r.Builder), int64(length))
	}
	switch {
	case s.unrolls():
		for i := 0; i < length; i += bunch {
			some(bunch)(index.Const(i))
		}
	case bunch > 1:
		whole := r.With(ir.Div, count, int64(bunch))
		r.loop(r.Index(0), whole, length/bunch, false, func(i index.Expr) { some(bunch)(i.Times(bunch)) })
		r.loop(r.With(ir.Mul, whole, int64(bunch)), count, length, false, some(1))
	case a.Len%length == 0:
		r.nest(s.within, index.Const(0), s.lanesWithin, some(1))
	default:
		r.loop(r.Index(0), count, length, s.lanesWithin, some(1))
	}
	r.step.flops += int64(1+(r.operations-before)/written) * int64(n.Src[0].Size)
	r.operations = before
	r.headline(reductionNames[n.Fn], n)
}

// writeScatter writes rows [lo, hi) of a ScatterAdd. Lanes hold different columns, so they never collide.
func (r *reader) writeScatter(lo, hi *ir.Value) {
	n := r.stage.out
	a := n.Axis()
	added := graph.Axis{Outer: a.Outer, Len: n.Src[1].Size / (a.Outer * a.Inner), Inner: a.Inner}
	r.headline("scatter_add", n)
	r.loop(lo, hi, a.Outer, false, func(outer index.Expr) {
		r.nest([]int{a.Len, a.Inner}[:min(2, a.Inner)], outer, true, func(at index.Expr) { r.store(at, r.read(n.Src[0], at)) })
		r.count(added.Len, false, func(along index.Expr) {
			r.count(a.Inner, true, func(inner index.Expr) {
				from := flatten(added, outer, along, inner)
				to := flatten(a, outer, r.checkedIndex(n, from), inner)
				r.store(to, r.Add(r.Load(r.address(n, to)), r.read(n.Src[2], from)))
			})
		})
	})
}

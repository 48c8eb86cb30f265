package compute

import (
	"go/ast"
	"go/token"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// ranged adds a loop that may be parallel.
func (t *translator) ranged(loop routine.Loop, over *routine.Root, lengths []*ir.Value, body func(index []*ir.Value)) {
	t.effects++
	earlier := len(t.totals)
	t.Range(t.pos(), loop, over, lengths, func(index []*ir.Value) {
		t.enter(func(r *region) { r.loop, r.ranged, r.turns = r, r, 1 }, func() { body(index) })
	})
	t.checkTotals(earlier)
}

func (t *translator) rangeStatement(s *ast.RangeStmt, label *ast.Ident) {
	loop := &target{kind: loopEnd, node: s, label: label}
	turn := func(values ...value) {
		var destinations []destination
		for _, e := range []ast.Expr{s.Key, s.Value} {
			if e != nil {
				destinations = append(destinations, t.destination(e))
			}
		}
		for i, d := range destinations {
			if d.shape != nil {
				t.assign(d, values[i])
			}
		}
		t.turn(loop, s.Body)
	}
	operand := t.shape(t.typeOf(s.X))
	t.callsFirst(s.X)
	switch operand.class {
	case scalar:
		n := t.scalar(s.X)
		if s.Key != nil && s.Tok == token.ASSIGN && t.frame.info.TypeOf(s.Key) != nil {
			operand = t.shape(t.typeOf(s.Key))
		}
		if n.Type.Kind == ir.Uint64 {
			n = t.With(ir.Min, n, math.MaxInt64)
		}
		t.overGrid(s, loop, &grid{lengths: []*ir.Value{t.Convert(n, ir.Int64)}}, false, func(index []*ir.Value) {
			turn(t.Convert(index[0], operand.kind))
		})
	case funcValue:
		t.overFunction(s, loop, turn)
	default:
		t.overElements(s, loop, operand, turn)
	}
}

func (t *translator) overElements(s *ast.RangeStmt, loop *target, operand *shape, turn func(...value)) {
	blank, _ := s.Value.(*ast.Ident)
	wantsValues := s.Value != nil && (blank == nil || blank.Name != "_")
	var r reference
	var elem *shape
	switch {
	case operand.class == array && wantsValues: // Go ranges over a copy
		r, elem = t.whole(t.temporary(operand, t.expr(s.X))), t.shape(operand.elem)
	case operand.class == pointer && !wantsValues:
		r.len, elem = t.length("len", s.X), t.shape(t.shape(operand.elem).elem)
	default:
		r, elem = t.elements(s.X)
	}
	t.overGrid(s, loop, &grid{lengths: []*ir.Value{r.len}}, !elem.plain, func(index []*ir.Value) {
		if wantsValues {
			t.frame.at = s.X.Pos()
			turn(index[0], t.load(t.item(r, elem, index[0])))
		} else {
			turn(index[0])
		}
	})
}

var errIteratorWentOn = runtimeError("range function continued iteration after function for loop body returned false")

func (t *translator) overFunction(s *ast.RangeStmt, loop *target, turn func(...value)) {
	r := t.expr(s.X).(reference)
	t.mustBeValid(r)
	switch to := r.to.(type) {
	case *grid:
		t.overGrid(s, loop, to, false, func(index []*ir.Value) {
			values := make(tuple, len(index))
			for i, x := range index {
				values[i] = x
			}
			if len(index) == 3 {
				values = tuple{values}
			}
			turn(values...)
		})
	case *callee:
		t.within(loop, func() {
			owner := t.frame
			yield := func(args []value) value {
				iterator := t.frame
				t.frame = owner
				t.when(t.get(loop.going), func() { turn(args...) }, func() {
					t.frame.at = s.Pos()
					t.require(t.bool(false), func(int64) any { return errIteratorWentOn }, t.int(0))
				})
				t.frame = iterator
				return t.get(loop.going)
			}
			t.invoke(to, []value{t.referTo(&callee{home: t.region, translate: yield})})
		})
	}
}

func (t *translator) overGrid(s *ast.RangeStmt, loop *target, g *grid, mustUnroll bool, turn func(index []*ir.Value)) {
	said := routine.Loop{Vouched: t.frame.vouched[s], Quiet: !t.frame.isKernel}
	outermost := !said.Quiet && t.region.ranged == nil
	turns, fixed := 1, g.over == nil
	for _, length := range g.lengths {
		n, ok := known(length)
		turns, fixed = turns*min(max(n, 0), math.MaxInt16), fixed && ok
	}
	t.frame.at = s.Pos()
	t.within(loop, func() {
		switch {
		case fixed && (mustUnroll || (!outermost || t.region.loop != nil) && t.shouldUnroll(turns, s.Body)):
			t.unroll(turns, func(n int) {
				index := make([]*ir.Value, len(g.lengths))
				for axis, length := range slices.Backward(g.lengths) {
					index[axis], n = t.int(n%int(length.Imm)), n/int(length.Imm)
				}
				turn(index)
			})
			return
		case !t.known[lesson{about: s, fact: isLeftEarly}]:
			loop.counted = true
			t.ranged(said, g.over, g.lengths, turn)
			return
		case g.over != nil:
			said.InOrder = true
			t.ranged(said, g.over, g.lengths, func(index []*ir.Value) { t.when(t.get(loop.going), func() { turn(index) }, nil) })
		default:
			t.untilLeft(loop, g.lengths, turn)
		}
		if outermost && loop.left != "" {
			t.warnings = append(t.warnings, routine.Warning{Pos: t.frame.cell.Pos(s.Pos()), Message: loop.left +
				"; to keep it parallel let every turn run and gather the answer with field.AtomicMin or +=, or write a three-clause for if order is meant"})
		}
	})
}

// untilLeft goes through a grid in order, for as long as the loop is not left.
func (t *translator) untilLeft(loop *target, lengths []*ir.Value, turn func(index []*ir.Value)) {
	counters, some := make([]*cell, len(lengths)), t.True()
	for axis, length := range lengths {
		counters[axis] = t.newCell("", loop.node, -1-axis, t.int(0))
		t.known[counters[axis].id] = true
		some = t.Op(ir.And, some, t.Op(ir.Lt, t.int(0), length))
	}
	t.set(loop.going, some)
	t.while(loop.going, func() {
		index := make([]*ir.Value, len(lengths))
		for axis, c := range counters {
			index[axis] = t.get(c)
		}
		// As a branch around the body, the test tells later passes the counter's range.
		t.set(loop.going, t.Op(ir.Lt, index[0], lengths[0]))
		t.when(t.get(loop.going), func() { turn(index) }, nil)
		carry := t.int(1)
		for axis, c := range slices.Backward(counters) {
			next := t.Add(index[axis], carry)
			if axis > 0 {
				within := t.Op(ir.Lt, next, lengths[axis])
				next, carry = t.Select(within, next, t.int(0)), t.Select(within, t.int(0), t.int(1))
			}
			t.set(c, next)
		}
	})
}

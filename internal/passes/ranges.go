package passes

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// rangeDepth is how far back through its operands a value's range is sought.
const rangeDepth = 7

// applyRanges drops the Bounds, Checks and branches whose outcome follows from the ranges of
// integers, and cheapens division by constants. It never touches the guard on a divisor:
// lanes that are masked off divide too, and their values lie outside every range.
func applyRanges(k *ir.Kernel, _ Target) *ir.Kernel {
	return ir.Rewrite(k, new(ranger).rule)
}

// A ranger knows what the loops, branches and Bounds so far say about the new kernel's integers.
type ranger struct {
	*ir.Copier
	limits scoped[*ir.Value, *interval]
	less   scoped[[2]*ir.Value, bool]
}

func (r *ranger) rule(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	r.Copier = c
	switch {
	case v.Op == ir.Bound:
		index, limit := c.Of(v.Args[0]), c.Of(v.Args[1])
		if r.rangeOf(index).lo < 0 || !r.isLess(index, limit, rangeDepth) {
			c.Bound(index, limit, int(v.Imm))
			r.narrow(index, interval{0, math.MaxInt64})
			r.order(index, limit, 1)
		}
	case v.Op == ir.Check:
		c.Check(r.decide(c.Of(v.Args[0]), rangeDepth), int(v.Imm), c.Of(v.Args[1]))
	case v.Op == ir.Div || v.Op == ir.Rem:
		result := r.divide(v.Op, c.Of(v.Args[0]), c.Of(v.Args[1]))
		return result, result != nil
	case v.Op == ir.Lanes:
		// A table that is indexed by a byte nearly always has 256 entries.
		roomy := r.limitsAreRoomy(v)
		c.If(roomy, func() { r.nested(v, roomy) }, nil)
		c.Rarely(c.Op(ir.Not, roomy), func() {
			c.For(c.Of(v.Args[0]), c.Of(v.Args[1]), 1, func(i *ir.Value) {
				c.Define(v, i)
				r.inside(func() { c.CopyBlock(v.Body) })
			})
		})
	case v.Body != nil:
		r.nested(v, c.True())
	default:
		return nil, false
	}
	return nil, true
}

// inside runs write, and then takes back all that it learnt.
func (r *ranger) inside(write func()) {
	defer r.limits.enter()()
	defer r.less.enter()()
	write()
}

// nested copies a loop or a branch, given that known holds.
func (r *ranger) nested(v, known *ir.Value) {
	args := r.Args(v)
	if v.Op == ir.If {
		args[0] = r.decide(args[0], rangeDepth)
	}
	r.Like(v, v.Type, args, r.Define, func(blk *ir.Block) {
		r.inside(func() {
			r.assume(known, true, rangeDepth)
			switch v.Op {
			case ir.If:
				r.assume(args[0], blk == v.Body, rangeDepth)
			case ir.For, ir.Lanes:
				r.order(args[0], r.Of(v), 0)
				r.order(r.Of(v), args[1], 1)
			}
			r.CopyBlock(blk)
		})
	})
}

// limitsAreRoomy returns whether the limits in a short loop are above all that their indices can be, where those are bytes.
func (r *ranger) limitsAreRoomy(loop *ir.Value) *ir.Value {
	roomy, body := r.True(), loop.Body.Values
	if len(body) > shortBody || slices.ContainsFunc(body, func(v *ir.Value) bool { return v.Body != nil }) {
		return roomy
	}
	for _, v := range body {
		if v.Op == ir.Bound && v.Args[1].Op != ir.Const && !slices.Contains(body, v.Args[1]) {
			if span := r.rangeOf(v.Args[0]); span.within(intervalOf(ir.Uint8)) {
				limit := r.Of(v.Args[1])
				roomy = r.Op(ir.And, roomy, r.Op(ir.Lt, r.Word(limit.Type, uint64(span.hi)), limit))
			}
		}
	}
	return roomy
}

func (r *ranger) rangeOf(x *ir.Value) interval { return r.rangeTo(x, rangeDepth) }

func (r *ranger) rangeTo(x *ir.Value, depth int) interval {
	x = plain(x)
	whole, found := intervalOf(x.Type.Kind), anything
	operand := func(i int) interval { return r.rangeTo(x.Args[i], depth-1) }
	switch {
	case !x.Type.IsInt() || x.Type.IsVector():
		return whole
	case x.Op == ir.Const:
		return interval{int64(x.Imm), int64(x.Imm)}
	case x.Op == ir.Task:
		found.lo = 0
	case depth == 0:
	case (x.Op == ir.Cast || x.Op == ir.Convert) && !x.Args[0].Type.IsFloat():
		found = operand(0)
	case x.Op == ir.Select:
		then, otherwise := operand(1), operand(2)
		found = interval{min(then.lo, otherwise.lo), max(then.hi, otherwise.hi)}
	case x.Op.IsArithmetic() && len(x.Args) == 2:
		found = combine(x.Op, x.Type.Kind, operand(0), operand(1))
	}
	if !found.within(whole) {
		found = whole
	}
	// Limits that contradict each other are in code that never runs.
	if limit := r.limits.get(x); limit != nil && found.meet(*limit).lo <= found.meet(*limit).hi {
		return found.meet(*limit)
	}
	return found
}

func (r *ranger) narrow(x *ir.Value, to interval) {
	to = to.meet(r.rangeOf(x))
	r.limits.set(plain(x), &to)
}

// order records that x + gap <= y, gap being 0 or 1.
func (r *ranger) order(x, y *ir.Value, gap int64) {
	x, y = plain(x), plain(y)
	most, _ := saturating(ir.Sub, r.rangeOf(y).hi, gap)
	least, _ := saturating(ir.Add, r.rangeOf(x).lo, gap)
	r.narrow(x, interval{math.MinInt64, most})
	r.narrow(y, interval{least, math.MaxInt64})
	if gap == 1 {
		r.recordLess(x, y, rangeDepth)
	}
}

func (r *ranger) recordLess(x, y *ir.Value, depth int) {
	y = plain(y)
	r.less.set([2]*ir.Value{x, y}, true)
	switch {
	case depth == 0:
	case y.Op == ir.Min:
		r.recordLess(x, y.Args[0], depth-1)
		r.recordLess(x, y.Args[1], depth-1)
	case y.Op == ir.Max && r.rangeOf(y.Args[1]).hi <= r.rangeOf(x).lo:
		r.recordLess(x, y.Args[0], depth-1)
	}
}

func (r *ranger) isLess(x, y *ir.Value, depth int) bool {
	x, y = plain(x), plain(y)
	switch {
	case r.less.get([2]*ir.Value{x, y}) || r.rangeOf(x).hi < r.rangeOf(y).lo:
		return true
	case depth == 0 || !x.Type.IsSigned():
		return false
	case x.Op == ir.Min:
		return r.isLess(x.Args[0], y, depth/2) || r.isLess(x.Args[1], y, depth/2)
	case x.Op == ir.Sub && r.rangeOf(x.Args[0]).lo >= 0 && r.rangeOf(x.Args[1]).lo >= 0:
		return plain(x.Args[0]) == y && r.rangeOf(x.Args[1]).lo > 0 || r.isLess(x.Args[0], y, depth/2)
	}
	return false
}

// compares reports whether cond compares integers whose order is that of their intervals.
func compares(cond *ir.Value) bool {
	return cond.Op.IsComparison() && cond.Args[0].Type.IsInt() && cond.Args[0].Type.Kind != ir.Uint64
}

func (r *ranger) assume(cond *ir.Value, holds bool, depth int) {
	switch {
	case depth == 0:
	case cond.Op == ir.Not:
		r.assume(cond.Args[0], !holds, depth-1)
	case cond.Op == ir.And && holds, cond.Op == ir.Or && !holds:
		r.assume(cond.Args[0], holds, depth-1)
		r.assume(cond.Args[1], holds, depth-1)
	case !compares(cond):
	case cond.Op == ir.Lt && holds:
		r.order(cond.Args[0], cond.Args[1], 1)
	case cond.Op == ir.Lt:
		r.order(cond.Args[1], cond.Args[0], 0)
	case cond.Op == ir.Le && holds:
		r.order(cond.Args[0], cond.Args[1], 0)
	case cond.Op == ir.Le:
		r.order(cond.Args[1], cond.Args[0], 1)
	case (cond.Op == ir.Eq) == holds:
		r.order(cond.Args[0], cond.Args[1], 0)
		r.order(cond.Args[1], cond.Args[0], 0)
	case r.rangeOf(cond.Args[0]).hi <= r.rangeOf(cond.Args[1]).lo: // they differ, and the first is not the greater
		r.order(cond.Args[0], cond.Args[1], 1)
	case r.rangeOf(cond.Args[1]).hi <= r.rangeOf(cond.Args[0]).lo:
		r.order(cond.Args[1], cond.Args[0], 1)
	}
}

// decide returns cond without the comparisons whose results are known.
func (r *ranger) decide(cond *ir.Value, depth int) *ir.Value {
	switch {
	case depth == 0:
		return cond
	case cond.Op == ir.Not:
		return r.Op(ir.Not, r.decide(cond.Args[0], depth-1))
	case cond.Op == ir.And || cond.Op == ir.Or:
		return r.Op(cond.Op, r.decide(cond.Args[0], depth-1), r.decide(cond.Args[1], depth-1))
	case !compares(cond):
		return cond
	}
	op, x, y := cond.Op, cond.Args[0], cond.Args[1]
	below, above := r.isLess(x, y, rangeDepth), r.isLess(y, x, rangeDepth)
	switch {
	case below && op != ir.Eq, above && op == ir.Ne, op == ir.Le && r.rangeOf(x).hi <= r.rangeOf(y).lo:
		return r.True()
	case below, above, op == ir.Lt && r.rangeOf(y).hi <= r.rangeOf(x).lo:
		return r.Op(ir.Not, r.True())
	}
	return cond
}

// divide returns a cheaper x / y or x % y, or nil. Vectors can shift and can divide 32 bits by a constant, but not 64.
func (r *ranger) divide(op ir.Op, x, y *ir.Value) *ir.Value {
	if y.Op != ir.Const || !y.Type.IsInt() || int64(y.Imm) <= 0 {
		return nil
	}
	span, isPower := r.rangeOf(x), y.Imm&(y.Imm-1) == 0
	switch {
	case span.lo < 0:
		return nil
	case isPower && op == ir.Div:
		return r.With(ir.Shr, x, int64(bits.TrailingZeros64(y.Imm)))
	case isPower:
		return r.With(ir.And, x, int64(y.Imm-1))
	case x.Type.Size() == 8 && span.hi <= math.MaxUint32 && y.Imm < math.MaxUint32:
		return r.Convert(r.Op(op, r.Convert(x, ir.Uint32), r.Convert(y, ir.Uint32)), x.Type.Kind)
	}
	return nil
}

package schedule

import (
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// A running is the total so far of one line of a Scan.
type running struct {
	// add takes in an element, or a part of another total, and gives the new total.
	add   func(x *ir.Value) *ir.Value
	parts []*ir.Value // variables that hold it between them
}

// runningTotal starts one line of the Scan n.
func runningTotal(b *ir.Builder, n *graph.Node) *running {
	if n.Kind == ir.Float32 && n.Fn == ir.Add && slices.Contains(n.Device.Caps.Lacks, ir.Float64) {
		return compensatedSum(b)
	}
	kind := graph.TotalKind(n.Kind)
	total := b.Var(b.Word(ir.Scalar(kind), n.Fn.Identity(kind)))
	return &running{parts: []*ir.Value{total}, add: func(x *ir.Value) *ir.Value {
		b.Set(total, b.Op(n.Fn, b.Get(total), b.Cast(x, kind)))
		return b.Cast(b.Get(total), n.Kind)
	}}
}

// compensatedSum keeps, beside a Float32 total, what rounding has taken from it: Knuth's two-sum.
func compensatedSum(b *ir.Builder) *running {
	zero := b.Word(ir.Scalar(ir.Float32), 0)
	total, lost := b.Var(zero), b.Var(zero)
	return &running{parts: []*ir.Value{total, lost}, add: func(x *ir.Value) *ir.Value {
		before := b.Get(total)
		rough := b.Add(before, x)
		taken := b.Sub(rough, before)
		missing := b.Add(b.Add(b.Sub(before, b.Sub(rough, taken)), b.Sub(x, taken)), b.Get(lost))
		finite := b.Op(ir.Lt, b.Op(ir.Abs, rough), b.Number(zero.Type, math.Inf(1)))
		mended := b.Select(finite, b.Add(rough, missing), rough)
		b.Set(lost, b.Select(finite, b.Sub(missing, b.Sub(mended, rough)), zero))
		b.Set(total, mended)
		return mended
	}}
}

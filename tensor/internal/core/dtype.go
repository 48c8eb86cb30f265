package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Promote returns the kind in which a and b are combined: PyTorch's choice, or NumPy's where PyTorch has none.
func Promote(a, b ir.Kind) ir.Kind {
	if a == b {
		return a
	}
	class := func(k ir.Kind) int {
		return slices.Index([]bool{k == ir.Bool, k.IsUnsigned(), k.IsSigned(), k.IsFloat()}, true)
	}
	if class(a) > class(b) || class(a) == class(b) && a.Size() > b.Size() {
		a, b = b, a
	}
	switch {
	case a.IsNarrow() && b.IsNarrow():
		return ir.Float32
	case !a.IsUnsigned() || !b.IsSigned() || a.Size() < b.Size():
		return b
	}
	return [...]ir.Kind{1: ir.Int16, 2: ir.Int32, 4: ir.Int64, 8: ir.Float64}[a.Size()]
}

// Data this short is cast on the host, which takes less time than a launch, let alone a compile.
const longestHostCast = 1 << 12

// Cast converts each element.
func (v Value) Cast(k ir.Kind) Value {
	from := v.Kind()
	var node *graph.Node
	switch {
	case k == from:
		return v
	case v.node.Op == graph.Scalar && !v.node.Pinned.Load():
		node = graph.NewScalar(v.Device(), k, v.Size(), ir.CastWord(v.node.Arg, from, k))
	case v.node.Op == graph.Data && v.Size() <= longestHostCast && v.history == nil:
		elements := make([]byte, v.Size()*k.Size())
		v.ReadAt(elements, k, 0)
		var err error
		node, err = graph.NewData(v.Device(), k, elements)
		must(err)
	case v.lacks(from) || v.lacks(k):
		node = OnHost(k, []int{v.Size()}, func(out []byte, in ...[]byte) error {
			Recast(out, k, in[0], from)
			return nil
		}, v).node
	default:
		node = mapNodes(ir.Cast, k, v).node
	}
	return Record(v.like(node, v.shape), func(g, _ Value, _ int) Value { return g.Cast(from) }, v)
}

// Bitcast reads each element's bits as a kind of the same size.
func (v Value) Bitcast(k ir.Kind) Value {
	if k.Size() != v.Kind().Size() || (k == ir.Bool) != (v.Kind() == ir.Bool) {
		Fail("cannot read the bits of %v as %v: both must be numbers of one size", v.Kind(), k)
	}
	if k == v.Kind() {
		return v.Detach()
	}
	return v.like(graph.NewMap(ir.Bitcast, 0, k, v.node), v.shape)
}

// WithLanes packs the last axis into that many lanes, or with zero unpacks the lanes into a last axis.
func (v Value) WithLanes(lanes int) Value {
	if lanes == v.lanes {
		return v
	}
	out := Value{node: v.node, lanes: lanes, disk: v.disk}
	switch last := v.Rank() - 1; {
	case lanes == 0:
		out.shape = append(slices.Clone(v.shape), v.lanes)
	case v.lanes > 0:
		Fail("cannot cast %d lanes to %d; cast to a scalar dtype and reshape first", v.lanes, lanes)
	case last < 0 || v.shape[last] != lanes:
		Fail("cannot pack shape %v into %d lanes: its last axis must have that length", v.shape, lanes)
	default:
		out.shape = v.shape[:last]
	}
	from := v.lanes
	return Record(out, func(g, _ Value, _ int) Value { return g.WithLanes(from) }, v)
}

// Floating returns v if it is a float, and otherwise v as Float32.
func (v Value) Floating() Value {
	if v.Kind().IsFloat() {
		return v
	}
	return v.Cast(ir.Float32)
}

// Widely applies f to v as a float of at least 32 bits, and rounds to v's own float dtype only at the end.
func (v Value) Widely(f func(Value) Value) Value {
	if !v.Kind().IsNarrow() {
		return f(v.Floating())
	}
	return f(v.Cast(ir.Float32)).Cast(v.Kind())
}

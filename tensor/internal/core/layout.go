package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// A permuted tensor is worked on in the order in which its elements lie, and permuted again
// afterwards. So whatever follows a convolution stays with its channels last, where lanes are
// full, although every shape that the user sees has them second.

// turn returns how v is a permutation of something, or nil if it is not one.
func (v Value) turn() *graph.Turn {
	t := v.node.Turn.Load()
	if t == nil || v.lanes != 0 || !slices.EqualFunc(v.shape, t.Axes, func(length, axis int) bool { return length == t.Shape[axis] }) {
		return nil
	}
	return t
}

func permuted[T any](list []T, axes []int) []T {
	out := make([]T, len(axes))
	for i, axis := range axes {
		out[i] = list[axis]
	}
	return out
}

func inverse(axes []int) []int {
	back := make([]int, len(axes))
	for i, axis := range axes {
		back[axis] = i
	}
	return back
}

// turned is Permute for checked axes, and without history.
func (v Value) turned(axes []int) Value {
	if t := v.turn(); t != nil {
		v, axes = Value{node: t.Base, shape: t.Shape}, permuted(t.Axes, axes)
	}
	out := v.Through(graph.Window{Sizes: permuted(v.shape, axes), Strides: permuted(v.Strides(), axes)}, 0)
	if out.node != v.node && out.node.Op == graph.View && v.lanes == 0 && !v.repeats() {
		out.node.Turn.Store(&graph.Turn{Base: v.node, Shape: v.shape, Axes: axes})
	}
	return out
}

// repeats reports whether v is a broadcast, which is as cheap to read in one order as in another.
func (v Value) repeats() bool {
	n := v.node
	return n.Op == graph.Literal || n.Op == graph.Scalar || n.Op == graph.View && slices.Contains(n.Window().Strides, 0)
}

// sharedTurn returns the permutation that all the values are, broadcasts aside, or nil.
func sharedTurn(values []Value) (axes []int) {
	for _, v := range values {
		switch t := v.turn(); {
		case t != nil && (axes == nil || slices.Equal(axes, t.Axes)):
			axes = t.Axes
		case !v.repeats():
			return nil
		}
	}
	return axes
}

// mapWith applies fn to values of one shape. The result has no history.
func mapWith(fn ir.Op, imm uint64, k ir.Kind, values ...Value) Value {
	axes := sharedTurn(values)
	if axes == nil {
		return values[0].like(graph.NewMap(fn, imm, k, appendNodes(make([]*graph.Node, 0, 3), values)...), values[0].shape)
	}
	back, lying := inverse(axes), make([]Value, len(values))
	for i, v := range values {
		lying[i] = v.turned(back)
	}
	return lying[0].like(graph.NewMap(fn, imm, k, nodesOf(lying)...), lying[0].shape).turned(axes)
}

func mapNodes(fn ir.Op, k ir.Kind, values ...Value) Value { return mapWith(fn, 0, k, values...) }

// foldTurned is fold for a permutation.
func (v Value) foldTurned(fn ir.Op, r reduction, t *graph.Turn) Value {
	back := inverse(t.Axes)
	lying := Value{node: t.Base, shape: t.Shape}.fold(fn, reduction{chosen: permuted(r.chosen, back), dropped: permuted(r.kept, back)})
	return v.like(lying.turned(t.Axes).node, r.dropped)
}

// dense returns v as a copy, which is stored if it is read more than once. That is cheaper than reading through a tangled view each time.
func (v Value) dense() Value {
	return v.like(graph.NewMap(ir.Cast, 0, v.Kind(), v.node), v.shape).WithGradientOf(v)
}

// withPlainRows returns v, or a dense copy if its last axis was merged from the axes of a permutation.
func (v Value) withPlainRows() Value {
	if t := v.node.Turn.Load(); t != nil && v.Dim(-1) != t.Shape[t.Axes[len(t.Axes)-1]] {
		return v.dense()
	}
	return v
}

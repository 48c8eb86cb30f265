package core

import (
	"slices"

	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Reshape keeps the elements in their order. One length may be -1.
func (v Value) Reshape(asked ...int) Value {
	if slices.Equal(asked, v.shape) {
		return v
	}
	shape, count := slices.Clone(asked), product(v.shape)
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = 1
		if slices.Contains(shape, -1) || Count(shape) == 0 {
			Fail("cannot reshape %v to %v: the length of -1 cannot be worked out", v.shape, slices.Clone(asked))
		}
		shape[free] = count / Count(shape)
	}
	if Count(shape) != count {
		Fail("cannot reshape %v to %v: it has %d elements", v.shape, slices.Clone(asked), count)
	}
	if slices.Equal(shape, v.shape) {
		return v
	}
	return v.reshaped(shape)
}

// reshaped is Reshape for a checked shape that nothing will modify.
func (v Value) reshaped(shape []int) Value {
	out, from := v.like(v.node, shape), v.shape
	if v.history == nil {
		return out
	}
	return Record(out, func(g, _ Value, _ int) Value { return g.reshaped(from) }, v)
}

// Unsqueeze inserts an axis of length 1.
func (v Value) Unsqueeze(axis int) Value {
	return v.Reshape(slices.Insert(slices.Clone(v.shape), v.axisBelow(axis, v.Rank()+1), 1)...)
}

// Strides returns how far apart neighbours along each axis are, counting lanes.
func (v Value) Strides() []int {
	strides, step := make([]int, v.Rank()), max(1, v.lanes)
	for axis, length := range slices.Backward(v.shape) {
		strides[axis], step = step, step*length
	}
	return strides
}

// Through reads v through a window that the caller has checked. The result has no history.
func (v Value) Through(w graph.Window, shift int) Value {
	shape := w.Sizes
	if v.lanes > 0 {
		w.Sizes, w.Strides = append(slices.Clone(w.Sizes), v.lanes), append(slices.Clone(w.Strides), 1)
	}
	return v.like(graph.NewView(v.node, w, shift), shape)
}

// Permute puts axis axes[i] in place i.
func (v Value) Permute(axes ...int) Value {
	if len(axes) != v.Rank() {
		Fail("cannot permute shape %v by %v: each axis must be named once", v.shape, axes)
	}
	order := make([]int, len(axes))
	for i, axis := range axes {
		if order[i] = v.Axis(axis); slices.Contains(order[:i], order[i]) {
			Fail("cannot permute shape %v by %v: each axis must be named once", v.shape, axes)
		}
	}
	return v.permute(order)
}

// permute is Permute for checked axes that nothing will modify.
func (v Value) permute(order []int) Value {
	if v.history == nil {
		return v.turned(order)
	}
	return Record(v.turned(order), func(g, _ Value, _ int) Value { return g.permute(inverse(order)) }, v)
}

// Transpose swaps two axes.
func (v Value) Transpose(a, b int) Value {
	axes := make([]int, v.Rank())
	for i := range axes {
		axes[i] = i
	}
	a, b = v.Axis(a), v.Axis(b)
	axes[a], axes[b] = b, a
	return v.permute(axes)
}

// T swaps the last two axes, if there are two.
func (v Value) T() Value {
	if v.Rank() < 2 {
		return v
	}
	return v.Transpose(-2, -1)
}

func broadcast(a, b []int) (shape []int, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape = slices.Clone(a)
	for i, length := range b {
		switch axis := len(a) - len(b) + i; {
		case shape[axis] == 1:
			shape[axis] = length
		case length != 1 && length != shape[axis]:
			return nil, false
		}
	}
	return shape, true
}

// Expand repeats v along new leading axes, and along its axes of length 1.
func (v Value) Expand(shape ...int) Value {
	if slices.Equal(shape, v.shape) {
		return v
	}
	Count(shape)
	added, from := len(shape)-v.Rank(), v.shape
	if added < 0 || !slices.EqualFunc(from, shape[added:], func(old, length int) bool { return old == 1 || old == length }) {
		Fail("cannot expand shape %v to %v: only new leading axes and axes of length 1 can grow", v.shape, slices.Clone(shape))
	}
	both := make([]int, 2*len(shape))
	w := graph.Window{Sizes: both[:copy(both, shape):len(shape)], Strides: both[len(shape):]}
	for axis, step := v.Rank()-1, max(1, v.lanes); axis >= 0; axis-- {
		if from[axis] == shape[added+axis] {
			w.Strides[added+axis] = step
		}
		step *= from[axis]
	}
	if v.history == nil {
		return v.Through(w, 0)
	}
	var repeated []int
	for axis, length := range shape {
		if axis < added || from[axis-added] != length {
			repeated = append(repeated, axis)
		}
	}
	return Record(v.Through(w, 0), func(g, _ Value, _ int) Value { return g.Sum(repeated...).Reshape(from...) }, v)
}

// spread is Expand that also repeats a scalar dtype into lanes.
func (v Value) spread(shape []int, lanes int) Value {
	if v.lanes == lanes {
		return v.Expand(shape...)
	}
	return v.Unsqueeze(-1).Expand(append(slices.Clone(shape), lanes)...).WithLanes(lanes)
}

// Range keeps [lo, hi) of an axis. Moving the range compiles nothing.
func (v Value) Range(axis, lo, hi int) Value {
	axis = v.Axis(axis)
	length := v.shape[axis]
	if lo < 0 || hi < lo || hi > length {
		Fail("slice [%d:%d] is out of range for axis %d of shape %v", lo, hi, axis, v.shape)
	}
	w := graph.Window{Sizes: v.withLength(axis, hi-lo), Strides: v.Strides(), Slack: length - (hi - lo)}
	w.Step = w.Strides[axis]
	return Record(v.Through(w, lo), func(g, _ Value, _ int) Value { return g.Pad(axis, lo, length-hi, Int(0)) }, v)
}

// Pad lengthens an axis at both ends with fill.
func (v Value) Pad(axis, before, after int, fill Number) Value {
	axis = v.Axis(axis)
	if before < 0 || after < 0 || max(before, after) > MostElements {
		Fail("cannot pad by %d and %d; use Slice to shorten an axis", before, after)
	}
	length := v.shape[axis]
	shape := v.withLength(axis, before+length+after)
	node := graph.NewPad(v.node, v.around(axis, axis+1), before, shape[axis], fill.as(v.Kind()))
	return Record(v.like(node, shape), func(g, _ Value, _ int) Value { return g.Range(axis, before, before+length) }, v)
}

// Concat joins values along an axis.
func Concat(axis int, values ...Value) Value {
	if len(values) == 0 {
		Fail("there are no tensors to join")
	}
	first := values[0]
	axis = first.Axis(axis)
	k, starts := first.Kind(), []int{0}
	for i, v := range values {
		sameDevice(first, v)
		if v.Rank() != first.Rank() || v.lanes != first.lanes || !slices.Equal(v.withLength(axis, 0), first.withLength(axis, 0)) {
			Fail("cannot join shapes %v and %v along axis %d: their other lengths, and their lanes, must agree", first.shape, v.shape, axis)
		}
		k, starts = Promote(k, v.Kind()), append(starts, starts[i]+v.shape[axis])
	}
	pieces := make([]Value, len(values))
	for i, v := range values {
		pieces[i] = v.Cast(k)
	}
	out := first.like(graph.NewConcat(product(first.shape[:axis]), nodesOf(pieces)), first.withLength(axis, starts[len(values)]))
	return Record(out, func(g, _ Value, i int) Value { return g.Range(axis, starts[i], starts[i+1]) }, pieces...)
}

// Stack joins values of one shape along a new axis.
func Stack(axis int, values ...Value) Value {
	raised := make([]Value, len(values))
	for i, v := range values {
		if !slices.Equal(v.shape, values[0].shape) {
			Fail("cannot stack shapes %v and %v: they must be equal", values[0].shape, v.shape)
		}
		raised[i] = v.Unsqueeze(axis)
	}
	return Concat(axis, raised...)
}

// Flip reverses an axis.
func (v Value) Flip(axis int) Value {
	axis = v.Axis(axis)
	w := graph.Window{Sizes: v.shape, Strides: v.Strides()}
	w.Offset, w.Strides[axis] = (v.shape[axis]-1)*w.Strides[axis], -w.Strides[axis]
	return Record(v.Through(w, 0), func(g, _ Value, _ int) Value { return g.Flip(axis) }, v)
}

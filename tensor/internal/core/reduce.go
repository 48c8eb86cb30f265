package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// A reduction is a checked choice of axes. None named means all.
type reduction struct {
	chosen        []bool
	dropped, kept []int // the result's shape without those axes, and with them as 1
	count         int   // of the elements behind each result
}

func (v Value) over(axes []int) reduction {
	r := reduction{chosen: make([]bool, v.Rank()), kept: slices.Clone(v.shape), count: 1}
	for _, axis := range axes {
		if v.Rank() == 0 && (axis == 0 || axis == -1) {
			continue // a single number counts as a list of one, as in PyTorch
		}
		if r.chosen[v.Axis(axis)] {
			Fail("axis %d is named twice in %v", v.Axis(axis), axes)
		}
		r.chosen[v.Axis(axis)] = true
	}
	for axis, length := range v.shape {
		if r.chosen[axis] = r.chosen[axis] || len(axes) == 0; r.chosen[axis] {
			r.kept[axis], r.count = 1, r.count*length
		} else {
			r.dropped = append(r.dropped, length)
		}
	}
	return r
}

// fold reduces by fn, from the last axis back. The result has no history.
func (v Value) fold(fn ir.Op, r reduction) Value {
	if t := v.turn(); t != nil && r.kept != nil {
		return v.foldTurned(fn, r, t)
	}
	for end := v.Rank(); end > 0; end-- {
		if !r.chosen[end-1] {
			continue
		}
		// Neighbouring axes go together. But a long row is first reduced by itself, because
		// a view or a broadcast across rows would put a division into the index of every element.
		start := end - 1
		for ; start > 0 && r.chosen[start-1]; start-- {
			if a := v.around(start, end); a.Inner == 1 && a.Len >= 64 || a.Inner == 1 && a.Len >= 16 && a.Len*v.shape[start-1] > graph.LongestRow {
				break
			}
		}
		v = v.like(graph.NewReduce(fn, v.node, v.around(start, end)), slices.Concat(v.shape[:start], v.shape[end:]))
		end = start + 1
	}
	return v.like(v.node, r.dropped)
}

// accumulated applies f in the kind that v is summed in, and gives the dtype that such a result has.
func (v Value) accumulated(f func(Value) Value) Value {
	if !v.Kind().IsFloat() {
		return f(v.Cast(ir.Int64))
	}
	return v.Widely(f)
}

// Sum adds along the axes.
func (v Value) Sum(axes ...int) Value {
	r, shape := v.over(axes), v.shape
	return v.accumulated(func(v Value) Value {
		return v.chain(v.fold(ir.Add, r), func(g, _ Value) Value { return g.Reshape(r.kept...).Expand(shape...) })
	})
}

// Mean averages along the axes.
func (v Value) Mean(axes ...int) Value {
	return v.Widely(func(v Value) Value { return v.Sum(axes...).Over(float64(v.over(axes).count)) })
}

// Var is the variance along the axes, dividing by their count less lost degrees of freedom.
func (v Value) Var(lost int, axes ...int) Value {
	r := v.over(axes)
	return v.Widely(func(v Value) Value {
		deviation := v.Sub(v.Detach().Mean(axes...).Reshape(r.kept...))
		// Taking off the deviations' own mean, nearly zero, mends its rounding and carries its gradient.
		drift := deviation.Sum(axes...)
		return deviation.Mul(deviation).Sum(axes...).Sub(drift.Mul(drift).Over(float64(r.count))).atLeastZero().Over(float64(max(0, r.count-lost)))
	})
}

// atLeastZero mends a value that only rounding can make negative. The gradient passes unchanged.
func (v Value) atLeastZero() Value {
	return v.Detach().ReLU().WithGradientOf(v)
}

// Std is the root of Var. Where that is zero, so is its gradient.
func (v Value) Std(lost int, axes ...int) Value {
	return v.Widely(func(v Value) Value { return v.Var(lost, axes...).rootFlatAtZero() })
}

// rootFlatAtZero is Sqrt with a gradient of zero at zero, in place of infinity.
func (v Value) rootFlatAtZero() Value {
	zero := v.Literal(0)
	isZero := v.Eq(zero)
	return Where(isZero, zero, Where(isZero, v.Literal(1), v).Sqrt())
}

// Prod multiplies along the axes.
func (v Value) Prod(axes ...int) Value {
	r := v.over(axes)
	return v.accumulated(func(v Value) Value {
		return v.chain(v.fold(ir.Mul, r), func(g, _ Value) Value { return g.Reshape(r.kept...).Mul(v.productOfOthers(axes)) })
	})
}

// productOfOthers returns, for each element, the product of the others along the axes. An element
// can be divided out of the whole only if it is finite and not zero, so the other two sorts go apart.
func (v Value) productOfOthers(axes []int) Value {
	kept, zero, one := v.over(axes).kept, v.Literal(0), v.Literal(1)
	whole := func(x Value) Value { return x.Prod(axes...).Reshape(kept...) }
	sumOfOthers := func(x Value) Value { return x.Sum(axes...).Reshape(kept...).Sub(x) }
	othersAre := func(n float64, sort Value) Value {
		count := sumOfOthers(sort.Cast(ir.Int64))
		return count.Eq(count.Literal(n))
	}
	isZero, isWild := v.Eq(zero), Binary(ir.Or, v.IsInf(), v.Ne(v))
	tame, wild := Where(Binary(ir.Or, isZero, isWild), one, v), whole(Where(isWild, v, one))
	// Of the other zeros' product only the slope can matter: it is 1 with none, that zero itself with one, and flat with more.
	ofZeros := Where(othersAre(1, isZero), sumOfOthers(Where(isZero, v, zero)), Where(othersAre(0, isZero), one, zero))
	ofWild := Where(isWild, Where(othersAre(0, isWild), one, wild.Mul(v.Detach().Sign())), wild)
	return whole(tame).Div(tame).Mul(ofZeros).Mul(ofWild)
}

// Extreme returns the Min or Max along the axes. Ties share the gradient.
func (v Value) Extreme(fn ir.Op, axes ...int) Value {
	r, k := v.over(axes), v.Kind()
	if r.count == 0 {
		Fail("there is no %v of an empty axis, in shape %v", fn, v.shape)
	}
	if k.IsNarrow() || k == ir.Bool {
		return v.Floating().Cast(ir.Float32).Extreme(fn, axes...).Cast(k)
	}
	return v.chain(v.fold(fn, r), func(g, out Value) Value {
		hit := v.Eq(out.Reshape(r.kept...)).Cast(k)
		return g.Div(hit.Sum(axes...)).Reshape(r.kept...).Mul(hit)
	})
}

// ArgExtreme returns the first place of the Min or Max along an axis. A NaN counts as both.
func (v Value) ArgExtreme(fn ir.Op, axis int) Value {
	if v = v.Detach(); v.Rank() == 0 {
		v = v.Unsqueeze(0)
	}
	if v.lanes > 0 {
		return v.WithLanes(0).ArgExtreme(fn, v.Axis(axis)).WithLanes(v.lanes)
	}
	axis = v.Axis(axis)
	counter := ir.Int32 // twice as many lanes
	if v.shape[axis] >= 1<<31 {
		counter = ir.Int64
	}
	hit := Binary(ir.Or, v.Eq(v.Extreme(fn, axis).Unsqueeze(axis)), v.Ne(v))
	places := v.Positions(counter, axis)
	return Where(hit, places, places.Filled(Int(v.shape[axis]))).Extreme(ir.Min, axis).Cast(ir.Int64)
}

// CumSum returns the running sum along an axis.
func (v Value) CumSum(axis int) Value {
	if v.Rank() == 0 {
		return v.Unsqueeze(0).CumSum(axis).Squeeze()
	}
	axis = v.Axis(axis)
	return v.accumulated(func(v Value) Value {
		return v.chain(v.scan(ir.Add, axis), func(g, _ Value) Value { return g.Flip(axis).CumSum(axis).Flip(axis) })
	})
}

// scan is the running combination by fn along an axis. The result has no history.
func (v Value) scan(fn ir.Op, axis int) Value {
	if t := v.turn(); t != nil {
		return Value{node: t.Base, shape: t.Shape}.scan(fn, t.Axes[axis]).turned(t.Axes)
	}
	return v.like(graph.NewScan(fn, v.node, v.around(axis, axis+1)), v.shape)
}

package nn

import (
	"slices"

	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A recipe writes a cheap elementwise expression. One that is used twice would be
// stored, so each use writes its own, which fuses into the kernel that reads it.
type recipe func() core.Value

// scaled returns x times factor, which is broadcast to it.
func scaled(x recipe, factor core.Value) core.Value {
	v := x()
	factor = factor.Expand(v.Shape()...)
	return core.Record(v.Mul(factor), func(g, _ core.Value, input int) core.Value {
		if input == 0 {
			return g.Mul(factor)
		}
		return g.Mul(x())
	}, v, factor)
}

// meanSquare returns the mean of x² along the axes.
func meanSquare(x recipe, axes ...int) core.Value {
	v := x()
	kept, count := keeping(v, axes)
	return core.Record(v.Mul(v).Mean(axes...), func(g, _ core.Value, _ int) core.Value {
		return x().Mul(g.Times(2 / count).Reshape(kept...))
	}, v)
}

// keeping returns v's shape with 1 at the axes, and how many elements lie behind each that is left.
func keeping(v core.Value, axes []int) (shape []int, count float64) {
	shape, count = slices.Clone(v.Shape()), 1
	for _, axis := range axes {
		shape[v.Axis(axis)], count = 1, count*float64(v.Dim(axis))
	}
	return shape, count
}

// statistics are those of x along some axes, which they keep with length 1.
// Normalising by them reads x three times, and its gradient needs only two sums.
type statistics struct {
	x        core.Value
	mean     core.Value // without history
	drift    core.Value // zero, with the mean's history
	variance core.Value
}

func statisticsOf(x core.Value, axes ...int) statistics {
	kept, count := keeping(x, axes)
	s := statistics{x: x, mean: x.Detach().Mean(axes...).Reshape(kept...)}
	s.drift = core.Record(s.mean.Literal(0), func(g, _ core.Value, _ int) core.Value { return g.Over(count).Expand(x.Shape()...) }, x)
	s.variance = meanSquare(s.deviation, axes...).Reshape(kept...).Sub(s.drift.Mul(s.drift))
	return s
}

func (s statistics) deviation() core.Value { return s.x.Sub(s.mean) }

// rescaled returns (x - mean) * scale, for a scale of the mean's shape.
func (s statistics) rescaled(scale core.Value) core.Value {
	y := scaled(s.deviation, scale)
	return y.WithGradientOf(y.Sub(s.drift.Mul(scale)))
}

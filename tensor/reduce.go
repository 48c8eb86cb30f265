package tensor

import "github.com/kiln-nb/kiln/internal/ir"

// Sum adds along the axes, and drops them. No axes means all. Integers and Bool give Int64.
func (t *Tensor) Sum(axes ...int) *Tensor { return mixed(t.value().Sum(axes...), t) }

// Prod multiplies along the axes. Integers and Bool give Int64.
func (t *Tensor) Prod(axes ...int) *Tensor { return mixed(t.value().Prod(axes...), t) }

// Mean averages along the axes. Integers and Bool give Float32.
func (t *Tensor) Mean(axes ...int) *Tensor { return mixed(t.value().Mean(axes...), t) }

// Var returns the sample variance along the axes, which divides by one less than their count.
func (t *Tensor) Var(axes ...int) *Tensor { return mixed(t.value().Var(1, axes...), t) }

// Std returns the square root of Var.
func (t *Tensor) Std(axes ...int) *Tensor { return mixed(t.value().Std(1, axes...), t) }

// Max returns the greatest along the axes, or NaN if there is one. Ties share the gradient.
func (t *Tensor) Max(axes ...int) *Tensor { return mixed(t.value().Extreme(ir.Max, axes...), t) }

// Min returns the least along the axes, or NaN if there is one. Ties share the gradient.
func (t *Tensor) Min(axes ...int) *Tensor { return mixed(t.value().Extreme(ir.Min, axes...), t) }

// ArgMax returns the Int64 index of the first greatest element along an axis.
func (t *Tensor) ArgMax(axis int) *Tensor { return wrap(t.value().ArgExtreme(ir.Max, axis)) }

// ArgMin returns the Int64 index of the first least element along an axis.
func (t *Tensor) ArgMin(axis int) *Tensor { return wrap(t.value().ArgExtreme(ir.Min, axis)) }

// ArgSort returns the Int64 indices that sort an axis in ascending order. It is stable, and NaN comes last.
func (t *Tensor) ArgSort(axis int) *Tensor { return wrap(t.value().ArgSort(axis)) }

// CumSum returns the running sum along an axis.
func (t *Tensor) CumSum(axis int) *Tensor { return mixed(t.value().CumSum(axis), t) }

// Softmax turns the values along an axis into probabilities.
func (t *Tensor) Softmax(axis int) *Tensor { return mixed(t.value().Softmax(axis), t) }

// LogSoftmax returns the logarithm of Softmax, even where that underflows.
func (t *Tensor) LogSoftmax(axis int) *Tensor { return mixed(t.value().LogSoftmax(axis), t) }

// MatMul multiplies the matrices in the last two axes, and broadcasts the axes before them.
// A vector counts as a row on the left and as a column on the right.
func (t *Tensor) MatMul(u *Tensor) *Tensor {
	vs := values(t, u)
	return mixed(vs[0].MatMul(vs[1]), t, u)
}

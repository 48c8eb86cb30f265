package tensor

import "github.com/kiln-nb/kiln/tensor/internal/core"

// Reshape gives the same elements, in the same order, another shape. One length may be -1.
func (t *Tensor) Reshape(shape ...int) *Tensor { return wrap(t.stored().Reshaped(shape...)) }

// Permute reorders the axes: axis axes[i] becomes axis i.
func (t *Tensor) Permute(axes ...int) *Tensor { return wrap(t.value().Permute(axes...)) }

// Transpose swaps two axes.
func (t *Tensor) Transpose(a, b int) *Tensor { return wrap(t.value().Transpose(a, b)) }

// T swaps the last two axes. With fewer than two it changes nothing.
func (t *Tensor) T() *Tensor { return wrap(t.value().T()) }

// Unsqueeze inserts an axis of length 1.
func (t *Tensor) Unsqueeze(axis int) *Tensor { return wrap(t.value().Unsqueeze(axis)) }

// Expand repeats t, without copying, along new leading axes and along its axes of length 1.
func (t *Tensor) Expand(shape ...int) *Tensor { return wrap(t.value().Expand(shape...)) }

// Flip reverses an axis.
func (t *Tensor) Flip(axis int) *Tensor { return wrap(t.value().Flip(axis)) }

// Slice keeps indices lo to hi-1 of an axis. Moving the range compiles nothing.
func (t *Tensor) Slice(axis, lo, hi int) *Tensor { return wrap(t.stored().Sliced(axis, lo, hi)) }

// Pad lengthens an axis with elements before and after it, which hold fill.
func (t *Tensor) Pad(axis, before, after int, fill float64) *Tensor {
	return wrap(t.value().Pad(axis, before, after, core.Float(fill)))
}

// Concat joins tensors along an axis.
func Concat(axis int, ts ...*Tensor) *Tensor { return wrap(core.Concat(axis, values(ts...)...)) }

// Stack joins tensors of one shape along a new axis.
func Stack(axis int, ts ...*Tensor) *Tensor { return wrap(core.Stack(axis, values(ts...)...)) }

// Take picks whole slices along an axis, and index's shape replaces that axis.
// An index out of range is an error when the result is computed.
func (t *Tensor) Take(axis int, index *Tensor) *Tensor {
	vs := values(t, index)
	return wrap(vs[0].Take(axis, vs[1]))
}

// Gather picks one element for each of index's: along axis 1, out[i][j] is t[i][index[i][j]].
func (t *Tensor) Gather(axis int, index *Tensor) *Tensor {
	vs := values(t, index)
	return wrap(vs[0].Gather(axis, vs[1]))
}

// ScatterAdd returns t with src added where Gather would read: along axis 1, src[i][j] goes to [i][index[i][j]].
func (t *Tensor) ScatterAdd(axis int, index, src *Tensor) *Tensor {
	vs := values(t, index, src)
	return mixed(vs[0].ScatterAdd(axis, vs[1], vs[2]), t, index, src)
}

package tensor

import "github.com/kiln-nb/kiln/tensor/internal/core"

// SliceStep keeps indices lo, lo+step, lo+2*step and so on of an axis, while they are below hi.
func (t *Tensor) SliceStep(axis, lo, hi, step int) *Tensor {
	return wrap(t.value().Range(axis, lo, hi).Every(axis, step))
}

// Index keeps position i of an axis, and drops that axis.
func (t *Tensor) Index(axis, i int) *Tensor { return wrap(t.value().Index(axis, i)) }

// Squeeze drops axes, which must have length 1. No axes means all that do.
func (t *Tensor) Squeeze(axes ...int) *Tensor { return wrap(t.value().Squeeze(axes...)) }

// Flatten merges an axis with all after it. Flatten(0) gives a vector, and Flatten(1) keeps a batch.
func (t *Tensor) Flatten(from int) *Tensor { return wrap(t.value().Flatten(from)) }

// Split cuts an axis into pieces with the given lengths, which must add up to it.
// Given one length, each piece has that length, but the last may be shorter.
func (t *Tensor) Split(axis int, lengths ...int) []*Tensor {
	var pieces []*Tensor
	for _, piece := range t.value().Split(axis, lengths...) {
		pieces = append(pieces, wrap(piece))
	}
	return pieces
}

// Repeat tiles the whole of t, counts[i] times along axis i. With more counts than axes, the first make new axes.
func (t *Tensor) Repeat(counts ...int) *Tensor { return wrap(t.value().Repeat(counts...)) }

// Roll moves element i of an axis to i+shift, and wraps around. The shift may be negative.
func (t *Tensor) Roll(axis, shift int) *Tensor { return wrap(t.value().Roll(axis, shift)) }

// Diagonal replaces the last two axes with one of their diagonals: 0 is the main one, 1 is above it and -1 below.
func (t *Tensor) Diagonal(offset int) *Tensor { return wrap(t.value().Diagonal(offset)) }

// Tril zeroes what lies above Diagonal(offset).
func (t *Tensor) Tril(offset int) *Tensor { return wrap(t.value().Triangle(false, offset)) }

// Triu zeroes what lies below Diagonal(offset).
func (t *Tensor) Triu(offset int) *Tensor { return wrap(t.value().Triangle(true, offset)) }

// Sort puts an axis in ascending order, with NaN last. ArgSort gives the indices.
func (t *Tensor) Sort(axis int) *Tensor {
	sorted, _ := t.value().Ascending(axis)
	return wrap(sorted)
}

// TopK returns the k greatest elements along an axis, the greatest first, and their Int64 indices.
// Equal elements keep their order, and NaN counts as the greatest.
func (t *Tensor) TopK(axis, k int) (greatest, indices *Tensor) {
	elements, places := t.value().Sorted(axis, k, true)
	return wrap(elements), wrap(places)
}

// Scatter is ScatterAdd that overwrites. Where indices repeat the last wins, and it alone has a gradient.
func (t *Tensor) Scatter(axis int, index, src *Tensor) *Tensor {
	vs := values(t, index, src)
	return wrap(vs[0].Scatter(axis, vs[1], vs[2]))
}

// Nonzero computes t, and returns the Int64 row-major indices of the elements that are not zero or false.
// So x.Flatten(0).Take(0, mask.Nonzero()) picks by a mask.
func (t *Tensor) Nonzero() *Tensor { return wrap(t.value().Nonzero()) }

// OneHot adds a last axis of that many Int64 zeros, with a one at the index that t holds.
// An index out of range is an error when the result is computed.
func (t *Tensor) OneHot(classes int) *Tensor { return wrap(t.value().OneHot(classes)) }

// Multinomial replaces each row of weights, in the last axis, with that many Int64 indices drawn from it with
// replacement. The weights need not add up to 1, but must be finite, not negative and not all zero.
func (t *Tensor) Multinomial(draws int) *Tensor { return wrap(t.value().Multinomial(draws)) }

// ZerosLike returns zeros with t's shape, dtype and device.
func ZerosLike(t *Tensor) *Tensor { return wrap(t.value().Filled(core.Int(0))) }

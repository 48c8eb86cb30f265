package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Every keeps each step-th element of an axis, from the first on.
func (v Value) Every(axis, step int) Value {
	axis = v.Axis(axis)
	if step < 1 {
		Fail("a slice's step must be at least 1, not %d; use Flip to go backwards", step)
	}
	length := v.shape[axis]
	if step = min(step, length); step <= 1 {
		return v
	}
	kept := (length + step - 1) / step
	w := graph.Window{Sizes: v.withLength(axis, kept), Strides: v.Strides()}
	w.Strides[axis] *= step
	return v.chain(v.Through(w, 0), func(g, _ Value) Value {
		spaced := g.Unsqueeze(axis+1).Pad(axis+1, 0, step-1, Int(0))
		return spaced.Reshape(g.withLength(axis, kept*step)...).Range(axis, 0, length)
	})
}

// Squeeze drops axes of length 1: those named, or else all.
func (v Value) Squeeze(axes ...int) Value {
	if len(axes) == 0 {
		return v.Reshape(slices.DeleteFunc(slices.Clone(v.shape), func(length int) bool { return length == 1 })...)
	}
	r := v.over(axes)
	if r.count != 1 {
		Fail("cannot squeeze axes %v of shape %v: only an axis of length 1 can be dropped", axes, v.shape)
	}
	return v.Reshape(r.dropped...)
}

// Flatten makes one axis of an axis and all after it.
func (v Value) Flatten(from int) Value {
	from = v.axisBelow(from, max(1, v.Rank()))
	return v.Reshape(append(slices.Clone(v.shape[:from]), product(v.shape[from:]))...)
}

// Index keeps one position of an axis, and drops the axis.
func (v Value) Index(axis, i int) Value {
	if i < 0 || i >= v.Dim(axis) {
		Fail("index %d is out of range for axis %d of shape %v", i, v.Axis(axis), v.shape)
	}
	return v.Range(axis, i, i+1).Squeeze(axis)
}

// Split cuts an axis into pieces of the given lengths. One length is repeated, and the last piece takes what is left.
func (v Value) Split(axis int, lengths ...int) []Value {
	total, bounds := v.Dim(axis), []int{0}
	if len(lengths) == 1 && lengths[0] > 0 {
		for start := lengths[0]; start < total; start += lengths[0] {
			bounds = append(bounds, start)
		}
		return v.cut(axis, append(bounds, total))
	}
	for i, length := range lengths {
		if length < 0 || length > total-bounds[i] {
			break
		}
		bounds = append(bounds, bounds[i]+length)
	}
	if len(lengths) == 0 || len(bounds) <= len(lengths) || bounds[len(lengths)] != total {
		Fail("cannot split an axis of length %d into %v: give one length above 0, or several that add up to it", total, lengths)
	}
	return v.cut(axis, bounds)
}

// cut returns the pieces between neighbouring bounds. Each is read straight from v, but their gradients
// come back by halves: padding every one to v's length would cost the square of their number.
func (v Value) cut(axis int, bounds []int) (pieces []Value) {
	var halve func(part Value, bounds []int)
	halve = func(part Value, bounds []int) {
		if len(bounds) == 2 {
			pieces = append(pieces, v.Detach().Range(axis, bounds[0], bounds[1]).WithGradientOf(part))
			return
		}
		half := len(bounds) / 2
		middle := bounds[half] - bounds[0]
		halve(part.Range(axis, 0, middle), bounds[:half+1])
		halve(part.Range(axis, middle, part.Dim(axis)), bounds[half:])
	}
	halve(v, bounds)
	return pieces
}

// Repeat tiles v so many times along each axis. Further counts make new leading axes.
func (v Value) Repeat(counts ...int) Value {
	if len(counts) < v.Rank() || slices.ContainsFunc(counts, func(n int) bool { return n < 0 }) {
		Fail("cannot repeat shape %v by %v: each axis needs a count, and none may be negative", v.shape, counts)
	}
	v = v.Reshape(append(slices.Repeat([]int{1}, len(counts)-v.Rank()), v.shape...)...)
	for axis, count := range counts {
		tiled := v.Unsqueeze(axis).Expand(slices.Insert(slices.Clone(v.shape), axis, count)...)
		v = tiled.Reshape(v.withLength(axis, count*v.shape[axis])...)
	}
	return v
}

// Roll moves each element shift places along an axis, and wraps around. Changing shift compiles nothing.
func (v Value) Roll(axis, shift int) Value {
	length := v.Dim(axis)
	if length == 0 {
		return v
	}
	counts := slices.Repeat([]int{1}, v.Rank())
	counts[v.Axis(axis)] = 2
	start := (length - shift%length) % length
	return v.Repeat(counts...).Range(axis, start, start+length)
}

// matrixSize returns the lengths of the last two axes.
func (v Value) matrixSize(what string) (rows, columns int) {
	if v.Rank() < 2 {
		Fail("%s needs a matrix or a batch of them, not shape %v", what, v.shape)
	}
	return v.Dim(-2), v.Dim(-1)
}

// Triangle zeroes what lies above a diagonal of the last two axes, or if upper what lies below it.
func (v Value) Triangle(upper bool, offset int) Value {
	v.matrixSize("a triangle")
	above := v.Positions(ir.Int64, -1).Sub(v.Positions(ir.Int64, -2))
	return Where(BinaryNumber(ir.Le, above, Int(offset), upper), v, v.Literal(0))
}

// Diagonal puts one diagonal of the last two axes in their place. A positive offset is above the main one.
func (v Value) Diagonal(offset int) Value {
	rows, columns := v.matrixSize("Diagonal")
	offset = max(-rows, min(offset, columns))
	row, column := max(0, -offset), max(0, offset)
	length, first := min(rows-row, columns-column), row*columns+column
	if length == 0 {
		return v.Flatten(-2).Range(-1, 0, 0)
	}
	return v.Flatten(-2).Range(-1, first, first+(length-1)*(columns+1)+1).Every(-1, columns+1)
}

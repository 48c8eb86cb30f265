package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	gap     = -1      // stands for the indices that are left out of an axis
	maxRead = 1 << 20 // a larger tensor is not copied, and has no summary
)

// A sample is the part of a tensor that is shown. Every tensor is seen as a stack of matrices.
type sample struct {
	shape                   []int
	matrices, rows, columns []int    // the indices shown
	cells                   []cell   // row-major
	largest                 float64  // the greatest finite magnitude among the cells
	summary                 []string // of all the values
}

type cell struct {
	value float64
	text  string
}

func take(t *tensor.Tensor) sample {
	s := sample{shape: t.Shape()}
	if slices.Contains(s.shape, 0) {
		s.summary = []string{"empty"}
		return s
	}
	stack := asStack(s.shape)
	s.matrices, s.rows, s.columns = ends(stack[0], 4, 1), ends(stack[1], 16, 5), ends(stack[2], 12, 5)
	if stack[0] > 1 {
		s.rows = ends(stack[1], 8, 3)
	}
	if stack[0]*stack[1]*stack[2] > maxRead {
		t = s.corners(t.Reshape(stack[:]...), 0)
		values := t.Float64s()
		s.fill(t, values, ends(len(values), len(values), 0))
		return s
	}
	values := t.Float64s()
	s.fill(t, values, s.offsets(stack))
	s.summary = summarise(values)
	return s
}

// corners returns the elements of a stack that are shown, so that no others need leave the device.
// It cuts along every axis from the given one on before it joins, since a disk tensor can only be sliced.
func (s sample) corners(stack *tensor.Tensor, axis int) *tensor.Tensor {
	if axis == stack.Rank() {
		return array.InMemory(stack)
	}
	edge, length := slices.Index([][]int{s.matrices, s.rows, s.columns}[axis], gap), stack.Dim(axis)
	if edge < 0 {
		return s.corners(stack, axis+1)
	}
	return tensor.Concat(axis, s.corners(stack.Slice(axis, 0, edge), axis+1), s.corners(stack.Slice(axis, length-edge, length), axis+1))
}

// offsets returns where in a stack the elements that are shown are.
func (s sample) offsets(stack [3]int) (offsets []int) {
	for _, m := range s.matrices {
		for _, r := range s.rows {
			for _, c := range s.columns {
				if m != gap && r != gap && c != gap {
					offsets = append(offsets, (m*stack[1]+r)*stack[2]+c)
				}
			}
		}
	}
	return offsets
}

// fill makes cells of the elements at some offsets in t, whose elements are values.
func (s *sample) fill(t *tensor.Tensor, values []float64, offsets []int) {
	shown := pick(values, offsets)
	var texts []string
	switch t.DType() {
	case tensor.Float16, tensor.BFloat16, tensor.Float32:
		texts = floatTexts(shown, 32)
	case tensor.Float64:
		texts = floatTexts(shown, 64)
	case tensor.Bool:
		texts = exactTexts[bool](t, offsets)
	case tensor.Uint64:
		texts = exactTexts[uint64](t, offsets)
	default:
		texts = exactTexts[int64](t, offsets)
	}
	for i, v := range shown {
		s.cells = append(s.cells, cell{v, texts[i]})
	}
	s.largest = largest(shown)
}

func pick[T any](values []T, offsets []int) []T {
	picked := make([]T, len(offsets))
	for i, offset := range offsets {
		picked[i] = values[offset]
	}
	return picked
}

// largest returns the greatest finite magnitude.
func largest(values []float64) float64 {
	lo, hi := array.Extent(values)
	return max(0, -lo, hi)
}

func exactTexts[T any](t *tensor.Tensor, offsets []int) (texts []string) {
	for _, v := range pick(tensor.Values[T](t), offsets) {
		texts = append(texts, fmt.Sprint(v))
	}
	return texts
}

// asStack returns how many matrices, rows and columns a shape has.
func asStack(shape []int) [3]int {
	stack := [3]int{1, 1, 1}
	for i, length := range shape {
		stack[max(0, 3-len(shape)+i)] *= length
	}
	return stack
}

// ends returns every index of an axis of up to limit, or else edge from each end with a gap between.
func ends(length, limit, edge int) []int {
	var indices []int
	for i := 0; i < length; i++ {
		if length > limit && i == edge {
			indices, i = append(indices, gap), length-edge
		}
		indices = append(indices, i)
	}
	return indices
}

// floatTexts uses one notation for all the values, so that their points line up.
// No value but zero is shown as zero, and a lone value is shown in full.
func floatTexts(values []float64, bits int) (texts []string) {
	if len(values) == 1 {
		return []string{strconv.FormatFloat(values[0], 'g', -1, bits)}
	}
	allSmall := largest(values) < 0.01
	notation, digits := byte('f'), 0
	for _, v := range values {
		if !array.Finite(v) || v == 0 {
			continue
		}
		if size := math.Abs(v); allSmall || size >= 1e8 || size < 1e-4 {
			notation, digits = 'e', 3
			break
		}
		_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', 4, 64), ".")
		if digits = max(digits, len(strings.TrimRight(fraction, "0"))); digits == 0 && v != math.Trunc(v) {
			digits = 4 // or it would pass for a whole number
		}
	}
	for _, v := range values {
		texts = append(texts, strconv.FormatFloat(v, notation, digits, 64))
	}
	return texts
}

// summarise gives the range and mean of the finite values, and counts the others.
func summarise(values []float64) []string {
	const fewest = 7 // fewer values speak for themselves
	if len(values) < fewest {
		return nil
	}
	var sum float64
	var nans, infinities int
	for _, v := range values {
		switch {
		case math.IsNaN(v):
			nans++
		case math.IsInf(v, 0):
			infinities++
		default:
			sum += v / float64(len(values))
		}
	}
	var parts []string
	if finite := len(values) - nans - infinities; finite > 0 {
		lo, hi := array.Extent(values)
		parts = append(parts, fmt.Sprintf("min %.6g · max %.6g · mean %.4g", lo, hi, sum*(float64(len(values))/float64(finite))))
	}
	if nans > 0 {
		parts = append(parts, style.Count(nans)+" NaN")
	}
	if infinities > 0 {
		parts = append(parts, style.Count(infinities)+" Inf")
	}
	return parts
}

package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// gap stands for the indices that are left out of an axis.
const gap = -1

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

func take(t array.Tensor) sample {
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
	values := t.Float64s()
	var integers []int64
	if strings.Contains(t.DType(), "int") {
		integers = t.Int64s()
	}
	var offsets []int
	for _, m := range s.matrices {
		for _, r := range s.rows {
			for _, c := range s.columns {
				if m != gap && r != gap && c != gap {
					offsets = append(offsets, (m*stack[1]+r)*stack[2]+c)
				}
			}
		}
	}
	shown := make([]float64, len(offsets))
	for i, offset := range offsets {
		shown[i] = values[offset]
	}
	format := floatFormat(shown)
	for i, v := range shown {
		c := cell{value: v, text: format(v)}
		if integers != nil {
			c.text = strconv.FormatInt(integers[offsets[i]], 10)
		} else if t.DType() == "bool" {
			c.text = strconv.FormatBool(v != 0)
		}
		if array.Finite(v) {
			s.largest = max(s.largest, math.Abs(v))
		}
		s.cells = append(s.cells, c)
	}
	s.summary = summarise(values)
	return s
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

// floatFormat chooses one notation for all the values, so that their points line up.
// No value but zero is shown as zero.
func floatFormat(values []float64) func(float64) string {
	if len(values) == 1 {
		return func(v float64) string { return strconv.FormatFloat(v, 'g', 7, 64) }
	}
	notation, digits := byte('f'), 0
	for _, v := range values {
		if !array.Finite(v) || v == 0 {
			continue
		}
		if size := math.Abs(v); size >= 1e8 || size < 1e-4 {
			notation, digits = 'e', 3
			break
		}
		_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', 4, 64), ".")
		if digits = max(digits, len(strings.TrimRight(fraction, "0"))); digits == 0 && v != math.Trunc(v) {
			digits = 4 // or it would pass for a whole number
		}
	}
	return func(v float64) string { return strconv.FormatFloat(v, notation, digits, 64) }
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

package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
)

const gap = -1 // stands for the indices that are left out of an axis

// A sample is the part of a tensor that is shown. Every tensor is seen as a stack of matrices.
type sample struct {
	shape                   []int
	matrices, rows, columns []int   // the indices shown
	cells                   []cell  // row-major
	largest                 float64 // the greatest finite magnitude among the cells
}

type cell struct {
	value float64
	text  string
}

func take(t *tensor.Tensor) sample {
	s := sample{shape: t.Shape()}
	stack := asStack(s.shape)
	s.matrices, s.rows, s.columns = ends(stack[0], 4, 1), ends(stack[1], 16, 5), ends(stack[2], 12, 5)
	if stack[0] > 1 {
		s.rows = ends(stack[1], 8, 3)
	}
	s.fill(array.Peek(t, s.offsets(stack)))
	return s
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

// fill makes cells of the elements of t.
func (s *sample) fill(t *tensor.Tensor) {
	shown := t.Float64s()
	var texts []string
	switch t.DType() {
	case tensor.Float16, tensor.BFloat16, tensor.Float32:
		texts = floatTexts(shown, 32)
	case tensor.Float64:
		texts = floatTexts(shown, 64)
	case tensor.Bool:
		texts = exactTexts[bool](t)
	case tensor.Uint64:
		texts = exactTexts[uint64](t)
	default:
		texts = exactTexts[int64](t)
	}
	for i, v := range shown {
		s.cells = append(s.cells, cell{v, texts[i]})
	}
	s.largest = largest(shown)
}

// largest returns the greatest finite magnitude.
func largest(values []float64) float64 {
	lo, hi := array.Extent(values)
	return max(0, -lo, hi)
}

func exactTexts[T any](t *tensor.Tensor) (texts []string) {
	for _, v := range tensor.Values[T](t) {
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
		if fraction = strings.TrimRight(fraction, "0"); fraction == "" && v != math.Trunc(v) {
			digits = 4 // or it would pass for a whole number
		}
		digits = max(digits, len(fraction))
	}
	for _, v := range values {
		texts = append(texts, strconv.FormatFloat(v, notation, digits, 64))
	}
	return texts
}

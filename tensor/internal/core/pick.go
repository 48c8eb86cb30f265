package core

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// numbersIn sees the bytes that a host function is given as their elements.
func numbersIn[T int64 | uint64 | float64](raw []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/8)
}

// Nonzero computes v, and returns the row-major places of the elements that are not zero.
func (v Value) Nonzero() Value {
	v.RefuseLanes("Nonzero")
	var places []int64
	for i, set := range v.Detach().Cast(ir.Bool).Bytes() {
		if set != 0 {
			places = append(places, int64(i))
		}
	}
	out, err := FromBytes(v.Device(), ir.Int64, BytesOf(reflect.ValueOf(places)), len(places))
	must(err)
	return out
}

// Scatter writes each element of src to the place along an axis that the index gives. The last write to a place wins.
func (v Value) Scatter(axis int, index, src Value) Value {
	axis = v.checkScatter(axis, index, src)
	if index.Size() == 0 {
		return v.ScatterAdd(axis, index, src)
	}
	// Each place reads from its last writer, so no two threads write to one, and only that writer gets a gradient.
	writers := lastWriters(index, axis, v.shape[axis])
	zero := writers.Literal(0)
	written, picked := zero.Le(writers), src.trim(-1, index).gather(axis, Binary(ir.Max, writers, zero))
	for i, length := range v.shape {
		rest := length - writers.shape[i]
		written, picked = written.Pad(i, 0, rest, Int(0)), picked.Pad(i, 0, rest, Int(0))
	}
	return Where(written, picked, v)
}

// lastWriters returns, for each of length places along an axis, where the index last names it, or -1.
func lastWriters(index Value, axis, length int) Value {
	a := index.around(axis, axis+1)
	return OnHost(ir.Int64, index.withLength(axis, length), func(out []byte, in ...[]byte) error {
		writers := numbersIn[int64](out)
		for i := range writers {
			writers[i] = -1
		}
		for i, place := range numbersIn[int64](in[0]) {
			if place < 0 || place >= int64(length) {
				return fmt.Errorf("index %d is out of range for an axis of length %d", place, length)
			}
			writers[(i/a.Inner/a.Len*length+int(place))*a.Inner+i%a.Inner] = int64(i / a.Inner % a.Len)
		}
		return nil
	}, index.Cast(ir.Int64))
}

// OneHot adds a last axis of Int64 zeros, with a one at the place that each element gives.
func (v Value) OneHot(classes int) Value {
	all := Arange(v.Device(), ir.Int64, classes)
	checked := all.Take(0, v)
	return checked.Unsqueeze(-1).Eq(all).Cast(ir.Int64)
}

// Multinomial draws places along the last axis, with replacement, each as often as its share of its row's weights.
func (v Value) Multinomial(draws int) Value {
	v.RefuseLanes("Multinomial")
	if v.Rank() == 0 || v.Dim(-1) == 0 {
		Fail("Multinomial needs rows of at least one weight, not shape %v", v.shape)
	}
	length, shape := v.Dim(-1), v.withLength(v.Rank()-1, draws)
	return OnHost(ir.Int64, shape, func(out []byte, in ...[]byte) error {
		places, bits, row := numbersIn[int64](out), numbersIn[uint64](in[1]), 0
		running := make([]float64, length)
		for weights := range slices.Chunk(numbersIn[float64](in[0]), length) {
			total := 0.0
			for i, weight := range weights {
				if total += weight; weight < 0 || !(total <= math.MaxFloat64) {
					return fmt.Errorf("cannot draw from row %d, which holds %v: weights must be finite and not negative; take the Softmax of logits", row, weight)
				}
				running[i] = total
			}
			if total == 0 {
				return fmt.Errorf("cannot draw from row %d: all its weights are zero", row)
			}
			for i := row * draws; i < (row+1)*draws; i++ {
				share := float64(bits[i]>>11) / (1 << 53)
				places[i] = int64(sort.Search(length, func(j int) bool { return running[j]/total > share }))
			}
			row++
		}
		return nil
	}, v.Detach().Cast(ir.Float64), Random(v.Device(), graph.Bits, shape...))
}

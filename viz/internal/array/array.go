// Package array reads users' data, whatever its Go type, as numbers with a shape.
package array

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/tensor"
)

const (
	maxAxes   = 32
	maxValues = 1 << 27 // a gibibyte of float64
)

// An Array is a copy of some data.
type Array struct {
	Shape  []int
	Values []float64 // row-major
	Bytes  bool      // the elements were uint8
}

// Snapshot turns a field into a tensor, so that it is copied once however often it is looked at. It leaves other data alone.
func Snapshot(v any) any {
	if t, ok := tensorIn(reflect.ValueOf(v)); ok {
		return t
	}
	return v
}

// Shape returns the shape that v has if it is not ragged, without reading its values.
func Shape(v any) ([]int, error) {
	var shape []int
	for r := reflect.ValueOf(v); len(shape) <= maxAxes; r = r.Index(0) {
		r = unwrap(r)
		if t, ok := tensorIn(r); ok {
			return append(shape, t.Shape()...), nil
		}
		if !isList(r) {
			_, err := number(r)
			return shape, err
		}
		if shape = append(shape, r.Len()); r.Len() == 0 {
			return shape, nil
		}
	}
	return nil, fmt.Errorf("nested more than %d deep", maxAxes)
}

// Read copies v: a number, a tensor, or slices and arrays of these.
func Read(v any) (Array, error) { return ReadFirst(v, math.MaxInt) }

// ReadFirst copies at most n entries of v's first axis.
func ReadFirst(v any, n int) (Array, error) {
	v = Snapshot(v)
	shape, err := Shape(v)
	if err != nil {
		return Array{}, err
	}
	a := Array{Shape: slices.Clone(shape)}
	if len(shape) > 0 {
		a.Shape[0] = min(n, shape[0])
	}
	size := 1.0
	for _, length := range a.Shape {
		size *= float64(length)
	}
	if size > maxValues {
		return Array{}, fmt.Errorf("shape %v has more than %d values; draw a slice or a summary of it", shape, maxValues)
	}
	a.Values = make([]float64, 0, int(size))
	err = a.append(reflect.ValueOf(v), shape, n)
	return a, err
}

// ReadLater is ReadFirst for data that may never be looked at. A tensor, which
// cannot change, is computed now but copied only when read is called.
func ReadLater(v any, n int) (shape []int, read func() Array, err error) {
	v = Snapshot(v)
	if t, ok := v.(*tensor.Tensor); ok && t != nil && t.Size() <= maxValues && len(t.Shape()) > 0 && t.Dim(0) <= n {
		t = inMemory(t).Realize()
		return t.Shape(), sync.OnceValue(func() Array {
			a := Array{Shape: t.Shape(), Values: make([]float64, 0, t.Size())}
			a.appendTensor(t)
			return a
		}), nil
	}
	a, err := ReadFirst(v, n)
	return a.Shape, func() Array { return a }, err
}

// append adds the first n entries of r, which must have the given shape.
func (a *Array) append(r reflect.Value, shape []int, n int) error {
	r = unwrap(r)
	if t, ok := tensorIn(r); ok {
		if !slices.Equal(t.Shape(), shape) {
			return fmt.Errorf("ragged: shape %v follows shape %v", t.Shape(), shape)
		}
		if len(shape) > 0 && shape[0] > n {
			t = t.Slice(0, 0, n)
		}
		a.appendTensor(t)
		return nil
	}
	switch {
	case len(shape) == 0 && !isList(r):
		v, err := number(r)
		a.Values, a.Bytes = append(a.Values, v), r.Kind() == reflect.Uint8
		return err
	case len(shape) == 0 || !isList(r):
		return errors.New("ragged: numbers and lists are mixed")
	case r.Len() != shape[0]:
		return fmt.Errorf("ragged: a row of %d follows a row of %d", r.Len(), shape[0])
	}
	n = min(n, r.Len())
	if len(shape) == 1 && a.appendCommon(r.Interface(), n) {
		return nil
	}
	for i := range n {
		if err := a.append(r.Index(i), shape[1:], math.MaxInt); err != nil {
			return err
		}
	}
	return nil
}

// appendTensor converts the usual dtypes itself, which is many times quicker than Float64s.
func (a *Array) appendTensor(t *tensor.Tensor) {
	switch a.Bytes = t.DType() == tensor.Uint8; t.DType() {
	case tensor.Float32:
		a.Values = appendConverted(a.Values, t.Float32s())
	case tensor.Int32:
		a.Values = appendConverted(a.Values, tensor.Values[int32](t))
	case tensor.Uint8:
		a.Values = appendConverted(a.Values, tensor.Values[uint8](t))
	default:
		a.Values = append(a.Values, t.Float64s()...)
	}
}

// appendCommon copies the usual kinds of row without reflection, and reports whether row is one.
func (a *Array) appendCommon(row any, n int) bool {
	switch row := row.(type) {
	case []float64:
		a.Values = append(a.Values, row[:n]...)
	case []float32:
		a.Values = appendConverted(a.Values, row[:n])
	case []int:
		a.Values = appendConverted(a.Values, row[:n])
	case []uint8:
		a.Values, a.Bytes = appendConverted(a.Values, row[:n]), true
	default:
		return false
	}
	return true
}

func appendConverted[T float32 | int | int32 | uint8](to []float64, from []T) []float64 {
	for _, v := range from {
		to = append(to, float64(v))
	}
	return to
}

// unwrap looks through an interface, and through a pointer to a list.
func unwrap(r reflect.Value) reflect.Value {
	if r.Kind() == reflect.Interface {
		r = r.Elem()
	}
	if r.Kind() == reflect.Pointer && isList(r.Elem()) {
		r = r.Elem()
	}
	return r
}

func isList(r reflect.Value) bool { return r.Kind() == reflect.Slice || r.Kind() == reflect.Array }

func tensorIn(r reflect.Value) (*tensor.Tensor, bool) {
	if r.Kind() == reflect.Pointer && !r.IsNil() {
		if t, ok := AsTensor(r.Interface()); ok {
			return Unpack(t), true
		}
	}
	return nil, false
}

func number(r reflect.Value) (float64, error) {
	switch {
	case r.CanFloat():
		return r.Float(), nil
	case r.CanInt():
		return float64(r.Int()), nil
	case r.CanUint():
		return float64(r.Uint()), nil
	case r.Kind() == reflect.Bool && r.Bool():
		return 1, nil
	case r.Kind() == reflect.Bool:
		return 0, nil
	case !r.IsValid() || r.Kind() == reflect.Pointer && r.IsNil():
		return 0, errors.New("want numbers or a tensor, not nil")
	}
	return 0, fmt.Errorf("want numbers or a tensor, not %s", r.Type())
}

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Extent returns the least and greatest finite values. If there is none, lo > hi.
func Extent(values []float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v < lo && Finite(v) {
			lo = v
		}
		if v > hi && Finite(v) {
			hi = v
		}
	}
	return lo, hi
}

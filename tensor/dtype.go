package tensor

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A DType is the type of a tensor's elements. It prints as "float32", "bfloat16" or "float32x4".
//
// Operands of two dtypes are promoted as by torch.promote_types, whatever their rank. A Go number
// keeps the tensor's dtype, except that a float makes integers Float32, and an integer makes Bool Int64.
type DType uint32

// The scalar dtypes.
const (
	Bool DType = iota + 1
	Int8
	Int32
	Int64
	Uint8
	Float16
	BFloat16
	Float32
	Float64
	Int16
	Uint16
	Uint32
	Uint64
)

// The low byte of a DType is its ir.Kind, and the rest its lanes.
const (
	laneShift = 8
	mostLanes = 128
)

func (d DType) lanes() int { return int(d >> laneShift) }

func (d DType) isValid() bool {
	scalar := d & (1<<laneShift - 1)
	return scalar >= Bool && scalar <= Uint64 && d.lanes() <= mostLanes
}

func (d DType) kind() ir.Kind {
	if !d.isValid() {
		core.Fail("%v is not a dtype", d)
	}
	return ir.Kind(d)
}

// Vec returns the dtype whose elements are n lanes of d, for n from 1 to 128. Casting
// to it packs a last axis of length n into lanes; casting to a scalar dtype unpacks it.
func (d DType) Vec(n int) DType {
	if n < 1 || n > mostLanes || d.lanes() > 0 {
		core.Fail("cannot make %d lanes of %v: a vector has 1 to %d lanes of a scalar dtype", n, d, mostLanes)
	}
	return DType(d.kind()) | DType(n)<<laneShift
}

// String returns the dtype's name.
func (d DType) String() string {
	switch {
	case !d.isValid():
		return fmt.Sprintf("DType(%d)", uint32(d))
	case d.lanes() > 0:
		return fmt.Sprintf("%vx%d", d.kind(), d.lanes())
	}
	return d.kind().String()
}

// Supports reports whether the named device works here and can compute with d. A device that
// cannot still holds such tensors: they can be read, moved, sliced, joined and cast.
func Supports(name string, d DType) bool {
	found, err := device.Find(name)
	return err == nil && d.isValid() && !slices.Contains(found.Caps.Lacks, d.kind())
}

// DType returns the type of t's elements.
func (t *Tensor) DType() DType {
	v := t.stored()
	return DType(v.Kind()) | DType(v.Lanes())<<laneShift
}

// Cast converts each element. Integers wrap, and floats round to nearest even.
// A float becomes an integer by truncation and saturates; NaN gives 0.
func (t *Tensor) Cast(d DType) *Tensor {
	if v := t.stored(); v.Kind() == d.kind() { // which a disk tensor can do too
		return wrap(v.WithLanes(d.lanes()))
	}
	v := t.value().Cast(d.kind())
	if finite.On() {
		check(v, core.Converted, t)
	}
	return wrap(v.WithLanes(d.lanes()))
}

// Bitcast reads each element's bits as a dtype of the same size.
func (t *Tensor) Bitcast(d DType) *Tensor {
	return wrap(t.value().Bitcast(d.kind()).WithLanes(d.lanes()))
}

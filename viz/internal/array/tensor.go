package array

import (
	"strings"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/tensor"
)

// AsTensor returns what v holds now, if it is a tensor or, like a field, can make one.
// Nothing is computed, and a later Assign does not change the result.
func AsTensor(v any) (*tensor.Tensor, bool) {
	if source, ok := v.(interface{ Tensor() *tensor.Tensor }); ok {
		v = source.Tensor()
	}
	if t, ok := v.(*tensor.Tensor); ok && t != nil {
		return t.Detach(), true
	}
	return nil, false
}

// Peek returns a computed vector of t's elements at some row-major offsets, without copying or computing the rest.
func Peek(t *tensor.Tensor, offsets []int) *tensor.Tensor {
	return erased.TensorPeek(t, offsets).(*tensor.Tensor)
}

// OnDisk reports whether t's elements are in a file.
func OnDisk(t *tensor.Tensor) bool { return strings.HasPrefix(t.Device(), "disk:") }

// inMemory reads a disk tensor onto the default device, and returns any other as it is.
func inMemory(t *tensor.Tensor) *tensor.Tensor {
	if OnDisk(t) {
		return t.To(devices.Default())
	}
	return t
}

// Unpack turns the lanes of a vector dtype, such as float32x4, into a last axis.
func Unpack(t *tensor.Tensor) *tensor.Tensor {
	scalar, _, isVector := strings.Cut(t.DType().String(), "x")
	for d := tensor.Bool; isVector && d <= tensor.Uint64; d++ {
		if d.String() == scalar {
			return inMemory(t).Cast(d)
		}
	}
	return t
}

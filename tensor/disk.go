package tensor

import (
	"strings"

	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Open maps a file of raw little-endian elements, as a tensor on the device "disk:PATH". One length
// may be -1, for as much as the file holds; otherwise a longer file gives its start.
//
// Slice and Reshape of a disk tensor read nothing, so the file may be larger than memory. To reads
// that part onto a device, at once. Assign writes to the file in place, through a slice too, and
// every disk tensor of that file sees the change. Any other operation needs To first.
func Open(path string, d DType, shape ...int) (*Tensor, error) {
	v, err := core.Open(path, d.kind(), d.lanes(), shape)
	if err != nil {
		return nil, fileError("open", path, err)
	}
	return wrap(v), nil
}

// stored is value for the few operations that also take a disk tensor.
func (t *Tensor) stored() core.Value { return t.variable().Stored() }

// diskPath returns the path in the name of a disk device.
func diskPath(name string) (path string, ok bool) {
	n := min(len(name), len(core.DiskPrefix))
	return name[n:], strings.EqualFold(name[:n], core.DiskPrefix)
}

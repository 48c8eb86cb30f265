package core

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/disk"
	"github.com/kiln-nb/kiln/tensor/internal/formats"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// A disk tensor stays out of the graph. Its Value has a region of a file, and a node that is never
// computed and only tells its kind and size. Variable.Value refuses it, so no operation meets one
// unless it asks for Variable.Stored.

// DiskPrefix and a path are the name of a disk tensor's device.
const DiskPrefix = "disk:"

// Open maps the start of a raw file. One length may be -1, for as much as the file holds.
func Open(path string, k ir.Kind, lanes int, shape []int) (Value, error) {
	region, err := disk.Open(path)
	if err != nil {
		return Value{}, err
	}
	v, free := Value{shape: slices.Clone(shape), lanes: lanes}, slices.Index(shape, -1)
	if free >= 0 {
		v.shape[free] = 1
	}
	size := Count(v.shape) * max(1, lanes)
	switch bytes := size * k.Size(); {
	case free >= 0 && (bytes == 0 || region.Size()%bytes != 0):
		return Value{}, fmt.Errorf("its %d bytes are not a whole number of the %d that each step along the axis of -1 takes", region.Size(), bytes)
	case free >= 0:
		v.shape[free] = region.Size() / bytes
		size *= v.shape[free]
	case bytes > region.Size():
		return Value{}, fmt.Errorf("it has %d bytes, and %v of shape %v needs %d", region.Size(), k, shape, bytes)
	case len(shape) == 0 && bytes < region.Size():
		return Value{}, fmt.Errorf("it has %d bytes, and no shape means one element; give -1 for all of them", region.Size())
	}
	v.node = graph.NewLiteral(DefaultDevice(), k, size, 0)
	v.disk = region.Runs(0, 1, v.node.Bytes(), 0)
	return v, nil
}

// OnDisk reports whether v's elements are in a file.
func (v Value) OnDisk() bool { return v.disk != nil }

// DeviceName says where v's elements are.
func (v Value) DeviceName() string {
	if v.OnDisk() {
		return DiskPrefix + v.disk.Name()
	}
	return v.Device().Name
}

// ToDisk returns v as a raw file, which is written when it is first needed.
func (v Value) ToDisk(path string) Value {
	if v.OnDisk() && v.disk.Name() == path {
		return v
	}
	region, err := disk.Create(path, v.node.Bytes(), v.Detach())
	if err != nil {
		Fail("cannot move a tensor to %s%s: %w", DiskPrefix, path, err)
	}
	if v.OnDisk() { // whose elements may change
		must(region.Realize())
	}
	out := v.like(graph.NewLiteral(v.Device(), v.Kind(), v.Size(), 0), v.shape)
	out.disk = region
	return out
}

// fromDisk reads now, so that what is written to the file later does not change the result.
func (v Value) fromDisk(d *device.Device) Value {
	Realize(v)
	block, err := d.AllocToKeep(v.node.Bytes())
	if err != nil {
		Fail("%w; Slice first, and move a part of %s at a time", err, v.DeviceName())
	}
	block.Keep()
	_, err = v.WriteTo(&blockWriter{device: d, block: block})
	must(err)
	return v.like(graph.NewHeld(d, v.Kind(), v.Size(), block), v.shape)
}

// A blockWriter fills a block from its start.
type blockWriter struct {
	device *device.Device
	block  *device.Block
	filled int
}

func (w *blockWriter) Write(part []byte) (int, error) {
	if err := w.device.Upload(w.block.Buffer, part, w.filled); err != nil {
		return 0, err
	}
	w.filled += len(part)
	return len(part), nil
}

// Reshaped is Reshape for a value that may be on disk.
func (v Value) Reshaped(shape ...int) Value {
	out := v.Reshape(shape...)
	out.disk = v.disk
	return out
}

// Sliced is Range for a value that may be on disk.
func (v Value) Sliced(axis, lo, hi int) Value {
	out := v.Range(axis, lo, hi)
	if v.OnDisk() {
		axis = v.Axis(axis)
		a := v.around(axis, axis+1)
		step := a.Inner * v.Kind().Size()
		out.disk = v.disk.Runs(lo*step, a.Outer, (hi-lo)*step, a.Len*step)
	}
	return out
}

// read copies the bytes of a value that has been realised, from an offset on.
func (v Value) read(dst []byte, offset int) error {
	if !v.OnDisk() {
		return schedule.Read(v.node, dst, offset)
	}
	err := v.disk.Read(dst, offset)
	if v.Kind() == ir.Bool {
		formats.TidyBools(dst)
	}
	return err
}

// realizeFiles writes the values that are on disk, and returns the others.
func realizeFiles(values []Value) []Value {
	if !slices.ContainsFunc(values, Value.OnDisk) {
		return values
	}
	for _, v := range values {
		if v.OnDisk() {
			must(v.disk.Realize())
		}
	}
	return slices.DeleteFunc(slices.Clone(values), Value.OnDisk)
}

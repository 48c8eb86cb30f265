// Package core is the arithmetic behind package tensor: shapes, dtypes and gradients over graph nodes.
//
// A Value never changes. Misuse panics with an error, at the call that made it.
package core

import (
	"fmt"
	"slices"

	_ "github.com/kiln-nb/kiln/devices" // registers them
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/disk"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// Limits on a shape, far above what fits in memory or has a use.
const (
	MostAxes     = 32
	MostElements = 1 << 48
)

// A Value is a tensor's contents at one moment.
type Value struct {
	node    *graph.Node
	shape   []int
	lanes   int          // of a vector dtype, else zero: a last axis that shape leaves out
	history *history     // nil unless a gradient can flow through it
	disk    *disk.Region // nil unless the elements are in a file
}

// Fail panics with an error.
func Fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// DefaultDevice returns the device for new tensors.
func DefaultDevice() *device.Device {
	d, err := device.Default()
	must(err)
	return d
}

// Shape must not be modified.
func (v Value) Shape() []int { return v.shape }

// Rank is the number of axes.
func (v Value) Rank() int { return len(v.shape) }

// Dim is the length of an axis, which may be negative.
func (v Value) Dim(axis int) int { return v.shape[v.Axis(axis)] }

// Kind is the type of an element, or of its lanes.
func (v Value) Kind() ir.Kind { return v.node.Kind }

// Lanes is the width of a vector dtype, and zero for any other.
func (v Value) Lanes() int { return v.lanes }

// Computed reports whether reading v would launch nothing.
func (v Value) Computed() bool { return v.OnDisk() || schedule.Computed(v.node) }

// Size counts the numbers in v: each lane is one.
func (v Value) Size() int { return v.node.Size }

// Device is where v is computed.
func (v Value) Device() *device.Device { return v.node.Device }

// Axis checks an axis, and counts a negative one from the end.
func (v Value) Axis(axis int) int { return v.axisBelow(axis, len(v.shape)) }

func (v Value) axisBelow(axis, rank int) int {
	if axis < -rank || axis >= rank {
		Fail("axis %d out of range for shape %v", axis, v.shape)
	}
	return (axis + rank) % rank
}

// around returns v as seen from the axes [from, to), taken as one.
func (v Value) around(from, to int) graph.Axis {
	return graph.Axis{Outer: product(v.shape[:from]), Len: product(v.shape[from:to]), Inner: product(v.shape[to:]) * max(1, v.lanes)}
}

// like returns node with v's dtype lanes and the given shape, and no history.
func (v Value) like(node *graph.Node, shape []int) Value {
	return Value{node: node, shape: shape, lanes: v.lanes}
}

// withLength returns v's shape with one length changed.
func (v Value) withLength(axis, length int) []int {
	shape := slices.Clone(v.shape)
	shape[axis] = length
	Count(shape)
	return shape
}

func product(lengths []int) int {
	n := 1
	for _, length := range lengths {
		n *= length
	}
	return n
}

// Count checks a shape, and returns how many elements it has.
func Count(shape []int) int {
	if len(shape) > MostAxes {
		Fail("a tensor may have at most %d axes, not %d", MostAxes, len(shape))
	}
	filled := 1
	for _, length := range shape {
		if length < 0 {
			Fail("shape %v has a negative length", shape)
		}
		if length > MostElements/filled {
			Fail("shape %v has more elements than any memory holds", shape)
		}
		filled *= max(1, length)
	}
	return product(shape)
}

func sameDevice(v, u Value) {
	if v.Device() != u.Device() {
		Fail("one operand is on %s and another on %s; move one with To", v.Device().Name, u.Device().Name)
	}
}

// Named labels v's kernel. Nothing else may have seen v yet.
func (v Value) Named(label string) Value {
	if t := v.turn(); t != nil {
		t.Base.Label = label
	} else {
		v.node.Label = label
	}
	return v
}

// RefuseLanes fails for a vector dtype.
func (v Value) RefuseLanes(what string) {
	if v.lanes > 0 {
		Fail("%s does not take the vector dtype %vx%d; cast to %v first, which makes the lanes a last axis", what, v.Kind(), v.lanes, v.Kind())
	}
}

// Package draft lets viz ask the front ends for kernels that are written but never compiled or launched.
package draft

import (
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Kernel is one step of some work.
type Kernel struct {
	Name   string
	Pos    origin.Pos // the line that its launches are billed to
	Device *device.Device
	IR     *ir.Kernel // as it was built; nil if the step has no generated code
	Note   string     // sentences on what is unusual about it
	Lines  []Line     // the user's Go that went into it
}

// A Line is a line of a cell. Its Text is empty if that has been forgotten.
type Line struct {
	Pos  origin.Pos
	Text string
}

// Work is what some tensors or a call would launch, in order.
type Work struct {
	Kernels []Kernel
	LeftOut int // how many more there are
}

// MostKernels is how many a front end writes before it only counts them.
const MostKernels = 256

// Each of these writes for the device on, or for the work's own if that is nil.
var (
	// Tensors takes *tensor.Tensors. Package tensor sets it.
	Tensors func(on *device.Device, tensors []any) (Work, error)
	// Calls runs call, in which each //kiln:kernel function is drafted instead of run, and returns zeros.
	// If blank is set the arguments are zeros too, which only stand in for real ones. It is nil outside a notebook.
	Calls func(on *device.Device, blank bool, call func()) Work
	// IsKernel reports whether a func is a //kiln:kernel function. It is set along with Calls.
	IsKernel func(f any) bool
)

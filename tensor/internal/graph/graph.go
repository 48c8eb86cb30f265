// Package graph describes pending tensor work as operations on flat arrays.
//
// Shapes live a level above. A node knows only its size and the few lengths that its own
// operation needs, so a reshape is no node at all. Where an operation works along an axis,
// its source is seen as [outer, length, inner].
package graph

import (
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// An Op is what a node computes.
type Op uint8

// The operations. The function that makes each one describes it.
const (
	Data Op = iota
	Literal
	Scalar
	Iota
	Random
	Map
	View
	Pad
	Gather
	Reduce
	Scan
	MatMul
	Attend
	Concat
	ScatterAdd
	Host
)

// A Node is an array whose contents are fixed, though they may not have been computed yet.
type Node struct {
	Op   Op
	Kind ir.Kind
	Fn   ir.Op
	Runs uint8 // how often it was computed without being kept, up to 2; the scheduler's
	// Pinned asks for the node to be computed by itself and kept, when it is first needed.
	Pinned atomic.Bool

	Size   int
	Device *device.Device
	Origin origin.Pos

	// These shape the generated code, as Fn does.
	Imm  uint64
	Dims []int
	// Label, if set, names the kernel that stores the node: "softmax" says more than its parts do.
	Label string

	// Arg is passed at launch, so nodes that differ only in it share their kernels.
	Arg  uint64
	Func HostFunc

	// Turn is set on a View that only reorders axes, until it is computed.
	Turn atomic.Pointer[Turn]

	// The rest belongs to the scheduler, under its lock.
	Src    []*Node       // dropped once Block is set
	Block  *device.Block // the contents, once computed
	Walk   uint64        // the walk that Number belongs to
	Number int
}

// A Turn is Base, seen as Shape, with axis Axes[i] in place i.
type Turn struct {
	Base        *Node
	Shape, Axes []int
}

// A HostFunc fills out from its sources' bytes, in Go.
type HostFunc func(out []byte, sources ...[]byte) error

// Bytes is the size of the node's contents.
func (n *Node) Bytes() int { return n.Size * n.Kind.Size() }

// An Axis is an array seen as [Outer, Len, Inner].
type Axis struct{ Outer, Len, Inner int }

// Axis returns the axis that a Pad, Gather, Reduce, Scan or ScatterAdd sees in its first source.
func (n *Node) Axis() Axis { return Axis{n.Dims[0], n.Dims[1], n.Dims[2]} }

// A Window picks elements of an array: element (i, j, ...) of Sizes is the one at
// Offset + shift*Step + i*Strides[0] + j*Strides[1] + ..., where 0 <= shift <= Slack.
type Window struct {
	Sizes, Strides      []int
	Offset, Step, Slack int
}

// Window returns a View's window. Its shift is Arg.
func (n *Node) Window() Window {
	rank := (len(n.Dims) - 3) / 2
	return Window{Offset: n.Dims[0], Step: n.Dims[1], Slack: n.Dims[2], Sizes: n.Dims[3 : 3+rank], Strides: n.Dims[3+rank:]}
}

// What a Random node draws, in Imm.
const (
	Uniform = iota // Float32 in [0, 1)
	Normal         // Float32
	Bits           // Uint64
)

// Package lazy describes pending tensor work as plain data, so that it can be shown without the tensor API offering it.
package lazy

import "github.com/kiln-nb/kiln/internal/origin"

// Describe returns the work that realising the tensors would do, and does none of it. Package tensor sets it.
var Describe func(tensors []any) Graph

// A Graph is nodes, and the kernels that they are fused into.
type Graph struct {
	Nodes   []Node   // each after its sources, and those of one kernel together
	Kernels []Kernel // in the order of their launches
	Results []int    // the node of each tensor that was asked about
}

// A Role is what sort of thing a node is.
type Role uint8

// The roles.
const (
	Held      Role = iota // its elements exist already, so it is in no kernel
	Constant              // one number, repeated
	View                  // its source's elements, picked or reordered
	Broadcast             // a View that repeats them
	Reduction
	Compound // the last step of an operation that has several, and is named for the whole
	Plain
)

// A Node is an array. One that several kernels each work out for themselves is listed for each.
type Node struct {
	Role   Role
	Name   string // as in package tensor, where that has one; a Constant's value
	DType  string
	Size   int
	Shape  []int // one of the shapes in which the elements are used, or nil if none is known
	Origin origin.Pos
	Kernel int // -1 if Held
	Src    []int
}

// A Kernel is one step of the work.
type Kernel struct {
	Name, Device string
	Launched     bool // else Go does the step itself
}

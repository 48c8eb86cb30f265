// Package field is grids of cells that change in place, and the parallel kernels that work on them.
//
// In a notebook, a function with //kiln:kernel above it is compiled for the current device, and its
// outermost range loops run in parallel. It stays valid Go, and as plain Go gives the same result.
//
// New makes a dense field. For any other layout, Declare fields and Place them in a tree of nodes
// that starts at Root: interleaved or apart, dense or sparse, whole or quantised to a few bits.
// Misuse panics with an error that names the cure, and a bad index panics as it does in Go.
package field

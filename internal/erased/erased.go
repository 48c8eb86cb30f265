// Package erased offers the cores of Kiln's generic functions without their type parameters.
// A cell may instantiate those with types of its own, for which nothing was compiled.
package erased

// TensorValues is tensor.Values: it returns a slice of the same type as like. Package tensor sets it.
var TensorValues func(t, like any) any

// TensorComputed reports whether a *tensor.Tensor has been computed, and computes nothing. Package tensor sets it.
var TensorComputed func(t any) bool

// Package replica lets dist come between an optimiser's gradients and its update.
package replica

import "github.com/kiln-nb/kiln/tensor/internal/core"

// A Combine replaces, in place, each parameter's gradient and whether it has one. It computes also along
// with them. It returns the values that nothing will refer to after the update.
type Combine func(grads []core.Value, present []bool, also ...core.Value) (spent []core.Value)

// Open returns an *optim.Optimizer's parameters, and where it keeps its Combine, for use under resume.Hold.
// Package optim sets it.
var Open func(optimizer any) (params []*core.Variable, combine *Combine)

// Package resume lets nn save and restore what an optimiser keeps to itself.
package resume

import "github.com/kiln-nb/kiln/tensor/internal/core"

// A Memory is what an optimiser remembers of one parameter. Writing through it changes the optimiser.
type Memory struct {
	Steps   *int
	Moments []core.Value
}

// Hold keeps an *optim.Optimizer from stepping until release is called. Its memories must
// not be used after that, as each step frees the moments of the last. Package optim sets it.
var Hold func(optimizer any) (memories []Memory, release func())

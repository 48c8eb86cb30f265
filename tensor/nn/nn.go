// Package nn is the parts of neural networks: layers, losses, and finding a model's parameters.
package nn

import (
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func value(t *tensor.Tensor) core.Value { return (*core.Variable)(t).Value() }

func wrap(v core.Value) *tensor.Tensor { return (*tensor.Tensor)(core.NewVariable(v)) }

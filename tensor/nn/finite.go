package nn

import (
	"strings"

	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// checked is wrap for the result of a layer or a loss. names has a word for each operand, any of which may be nil.
func checked(v core.Value, manner core.Manner, names string, operands ...*tensor.Tensor) *tensor.Tensor {
	if finite.On() {
		var all []core.Operand
		for i, name := range strings.Fields(names) {
			if operands[i] != nil {
				all = append(all, core.Operand{Name: name, Value: value(operands[i])})
			}
		}
		core.Check(v, manner, all...)
	}
	return wrap(v)
}

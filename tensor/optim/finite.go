package optim

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// checkUpdate fails if a gradient is not finite, or if a next moment or value would not be.
func (o *Optimizer) checkUpdate(params []*param, grads, outputs []core.Value) {
	name := func(p *param) string { return fmt.Sprint("parameter ", slices.Index(o.params, p)) }
	// Clipping would spread one gradient's NaN to all the parameters, so the gradients come first.
	for i, p := range params {
		core.CheckState("the gradient of "+name(p), grads[i], core.Loss, core.Operand{Name: "gradient", Value: grads[i]})
	}
	for i, p := range params {
		operands := []core.Operand{{Name: "parameter", Value: p.Value()}, {Name: "gradient", Value: grads[i]}, {Name: "Rate", Number: o.Rate}}
		for j, moment := range p.moments {
			operands = append(operands, core.Operand{Name: fmt.Sprint("moment ", j+1), Value: moment})
		}
		next := outputs[i*(len(p.moments)+1):]
		for j := range p.moments {
			core.CheckState(fmt.Sprint("moment ", j+1, " of ", name(p)), next[j], core.Elementwise, operands...)
		}
		core.CheckState(name(p), next[len(p.moments)], core.Elementwise, operands...)
	}
}

package tensor

import (
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// StopOnNaN switches numerical debugging on or off, as %nan does, and returns the earlier setting.
//
// While it is on, the first operation, gradient, optimiser's step or //kiln:kernel function that gives a NaN
// or a new infinity panics with an error, which names the line, the element and the operands. An infinity that
// was asked for, such as a mask, may be computed with. Each operation is computed at once, so nothing is fused.
//
//	defer tensor.StopOnNaN(tensor.StopOnNaN(true))
func StopOnNaN(on bool) bool { return finite.Set(on) }

// mapped is wrap for arithmetic on each element. An operand is a *Tensor or a Go number.
func mapped(v core.Value, operands ...any) *Tensor {
	if finite.On() {
		check(v, core.Elementwise, operands...)
	}
	return wrap(v)
}

// mixed is wrap for arithmetic across elements, such as a reduction or a product.
func mixed(v core.Value, operands ...*Tensor) *Tensor {
	if finite.On() {
		all := make([]any, len(operands))
		for i, t := range operands {
			all[i] = t
		}
		check(v, core.Mixed, all...)
	}
	return wrap(v)
}

func check(v core.Value, manner core.Manner, operands ...any) {
	all := make([]core.Operand, len(operands))
	for i, operand := range operands {
		all[i].Name = finite.OperandName(i, len(all))
		if t, ok := operand.(*Tensor); ok {
			all[i].Value = t.value()
		} else {
			all[i].Number = number(operand).Float()
		}
	}
	core.Check(v, manner, all...)
}

package tensor

import (
	"sync"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Neg returns -t.
func (t *Tensor) Neg() *Tensor { return mapped(t.value().Neg(), t) }

// Not flips a Bool, or each bit of an integer.
func (t *Tensor) Not() *Tensor { return wrap(t.value().Not()) }

// Abs returns the magnitude of each element.
func (t *Tensor) Abs() *Tensor { return mapped(t.value().Abs(), t) }

// Sign returns -1, 0 or 1.
func (t *Tensor) Sign() *Tensor { return wrap(t.value().Sign()) }

// Floor rounds down.
func (t *Tensor) Floor() *Tensor { return mapped(t.value().Rounded(ir.Floor), t) }

// Ceil rounds up.
func (t *Tensor) Ceil() *Tensor { return mapped(t.value().Rounded(ir.Ceil), t) }

// Round rounds to the nearest whole number, and a tie to the even one.
func (t *Tensor) Round() *Tensor { return mapped(t.value().Rounded(ir.Round), t) }

// Trunc rounds towards zero.
func (t *Tensor) Trunc() *Tensor { return mapped(t.value().Rounded(ir.Trunc), t) }

// Sqrt returns the square root. Here and below, integers give Float32.
func (t *Tensor) Sqrt() *Tensor { return mapped(t.value().Sqrt(), t) }

// Exp returns e to the power t.
func (t *Tensor) Exp() *Tensor { return mapped(t.value().Exp(), t) }

// Exp2 returns 2 to the power t.
func (t *Tensor) Exp2() *Tensor { return mapped(t.value().Maths(ir.Exp2), t) }

// Log returns the natural logarithm.
func (t *Tensor) Log() *Tensor { return mapped(t.value().Log(), t) }

// Log2 returns the logarithm to base 2.
func (t *Tensor) Log2() *Tensor { return mapped(t.value().Maths(ir.Log2), t) }

// Sin returns the sine of radians.
func (t *Tensor) Sin() *Tensor { return mapped(t.value().Maths(ir.Sin), t) }

// Cos returns the cosine of radians.
func (t *Tensor) Cos() *Tensor { return mapped(t.value().Maths(ir.Cos), t) }

// Tan returns the tangent of radians.
func (t *Tensor) Tan() *Tensor { return mapped(t.value().Maths(ir.Tan), t) }

// Tanh returns the hyperbolic tangent.
func (t *Tensor) Tanh() *Tensor { return mapped(t.value().Maths(ir.Tanh), t) }

// Erf returns the error function.
func (t *Tensor) Erf() *Tensor { return mapped(t.value().Maths(ir.Erf), t) }

// Sigmoid returns 1 / (1 + exp(-t)).
func (t *Tensor) Sigmoid() *Tensor { return mapped(t.value().Sigmoid(), t) }

// GELU is the Gaussian error linear unit, in its exact form.
func (t *Tensor) GELU() *Tensor { return mapped(t.value().GELU(), t) }

// SiLU returns t * Sigmoid(t).
func (t *Tensor) SiLU() *Tensor { return mapped(t.value().SiLU(), t) }

// ReLU returns the greater of t and 0, in t's own dtype.
func (t *Tensor) ReLU() *Tensor { return mapped(t.value().ReLU(), t) }

// IsNaN returns a Bool tensor that is true where t is not a number.
func (t *Tensor) IsNaN() *Tensor {
	v := t.value()
	return wrap(v.Ne(v))
}

// Math is who computes exp, log, sin and their kin.
type Math int

// The choices for SetMath.
const (
	AutoMath     Math = iota // the faster on each device
	SoftwareMath             // Kiln's own polynomials, which give the same bits on every device
	NativeMath               // the device's library
)

var chosenMath struct {
	sync.Mutex
	mode Math
}

// SetMath chooses the maths for operations written from now on, and returns the earlier choice.
func SetMath(m Math) Math {
	if m < AutoMath || m > NativeMath {
		core.Fail("%d is not one of AutoMath, SoftwareMath and NativeMath", m)
	}
	chosenMath.Lock()
	defer chosenMath.Unlock()
	core.NativeMaths.Store(m == NativeMath)
	earlier := chosenMath.mode
	chosenMath.mode = m
	return earlier
}

package tensor

import (
	"sync"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Neg returns -t.
func (t *Tensor) Neg() *Tensor { return wrap(t.value().Neg()) }

// Not flips a Bool, or each bit of an integer.
func (t *Tensor) Not() *Tensor { return wrap(t.value().Not()) }

// Abs returns the magnitude of each element.
func (t *Tensor) Abs() *Tensor { return wrap(t.value().Abs()) }

// Sign returns -1, 0 or 1.
func (t *Tensor) Sign() *Tensor { return wrap(t.value().Sign()) }

// Floor rounds down.
func (t *Tensor) Floor() *Tensor { return wrap(t.value().Rounded(ir.Floor)) }

// Ceil rounds up.
func (t *Tensor) Ceil() *Tensor { return wrap(t.value().Rounded(ir.Ceil)) }

// Round rounds to the nearest whole number, and a tie to the even one.
func (t *Tensor) Round() *Tensor { return wrap(t.value().Rounded(ir.Round)) }

// Trunc rounds towards zero.
func (t *Tensor) Trunc() *Tensor { return wrap(t.value().Rounded(ir.Trunc)) }

// Sqrt returns the square root. Here and below, integers give Float32.
func (t *Tensor) Sqrt() *Tensor { return wrap(t.value().Sqrt()) }

// Exp returns e to the power t.
func (t *Tensor) Exp() *Tensor { return wrap(t.value().Exp()) }

// Exp2 returns 2 to the power t.
func (t *Tensor) Exp2() *Tensor { return wrap(t.value().Maths(ir.Exp2)) }

// Log returns the natural logarithm.
func (t *Tensor) Log() *Tensor { return wrap(t.value().Log()) }

// Log2 returns the logarithm to base 2.
func (t *Tensor) Log2() *Tensor { return wrap(t.value().Maths(ir.Log2)) }

// Sin returns the sine of radians.
func (t *Tensor) Sin() *Tensor { return wrap(t.value().Maths(ir.Sin)) }

// Cos returns the cosine of radians.
func (t *Tensor) Cos() *Tensor { return wrap(t.value().Maths(ir.Cos)) }

// Tan returns the tangent of radians.
func (t *Tensor) Tan() *Tensor { return wrap(t.value().Maths(ir.Tan)) }

// Tanh returns the hyperbolic tangent.
func (t *Tensor) Tanh() *Tensor { return wrap(t.value().Maths(ir.Tanh)) }

// Erf returns the error function.
func (t *Tensor) Erf() *Tensor { return wrap(t.value().Maths(ir.Erf)) }

// Sigmoid returns 1 / (1 + exp(-t)).
func (t *Tensor) Sigmoid() *Tensor { return wrap(t.value().Sigmoid()) }

// GELU is the Gaussian error linear unit, in its exact form.
func (t *Tensor) GELU() *Tensor { return wrap(t.value().GELU()) }

// SiLU returns t * Sigmoid(t).
func (t *Tensor) SiLU() *Tensor { return wrap(t.value().SiLU()) }

// ReLU returns the greater of t and 0, in t's own dtype.
func (t *Tensor) ReLU() *Tensor { return wrap(t.value().ReLU()) }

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

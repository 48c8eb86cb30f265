package tensor

import "github.com/kiln-nb/kiln/internal/ir"

// Clamp raises what is below lo to it, and then lowers what is above hi. Each is a *Tensor or a Go number.
// An element that equals a bound keeps its whole gradient.
func (t *Tensor) Clamp(lo, hi any) *Tensor {
	raised := Where(t.Ge(lo), t, t.Detach().Maximum(lo))
	return Where(raised.Le(hi), raised, raised.Detach().Minimum(hi))
}

// IsInf returns a Bool tensor that is true where t is an infinity of either sign.
func (t *Tensor) IsInf() *Tensor { return wrap(t.value().IsInf()) }

// Log1p returns log(1 + t), and stays accurate near zero.
func (t *Tensor) Log1p() *Tensor { return mapped(t.value().Log1p(), t) }

// Expm1 returns exp(t) - 1, and stays accurate near zero.
func (t *Tensor) Expm1() *Tensor { return mapped(t.value().Expm1(), t) }

// Softplus returns log(1 + exp(t)), without overflow.
func (t *Tensor) Softplus() *Tensor { return mapped(t.value().Softplus(), t) }

// LeakyReLU returns t where it is positive, and slope * t elsewhere.
func (t *Tensor) LeakyReLU(slope float64) *Tensor { return mapped(t.value().LeakyReLU(slope), t) }

// Any returns a Bool tensor: whether some element along the axes is true or not zero.
func (t *Tensor) Any(axes ...int) *Tensor { return wrap(t.value().Truth(ir.Max, axes...)) }

// All returns a Bool tensor: whether every element along the axes is true or not zero.
func (t *Tensor) All(axes ...int) *Tensor { return wrap(t.value().Truth(ir.Min, axes...)) }

// LogSumExp returns the logarithm of the sum of exp(t) along the axes, without overflow.
func (t *Tensor) LogSumExp(axes ...int) *Tensor { return mixed(t.value().LogSumExp(axes...), t) }

// Norm returns the square root of the sum of squares along the axes.
func (t *Tensor) Norm(axes ...int) *Tensor { return mixed(t.value().Norm(axes...), t) }

// AllClose computes whether |t - u| <= absolute + relative*|u| everywhere, in Float64, with broadcasting.
// An infinity is close only to itself, and NaN to nothing.
func (t *Tensor) AllClose(u *Tensor, relative, absolute float64) bool {
	return t.value().AllClose(u.value(), relative, absolute)
}

package tensor

import "github.com/kiln-nb/kiln/tensor/internal/core"

// RequireGrad marks t, a float tensor, as something to differentiate by, and returns it.
// Only expressions written afterwards are followed.
func (t *Tensor) RequireGrad() *Tensor {
	t.variable().RequireGrad()
	return t
}

// Backward adds the derivative of t, a single number, to the Grad of each marked tensor that it depends on.
func (t *Tensor) Backward() { core.Backward(t.value()) }

// Grad returns the sum of what Backward has found for t, or nil if it has found nothing yet.
func (t *Tensor) Grad() *Tensor {
	if g, ok := t.variable().Grad(); ok {
		return wrap(g)
	}
	return nil
}

// ZeroGrad sets t's Grad to zero.
func (t *Tensor) ZeroGrad() { t.variable().ZeroGrad() }

// Detach returns t's contents as a tensor through which no gradient flows.
func (t *Tensor) Detach() *Tensor { return wrap(t.stored().Detach()) }

// Grad returns the derivatives of y, a single number, by each x. It is zero
// for an x that y does not depend on. The results can be differentiated again.
func Grad(y *Tensor, xs ...*Tensor) []*Tensor {
	vs := make([]core.Value, len(xs))
	for i, x := range xs {
		vs[i] = x.value()
	}
	grads, _ := core.Gradients(y.value(), vs...)
	ts := make([]*Tensor, len(xs))
	for i, g := range grads {
		ts[i] = wrap(g.DependingOn(vs[i]))
	}
	return ts
}

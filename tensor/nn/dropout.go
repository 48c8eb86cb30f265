package nn

import (
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Dropout zeroes each element with probability p, and divides the others by 1-p.
// Unless train is set it changes nothing, and draws no random numbers.
func Dropout(x *tensor.Tensor, p float64, train bool) *tensor.Tensor {
	v := value(x)
	if !(p >= 0 && p <= 1) {
		core.Fail("Dropout needs a probability from 0 to 1, not %v", p)
	}
	if !train || p == 0 {
		return wrap(v)
	}
	v.RefuseLanes("Dropout")
	scale := 0.0
	if p < 1 {
		scale = 1 / (1 - p)
	}
	draws := core.Random(v.Device(), graph.Uniform, v.Shape()...)
	kept := draws.Filled(core.Float(p)).Le(draws)
	return checked(v.Widely(func(v core.Value) core.Value {
		// Each use has a factor of its own, so that what is stored for the gradient is a byte an element.
		return scaled(func() core.Value { return kept.Cast(v.Kind()).Times(scale) }, v).Named("dropout")
	}), core.Elementwise, "x", x)
}

package nn

import (
	"math"

	"github.com/kiln-nb/kiln/tensor"
)

// Linear is the layer x·W + B. W is [in, out]. B is [out], and may be set to nil.
type Linear struct{ W, B *tensor.Tensor }

// NewLinear returns a layer whose parameters are uniform within ±1/√in, as PyTorch's are.
func NewLinear(in, out int) *Linear {
	return &Linear{W: uniformParam(in, in, out), B: uniformParam(in, out)}
}

func uniformParam(fanIn int, shape ...int) *tensor.Tensor {
	bound := 1 / math.Sqrt(float64(max(1, fanIn)))
	return tensor.Rand(shape...).Mul(2 * bound).Sub(bound).RequireGrad()
}

// Forward applies the layer to x's last axis.
func (l *Linear) Forward(x *tensor.Tensor) *tensor.Tensor {
	y := x.MatMul(l.W)
	if l.B == nil {
		return y
	}
	return y.Add(l.B)
}

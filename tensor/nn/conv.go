package nn

import "github.com/kiln-nb/kiln/tensor"

// Conv2D is a convolutional layer. W is [out, in, size, size]. B is [out], and may be set to nil.
type Conv2D struct {
	W, B        *tensor.Tensor
	Stride, Pad int
}

// NewConv2D returns a layer whose parameters are uniform within ±1/√(in·size²), as PyTorch's are.
func NewConv2D(in, out, size, stride, pad int) *Conv2D {
	fanIn := in * size * size
	return &Conv2D{W: uniformParam(fanIn, out, in, size, size), B: uniformParam(fanIn, out), Stride: stride, Pad: pad}
}

// Forward applies the layer to images of shape [batch, in, height, width].
func (c *Conv2D) Forward(x *tensor.Tensor) *tensor.Tensor {
	y := x.Conv2D(c.W, c.Stride, c.Pad)
	if c.B == nil {
		return y
	}
	return y.Add(c.B.Reshape(-1, 1, 1))
}

package nn

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// LayerNorm gives each row along the last axis a mean of 0 and a variance of 1, then multiplies by W and adds B.
type LayerNorm struct {
	W, B *tensor.Tensor // [dim]; B may be set to nil
	Eps  float64        // added to the variance
}

// NewLayerNorm returns a layer with W of ones, B of zeros and an Eps of 1e-5.
func NewLayerNorm(dim int) *LayerNorm {
	return &LayerNorm{W: tensor.Ones(dim).RequireGrad(), B: tensor.Zeros(dim).RequireGrad(), Eps: 1e-5}
}

// Forward applies the layer. The result has x's dtype.
func (l *LayerNorm) Forward(x *tensor.Tensor) *tensor.Tensor {
	return checked(normInput("LayerNorm", x, -1, l.W, l.B).Widely(func(x core.Value) core.Value {
		s := statisticsOf(x, -1)
		scale := inverseRoot(s.variance, l.Eps)
		y := scaled(func() core.Value { return s.rescaled(scale) }, along(x, -1, l.W))
		if l.B != nil {
			y = y.Add(along(x, -1, l.B))
		}
		return y.Named("layer_norm")
	}), core.Mixed, "x W B", x, l.W, l.B)
}

// RMSNorm divides each row along the last axis by its root mean square, then multiplies by W.
type RMSNorm struct {
	W   *tensor.Tensor // [dim]
	Eps float64        // added to the mean square; zero stands for 2⁻²³, or 2⁻⁵² with Float64, as in PyTorch
}

// NewRMSNorm returns a layer with W of ones.
func NewRMSNorm(dim int) *RMSNorm { return &RMSNorm{W: tensor.Ones(dim).RequireGrad()} }

// Forward applies the layer. The result has x's dtype.
func (l *RMSNorm) Forward(x *tensor.Tensor) *tensor.Tensor {
	return checked(normInput("RMSNorm", x, -1, l.W).Widely(func(x core.Value) core.Value {
		eps := l.Eps
		if eps == 0 {
			eps = map[ir.Kind]float64{ir.Float32: 0x1p-23, ir.Float64: 0x1p-52}[x.Kind()]
		}
		scale := inverseRoot(meanSquare(func() core.Value { return x }, -1).Unsqueeze(-1), eps)
		return scaled(func() core.Value { return x.Mul(scale) }, along(x, -1, l.W)).Named("rms_norm")
	}), core.Mixed, "x W", x, l.W)
}

// BatchNorm gives each channel a mean of 0 and a variance of 1, then multiplies by W and adds B.
type BatchNorm struct {
	W, B      *tensor.Tensor // [channels]; B may be set to nil
	Mean, Var *tensor.Tensor // [channels]: running averages over the batches seen in training
	Momentum  float64        // the newest batch's share in them
	Eps       float64        // added to the variance
}

// NewBatchNorm returns a layer with W and Var of ones, B and Mean of zeros, a Momentum of 0.1 and an Eps of 1e-5.
func NewBatchNorm(channels int) *BatchNorm {
	l := &BatchNorm{
		W: tensor.Ones(channels).RequireGrad(), B: tensor.Zeros(channels).RequireGrad(),
		Mean: tensor.Zeros(channels), Var: tensor.Ones(channels), Momentum: 0.1, Eps: 1e-5,
	}
	value(l.Mean).Pin()
	value(l.Var).Pin()
	return l
}

// Forward applies the layer to x of shape [batch, channels, ...]. If train is set, it uses the batch's
// own mean and variance, and updates Mean and Var. Otherwise it uses those two. The result has x's dtype.
func (l *BatchNorm) Forward(x *tensor.Tensor, train bool) *tensor.Tensor {
	var mean, variance *core.Value // of the batch, if it is trained on
	y := checked(normInput("BatchNorm", x, 1, l.W, l.B, l.Mean, l.Var).Widely(func(x core.Value) core.Value {
		weight := along(x, 1, l.W)
		bias := weight.Literal(0)
		if l.B != nil {
			bias = along(x, 1, l.B)
		}
		if !train || x.Size() == 0 {
			scale := weight.Mul(inverseRoot(along(x, 1, l.Var), l.Eps))
			return x.Sub(along(x, 1, l.Mean)).Mul(scale).Add(bias).Named("batch_norm")
		}
		count := float64(x.Size() / x.Dim(1))
		if count == 1 {
			core.Fail("BatchNorm cannot train on shape %v: one value in a channel has no variance; use a larger batch", x.Shape())
		}
		others := []int{0}
		for axis := 2; axis < x.Rank(); axis++ {
			others = append(others, axis)
		}
		s := statisticsOf(x, others...)
		mean, variance = &s.mean, new(s.variance.Times(count/(count-1)))
		scale := weight.Mul(inverseRoot(s.variance, l.Eps))
		// This is s.rescaled(scale).Add(bias), but the bias and the mean share one sum of the gradient.
		return scaled(s.deviation, scale).Add(bias.Sub(s.drift.Mul(scale))).Named("batch_norm")
	}), core.Mixed, "x W B Mean Var", x, l.W, l.B, l.Mean, l.Var)
	if mean == nil {
		return y
	}
	if finite.On() {
		core.CheckState("the variance", *variance, core.Mixed, core.Operand{Name: "x", Value: value(x)})
	}
	l.track(l.Mean, *mean)
	l.track(l.Var, *variance)
	return y
}

func (l *BatchNorm) track(running *tensor.Tensor, latest core.Value) {
	old := value(running).Cast(latest.Kind())
	(*core.Variable)(running).Assign(old.Times(1 - l.Momentum).Add(latest.Reshape(old.Shape()...).Times(l.Momentum)))
}

// normInput returns x's value, having checked that each of a layer's vectors is as long as the axis. Those after w may be nil.
func normInput(layer string, x *tensor.Tensor, axis int, w *tensor.Tensor, others ...*tensor.Tensor) core.Value {
	v := value(x)
	v.RefuseLanes(layer)
	for _, vector := range append(slices.DeleteFunc(others, func(t *tensor.Tensor) bool { return t == nil }), w) {
		if shape := vector.Shape(); v.Rank() <= max(0, axis) || !slices.Equal(shape, []int{v.Dim(axis)}) {
			core.Fail("a %s of size %v needs that length on axis %d of its input, which has shape %v", layer, shape, axis, v.Shape())
		}
	}
	core.PinData(v, value(w))
	return v
}

// along returns a vector in x's dtype, shaped so as to lie along one of x's axes.
func along(x core.Value, axis int, vector *tensor.Tensor) core.Value {
	shape := slices.Repeat([]int{1}, x.Rank())
	shape[x.Axis(axis)] = x.Dim(axis)
	return value(vector).Cast(x.Kind()).Reshape(shape...)
}

func inverseRoot(v core.Value, eps float64) core.Value {
	if !(eps >= 0) {
		core.Fail("Eps must not be negative or NaN, but is %v", eps)
	}
	return v.Literal(1).Div(v.Plus(eps).Sqrt())
}

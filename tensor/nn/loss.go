package nn

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// CrossEntropy returns the mean negative log-probability of the labels. The classes are the
// last axis of logits, and labels has an integer for each place along the axes before it.
func CrossEntropy(logits, labels *tensor.Tensor) *tensor.Tensor {
	x, y := value(logits), value(labels)
	if x.Rank() == 0 || !slices.Equal(x.Shape()[:x.Rank()-1], y.Shape()) {
		core.Fail("logits of shape %v need labels of that shape without its last axis, the classes; not %v", x.Shape(), y.Shape())
	}
	if !y.Kind().IsInt() {
		core.Fail("labels must be integers, not %v; Cast them, or take the ArgMax of one-hot rows", y.Kind())
	}
	core.PinData(x, y)
	// Looking each label up among the classes checks it, even if only the gradient is ever computed.
	y = core.Arange(x.Device(), ir.Int32, x.Dim(-1)).Take(0, y).Unsqueeze(-1)
	return checked(x.Widely(func(x core.Value) core.Value {
		logs := x.LogSoftmax(-1)
		loss := logs.Detach().Gather(-1, y).Mean().Neg()
		return core.Record(loss, func(g, _ core.Value, _ int) core.Value {
			wanted := x.Positions(ir.Int32, -1).Eq(y).Cast(x.Kind())
			return logs.Exp().Sub(wanted).Mul(g.Over(float64(y.Size()))).Named("cross_entropy_gradient")
		}, x)
	}), core.Loss, "logits labels", logits, labels)
}

// MSE returns the mean squared difference between two tensors of one shape.
func MSE(predictions, targets *tensor.Tensor) *tensor.Tensor {
	return meanLoss("MSE", predictions, targets, func(x, y core.Value) core.Value {
		miss := x.Sub(y)
		return miss.Mul(miss)
	})
}

// L1 returns the mean absolute difference between two tensors of one shape.
func L1(predictions, targets *tensor.Tensor) *tensor.Tensor {
	return meanLoss("L1", predictions, targets, func(x, y core.Value) core.Value { return x.Sub(y).Abs() })
}

// Huber returns the mean of a loss that is half the squared difference up to delta, and
// goes on from there in a straight line. PyTorch's default for delta is 1.
func Huber(predictions, targets *tensor.Tensor, delta float64) *tensor.Tensor {
	if !(delta > 0) {
		core.Fail("Huber needs a positive delta, not %v", delta)
	}
	return meanLoss("Huber", predictions, targets, func(x, y core.Value) core.Value {
		miss := x.Sub(y)
		limit := miss.Filled(core.Float(delta))
		slope := core.Where(limit.Le(miss.Abs()), limit.Mul(miss.Sign()), miss)
		loss := slope.Mul(miss.Sub(slope.Mul(slope.Literal(0.5))))
		return core.Record(loss, func(g, _ core.Value, _ int) core.Value { return g.Mul(slope) }, miss)
	})
}

// BinaryCrossEntropy returns the mean negative log-probability of targets, which are from 0 to 1 and have the
// shape of logits. It applies the sigmoid itself, as PyTorch's binary_cross_entropy_with_logits does.
func BinaryCrossEntropy(logits, targets *tensor.Tensor) *tensor.Tensor {
	return meanLoss("BinaryCrossEntropy", logits, targets, func(x, y core.Value) core.Value {
		// Neither term is negative, so the tiny loss of a sure and right answer is not lost between them.
		miss := core.Where(x.Lt(x.Literal(0)), y.Neg(), x.Literal(1).Sub(y))
		loss := miss.Mul(x).Add(x.Abs().Neg().Exp().Log1p())
		return core.Record(loss, func(g, _ core.Value, input int) core.Value {
			if input == 0 {
				return g.Mul(x.Sigmoid().Sub(y))
			}
			return g.Mul(x).Neg()
		}, x, y)
	})
}

// meanLoss averages a loss that is worked out for each element, in at least Float32.
func meanLoss(name string, predictions, targets *tensor.Tensor, each func(x, y core.Value) core.Value) *tensor.Tensor {
	x, y := value(predictions), value(targets)
	x.RefuseLanes(name)
	y.RefuseLanes(name)
	if !slices.Equal(x.Shape(), y.Shape()) {
		core.Fail("%s needs predictions and targets of one shape, not %v and %v; Reshape one of them", name, x.Shape(), y.Shape())
	}
	core.PinData(x, y)
	loss := x.Cast(core.Promote(x.Kind(), y.Kind())).Widely(func(x core.Value) core.Value { return each(x, y.Cast(x.Kind())).Mean() })
	return checked(loss, core.Loss, "predictions targets", predictions, targets)
}

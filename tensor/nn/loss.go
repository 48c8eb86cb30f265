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
	return wrap(x.Widely(func(x core.Value) core.Value {
		logs := x.LogSoftmax(-1)
		loss := logs.Detach().Gather(-1, y).Mean().Neg()
		return core.Record(loss, func(g, _ core.Value, _ int) core.Value {
			wanted := x.Positions(ir.Int32, -1).Eq(y).Cast(x.Kind())
			return logs.Exp().Sub(wanted).Mul(g.Over(float64(y.Size()))).Named("cross_entropy_gradient")
		}, x)
	}))
}

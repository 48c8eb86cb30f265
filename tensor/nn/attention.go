package nn

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Attention returns softmax(q·kᵀ/√d)·v, as PyTorch's scaled_dot_product_attention does.
// The shapes are q [..., queries, d], k [..., keys, d] and v [..., keys, e], and the result is
// [..., queries, e]. The leading axes, such as batch and head, are broadcast.
// If causal is set, query i sees only keys 0 to i.
func Attention(q, k, v *tensor.Tensor, causal bool) *tensor.Tensor {
	queries, keys, values := value(q), value(k), value(v)
	if min(queries.Rank(), keys.Rank(), values.Rank()) < 2 || queries.Dim(-1) != keys.Dim(-1) || keys.Dim(-2) != values.Dim(-2) {
		core.Fail("Attention needs q [..., queries, d], k [..., keys, d] and v [..., keys, e], not %v, %v and %v",
			queries.Shape(), keys.Shape(), values.Shape())
	}
	core.PinData(queries, keys, values)
	kind := core.Promote(core.Promote(queries.Kind(), keys.Kind()), values.Kind())
	return wrap(queries.Cast(kind).Widely(func(queries core.Value) core.Value {
		scores := queries.MatMul(keys.Cast(queries.Kind()).T()).Times(1 / math.Sqrt(float64(max(1, queries.Dim(-1)))))
		if causal {
			seen := scores.Positions(ir.Int32, -1).Le(scores.Positions(ir.Int32, -2))
			// Softmax gives a hidden score no gradient, so the mask is not needed again.
			scores = withGradientOf(scores, core.Where(seen, scores, scores.Literal(math.Inf(-1))))
		}
		return scores.Softmax(-1).MatMul(values.Cast(queries.Kind()))
	}))
}

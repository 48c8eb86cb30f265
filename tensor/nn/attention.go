package nn

import (
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Attention returns softmax(q·kᵀ/√d)·v, as PyTorch's scaled_dot_product_attention does.
// The shapes are q [..., queries, d], k [..., keys, d] and v [..., keys, e], and the result is
// [..., queries, e]. The leading axes, such as batch and head, are broadcast.
// If causal is set, query i sees only keys 0 to i.
func Attention(q, k, v *tensor.Tensor, causal bool) *tensor.Tensor {
	return checked(core.Attention(value(q), value(k), value(v), causal), core.Mixed, "q k v", q, k, v)
}

package nn

import "github.com/kiln-nb/kiln/tensor"

// Embedding is a table with a learnt vector for each of n things. W is [n, dim].
type Embedding struct{ W *tensor.Tensor }

// NewEmbedding returns a table drawn from the standard normal distribution, as PyTorch's is.
func NewEmbedding(n, dim int) *Embedding { return &Embedding{W: tensor.Randn(n, dim).RequireGrad()} }

// Forward looks up integers of any shape, and so adds a last axis of length dim.
func (e *Embedding) Forward(ids *tensor.Tensor) *tensor.Tensor { return e.W.Take(0, ids) }

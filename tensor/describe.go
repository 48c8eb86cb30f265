package tensor

import (
	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func init() {
	lazy.Describe = func(tensors []any) lazy.Graph {
		vs := make([]core.Value, len(tensors))
		for i, t := range tensors {
			vs[i] = t.(*Tensor).stored()
		}
		return core.Describe(vs)
	}
}

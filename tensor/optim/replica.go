package optim

import (
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/replica"
)

func init() {
	replica.Open = func(optimizer any) ([]*core.Variable, *replica.Combine) {
		o := optimizer.(*Optimizer)
		params := make([]*core.Variable, len(o.params))
		for i, p := range o.params {
			params[i] = p.Variable
		}
		return params, &o.combine
	}
}

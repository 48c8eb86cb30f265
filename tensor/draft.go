package tensor

import (
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func init() {
	draft.Tensors = func(on *device.Device, tensors []any) (draft.Work, error) {
		vs := make([]core.Value, len(tensors))
		for i, t := range tensors {
			vs[i] = t.(*Tensor).value()
		}
		return core.Draft(on, vs...)
	}
}

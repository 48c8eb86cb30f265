package tensor

import (
	"fmt"

	"github.com/kiln-nb/kiln/internal/erased"
)

func init() {
	erased.TensorSettle = func(t any) bool { return t.(*Tensor).stored().Settle() }
	erased.TensorPeek = func(t any, offsets []int) any { return wrap(t.(*Tensor).stored().Peek(offsets)) }
	erased.TensorText = func(v any) string {
		t := v.(*Tensor)
		if t.stored().Settle() {
			return t.String()
		}
		return t.describe(t.stored().PeekText())
	}
}

// describe adds t's dtype and shape to the text of its elements.
func (t *Tensor) describe(elements string) string {
	return fmt.Sprintf("%s %v %v", elements, t.DType(), t.Shape())
}

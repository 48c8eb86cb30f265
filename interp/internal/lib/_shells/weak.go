package weak

import (
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/lib/core"
)

type Pointer[T any] struct {
	_ [0]*T
	u unsafe.Pointer
}

func Make[T any](ptr *T) Pointer[T] { return Pointer[T]{u: core.Weaken(unsafe.Pointer(ptr))} }
func (p Pointer[T]) Value() *T      { return (*T)(core.Strengthen(p.u)) }

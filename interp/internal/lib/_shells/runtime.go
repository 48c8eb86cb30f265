package runtime

import (
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/lib/core"
)

func AddCleanup[T, S any](ptr *T, cleanup func(S), arg S) Cleanup {
	return core.AddCleanup(unsafe.Pointer(ptr), func() { cleanup(arg) }, &arg).(Cleanup)
}

//go:build (linux || darwin) && (amd64 || arm64)

package llvm

import (
	"sync"

	"github.com/ebitengine/purego"

	"github.com/kiln-nb/kiln/internal/native"
)

var errUnsupported error

func newCallback(f any) uintptr { return purego.NewCallback(f) }

var pthreadSelf = sync.OnceValue(func() uintptr {
	fn, _ := purego.Dlsym(purego.RTLD_DEFAULT, "pthread_self") // every C library has it
	return fn
})

func thisThread() uintptr { return native.Call(pthreadSelf()) }

//go:build linux || darwin

package cpu

import (
	"fmt"

	"github.com/ebitengine/purego"
)

// A library is a loaded shared object. It is never unloaded, since plans keep its addresses.
type library uintptr

// prepareLoader makes the C maths library visible to kernels, which are linked against nothing.
func prepareLoader() error {
	_, _ = purego.Dlopen("libm.so.6", purego.RTLD_NOW|purego.RTLD_GLOBAL) // elsewhere it is part of the C library
	return nil
}

func openFile(path string) (library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, fmt.Errorf("cannot load compiled kernels: %w", err)
	}
	return library(handle), nil
}

func (l library) symbol(name string) (uintptr, error) { return purego.Dlsym(uintptr(l), name) }

//go:build (linux || darwin) && (amd64 || arm64)

package mpi

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

func load(path string) (uintptr, error) { return purego.Dlopen(path, purego.RTLD_NOW) }

func symbol(loaded uintptr, name string) (uintptr, error) { return purego.Dlsym(loaded, name) }

//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}

// saveSignals returns what puts back Go's signal handlers. UCX and Open MPI install their own as they
// start, after which a nil pointer in a cell would end the process.
func saveSignals() (restore func()) {
	sigaction, _ := symbol(purego.RTLD_DEFAULT, "sigaction") // every C library has it
	saved := new([32][32]uintptr)                            // room for a struct sigaction each
	for n := range saved {
		invoke(sigaction, uintptr(n), 0, uintptr(unsafe.Pointer(&saved[n])))
	}
	return func() {
		for n := range saved {
			invoke(sigaction, uintptr(n), uintptr(unsafe.Pointer(&saved[n])), 0)
		}
	}
}

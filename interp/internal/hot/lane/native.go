//go:build (linux || darwin) && (amd64 || arm64) && !race

package lane

import (
	"unsafe"

	_ "github.com/ebitengine/purego" // makes cgocall work in a build without cgo
	"golang.org/x/sys/unix"
)

// Unavailable says why no Lane can be taken in this build, if that is so.
const Unavailable = ""

// Both are set in assembly.
var (
	enter unsafe.Pointer
	// Bridge is a C function that calls Lane.Function on the thread's own stack. That must take and
	// give only numbers, and must not panic, allocate or block: the scheduler takes it for C.
	Bridge uintptr
)

//go:linkname cgocall runtime.cgocall
func cgocall(function, argument unsafe.Pointer) int32

func (l *Lane) run() { cgocall(enter, unsafe.Pointer(l)) }

// A Lane's memory has the Lane, a guard and then the stack.
const (
	guard  = 1 << 20
	shared = (unsafe.Sizeof(Lane{})/guard + 1) * guard
)

// Shrink gives back the memory that deep calls have taken.
func (l *Lane) Shrink() {
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(l)), StackBytes)[shared+guard:], unix.MADV_DONTNEED) // it is only advice
}

func reserve() []byte {
	memory, err := unix.Mmap(-1, 0, StackBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil || unix.Mprotect(memory[shared:shared+guard], unix.PROT_NONE) != nil {
		return nil
	}
	return memory
}

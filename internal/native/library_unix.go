//go:build (linux || darwin) && (amd64 || arm64)

package native

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

func load(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func symbol(handle uintptr, name string) (uintptr, error) { return purego.Dlsym(handle, name) }

// Call calls the C function at fn with integers and pointers. A pointer to Go memory must be
// converted to uintptr in the argument list itself. Only the result's own width is meaningful.
//
//go:uintptrescapes
func Call(fn uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(fn, args...)
	return result
}

// opaque has room for a struct sigaction or a stack_t. Their first words are the handler and the stack.
type opaque [32]uintptr

var signals struct {
	sync.Mutex
	keepers  int
	handlers [32]opaque // as they were when the first keeper began
}

var signalCalls = sync.OnceValues(func() (sigaction, sigaltstack uintptr) {
	sigaction, _ = symbol(purego.RTLD_DEFAULT, "sigaction") // every C library has both
	sigaltstack, _ = symbol(purego.RTLD_DEFAULT, "sigaltstack")
	return sigaction, sigaltstack
})

// KeepSignals calls f on one thread, then puts back the signal handlers, and that thread's signal stack.
// MPI, LLVM and the drivers that use it install their own as they start or first compile, after which a nil
// pointer or an interrupt would end the process. Calls may nest and overlap, and take some microseconds.
func KeepSignals(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	sigaction, sigaltstack := signalCalls()
	var stack opaque
	Call(sigaltstack, 0, uintptr(unsafe.Pointer(&stack)))
	signals.Lock()
	if signals.keepers++; signals.keepers == 1 {
		for n := range signals.handlers {
			Call(sigaction, uintptr(n), 0, uintptr(unsafe.Pointer(&signals.handlers[n])))
		}
	}
	signals.Unlock()
	defer func() {
		Call(sigaltstack, uintptr(unsafe.Pointer(&stack)), 0)
		signals.Lock()
		defer signals.Unlock()
		signals.keepers--
		for n := range signals.handlers {
			// It fails, harmlessly, for the signals that cannot be handled.
			Call(sigaction, uintptr(n), uintptr(unsafe.Pointer(&signals.handlers[n])), 0)
		}
	}()
	f()
}

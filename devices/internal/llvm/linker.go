package llvm

import (
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/native"
)

// A linker is an LLJIT that is only given object files. Their code is never unloaded, since plans keep its addresses.
type linker struct {
	*library
	jit, dylib uintptr

	sync.Mutex
	linked map[string]uintptr
}

func newLinker(lib *library) (*linker, error) {
	l := &linker{library: lib, linked: map[string]uintptr{}}
	return l, l.guard(func() error {
		if err := l.failure(l.call("LLVMOrcCreateLLJIT", uintptr(unsafe.Pointer(&l.jit)), 0)); err != nil {
			return err
		}
		l.call("LLVMOrcExecutionSessionSetErrorReporter", l.call("LLVMOrcLLJITGetExecutionSession", l.jit), handlers().linking, 0)
		l.dylib = l.call("LLVMOrcLLJITGetMainJITDylib", l.jit)

		// Code calls the C library for Native maths, and for what the chip has no instruction for.
		// Where the maths library has another name, it is part of the C library.
		l.call("LLVMLoadLibraryPermanently", uintptr(unsafe.Pointer(native.CString("libm.so.6"))))
		var process uintptr
		prefix := l.call("LLVMOrcLLJITGetGlobalPrefix", l.jit) & 0xff
		if err := l.failure(l.call("LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess", uintptr(unsafe.Pointer(&process)), prefix, 0, 0)); err != nil {
			return err
		}
		l.call("LLVMOrcJITDylibAddGenerator", l.dylib, process)
		return nil
	})
}

func (l *linker) triple() string { return native.String(l.call("LLVMOrcLLJITGetTripleString", l.jit)) }

// link returns the address of the function that object defines. One symbol always stands for the same code.
func (l *linker) link(symbol string, object []byte) (uintptr, error) {
	l.Lock()
	defer l.Unlock()
	address, known := l.linked[symbol]
	if known {
		return address, nil
	}
	err := l.guard(func() error {
		if err := l.failure(l.call("LLVMOrcLLJITAddObjectFile", l.jit, l.dylib, l.buffer(object))); err != nil {
			return err
		}
		return l.failure(l.call("LLVMOrcLLJITLookup", l.jit, uintptr(unsafe.Pointer(&address)), uintptr(unsafe.Pointer(native.CString(symbol)))))
	})
	if err == nil {
		l.linked[symbol] = address
	}
	return address, err
}

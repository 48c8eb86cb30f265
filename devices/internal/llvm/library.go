package llvm

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/native"
)

const (
	oldest = 14
	// Some systems have the library only under its version's number, so names are tried up to one that is years away.
	newestName = 30
)

// A library is a loaded libLLVM.
type library struct {
	*native.Library
	major   int
	version string
}

// names returns what systems call the library, the newest first.
func names() (files, elsewhere []string) {
	patterns := []string{"libLLVM.so.%d.1", "libLLVM-%d.so.1", "libLLVM-%d.so", "libLLVM.so.%d"}
	files, elsewhere = []string{"libLLVM.so"}, []string{"/usr/lib*/llvm*/lib*", "/usr/lib/llvm/*/lib*", "/home/linuxbrew/.linuxbrew/opt/llvm*/lib"}
	if runtime.GOOS == "darwin" {
		patterns = []string{"libLLVM.%d.1.dylib", "libLLVM-%d.dylib"}
		files, elsewhere = []string{"libLLVM.dylib"}, []string{"/opt/homebrew/opt/llvm*/lib", "/usr/local/opt/llvm*/lib", "/opt/local/libexec/llvm-*/lib"}
	}
	var numbered []string
	for major := newestName; major >= oldest; major-- {
		for _, pattern := range patterns {
			numbered = append(numbered, fmt.Sprintf(pattern, major))
		}
	}
	return append(numbered, files...), elsewhere
}

var starting sync.Mutex // LLVM's registry of targets has no lock

func openLibrary() (*library, error) {
	if errUnsupported != nil {
		return nil, errUnsupported
	}
	files, elsewhere := names()
	found, err := native.Open(files, elsewhere...)
	if errors.Is(err, native.ErrNotFound) {
		err = fmt.Errorf("libLLVM %w", native.ErrNotFound)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, cure)
	}
	l := &library{Library: found}
	if l.findVersion(); l.major < oldest {
		return nil, fmt.Errorf("%s is older than LLVM %d; %s", l.Path(), oldest, cure)
	}
	starting.Lock()
	defer starting.Unlock()
	if err := l.guard(func() error {
		l.startTarget(map[string]string{"amd64": "X86", "arm64": "AArch64"}[runtime.GOARCH])
		l.call("LLVMInstallFatalErrorHandler", handlers().fatal)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("%w; %s", err, cure)
	}
	return l, nil
}

func (l *library) startTarget(name string) {
	for _, part := range []string{"TargetInfo", "Target", "TargetMC", "AsmPrinter"} {
		l.call("LLVMInitialize" + name + part)
	}
}

// findVersion tells the two versions that cannot say by a function that each brought.
func (l *library) findVersion() {
	switch {
	case l.has("LLVMGetVersion"):
		var v [3]uint32
		l.call("LLVMGetVersion", uintptr(unsafe.Pointer(&v[0])), uintptr(unsafe.Pointer(&v[1])), uintptr(unsafe.Pointer(&v[2])))
		l.major, l.version = int(v[0]), fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2])
	case l.has("LLVMContextSetOpaquePointers"):
		l.major, l.version = 15, "15"
	case l.has("LLVMAddAlias2"):
		l.major, l.version = 14, "14"
	}
}

func (l *library) has(name string) bool {
	_, err := l.Symbol(name)
	return err == nil
}

// A missing is the panic of a call to a function that the library lacks. guard makes an error of it.
type missing struct{ error }

// call calls a function of the C API, as native.Call does.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) uintptr {
	fn, err := l.Symbol(name)
	if err != nil {
		panic(missing{err})
	}
	return native.Call(fn, args...)
}

// failure consumes an LLVMErrorRef.
func (l *library) failure(ref uintptr) error {
	if ref == 0 {
		return nil
	}
	text := l.call("LLVMGetErrorMessage", ref)
	defer l.call("LLVMDisposeErrorMessage", text)
	return errors.New(native.String(text))
}

// verdict takes the LLVMBool of a function that also leaves a message, which it frees.
func (l *library) verdict(failed uintptr, message *uintptr) error {
	text := strings.TrimSpace(native.String(*message))
	l.call("LLVMDisposeMessage", *message)
	*message = 0
	if int32(failed) == 0 {
		return nil
	}
	return errors.New(text)
}

// buffer returns a copy of data as an LLVMMemoryBufferRef.
func (l *library) buffer(data []byte) uintptr {
	return l.call("LLVMCreateMemoryBufferWithMemoryRangeCopy",
		uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), uintptr(unsafe.Pointer(native.CString("kernel"))))
}

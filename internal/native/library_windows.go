package native

import (
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

func load(path string) (uintptr, error) {
	var flags uintptr
	if filepath.IsAbs(path) {
		flags = windows.LOAD_WITH_ALTERED_SEARCH_PATH // what it needs lies beside it
	}
	handle, err := windows.LoadLibraryEx(path, 0, flags)
	return uintptr(handle), err
}

func symbol(handle uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(handle), name)
}

// Call calls the C function at fn with integers and pointers.
//
//go:uintptrescapes
func Call(fn uintptr, args ...uintptr) uintptr {
	result, _, _ := syscall.SyscallN(fn, args...)
	return result
}

// KeepSignals calls f. Windows has no signal handlers for a library to replace.
func KeepSignals(f func()) { f() }

//go:build (linux || darwin) && (amd64 || arm64)

package native

import "unsafe"

// Go keeps cgocall for libraries such as purego, which also makes it work in a build without cgo.
//
//go:linkname cgocall runtime.cgocall
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// CallDirectly calls a C function that takes one pointer, which must not be into a goroutine's stack.
// Call copies 32 arguments three times, and that takes longer than a small kernel does.
func CallDirectly(fn uintptr, arg unsafe.Pointer) int32 { return cgocall(fn, arg) }

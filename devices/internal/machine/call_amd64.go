//go:build linux

package machine

import "unsafe"

// Go keeps cgocall for libraries such as purego, whose own way in copies 32 arguments
// three times. That takes longer than a small kernel does.
//
//go:linkname cgocall runtime.cgocall
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// spreadAddress is that of a C function in call_amd64.s, which makes the call that it is pointed to.
var spreadAddress uintptr

func (c *call) make() int32 { return cgocall(spreadAddress, unsafe.Pointer(c)) }

//go:build linux

package machine

import (
	"unsafe"

	"github.com/kiln-nb/kiln/internal/native"
)

// spreadAddress is that of a C function in call_amd64.s, which makes the call that it is pointed to.
var spreadAddress uintptr

func (c *call) make() int32 { return native.CallDirectly(spreadAddress, unsafe.Pointer(c)) }

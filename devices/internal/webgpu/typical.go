package webgpu

import (
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/wgsl"
)

// Typical prints for a GPU that has the limits which WebGPU promises.
func Typical() device.Printer {
	var a adapter
	l := &a.limits
	l.groupThreads, l.groupWidth, l.sharedBytes = 256, 256, 16<<10
	l.storageBindingBytes, l.bufferBytes, l.storageBuffers, l.bindings = 128<<20, 256<<20, 8, 1000
	b := &backend{caps: a.caps(), driver: wgsl.Driver{Fuses: true, FinishesLoops: true}}
	b.caps.Detail = "a GPU with WebGPU's default limits"
	return b
}

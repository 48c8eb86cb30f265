package opencl

import (
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/passes"
)

// Typical prints for a GPU of middling size.
func Typical() device.Printer {
	return &backend{caps: device.Caps{
		Target:    passes.Target{Group: 256, SharedBytes: 32 << 10, VectorBytes: 16},
		Detail:    "a GPU with 32 compute units, 32 kB of local memory, float64 and 64-bit atomics",
		Registers: 64, Threads: 256, Memory: 8 << 30, Apart: true, Dedicated: true, LargestBuffer: 2 << 30, MostBuffers: 64,
	}}
}

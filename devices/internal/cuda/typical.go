package cuda

import "github.com/kiln-nb/kiln/internal/device"

// Typical prints for a card of middling size.
func Typical() device.Printer {
	g := &gpu{caps: capsOf(64, 48<<10, 16<<30)}
	g.caps.Detail = "64 multiprocessors, 48 kB of shared memory, no cuBLAS"
	return g
}

package cpu

import (
	"github.com/kiln-nb/kiln/devices/internal/machine"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Typical prints for this processor, with no compiler.
func Typical() device.Printer {
	return &backend{chip: machine.Chips()[0], crew: machine.Idle(), compiler: &compiler{command: []string{"gcc or clang"}}}
}

func (b *backend) Forget(k *ir.Kernel) { b.printed.Delete(k) }

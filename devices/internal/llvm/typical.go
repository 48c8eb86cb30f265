package llvm

import (
	"github.com/kiln-nb/kiln/devices/internal/machine"
	"github.com/kiln-nb/kiln/internal/device"
)

// Typical prints for this processor, with no library.
func Typical() device.Printer {
	chip := machine.Chips()[0]
	return typical{&backend{chip: chip, target: targetFor(chip, false)}}
}

type typical struct{ *backend }

func (t typical) Caps() device.Caps { return machine.Idle().Caps(t.chip, "LLVM 15 or later") }

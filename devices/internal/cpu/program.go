package cpu

import (
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

func (b *backend) CompileProgram(p *ir.Program) (address uintptr, source, language string, err error) {
	function := cprint.PrintProgram(p, b.chip.ISA)
	addresses, err := b.compiler.load([]cprint.Function{function}, interrupt.Begin())
	if err != nil {
		return 0, "", "", err
	}
	return addresses[0], cprint.Unit(function), "c", nil
}

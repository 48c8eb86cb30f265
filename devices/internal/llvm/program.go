package llvm

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/llprint"
)

func (b *backend) CompileProgram(p *ir.Program) (address uintptr, source, language string, err error) {
	module := llprint.PrintProgram(p, b.target)
	optimising := *b
	optimising.compiler.pipeline = programPipeline
	address, err = optimising.load(module)
	return address, module.Text, "llvm", err
}

package llvm

import (
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/llprint"
)

func (b *backend) CompileProgram(p *ir.Program) (address uintptr, source, language string, err error) {
	module := llprint.PrintProgram(p, b.target)
	optimising := *b
	optimising.compiler.pipeline = programPipeline
	var loaded uintptr // work that is abandoned sets it later
	err = interrupt.Begin().Oversee(func() (err error) {
		loaded, err = optimising.load(module)
		return err
	})
	if err != nil {
		return 0, "", "", err
	}
	return loaded, module.Text, "llvm", nil
}

package device

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Sequential is a Backend that can make the host's own machine code of an ir.Program.
type Sequential interface {
	CompileProgram(p *ir.Program) (address uintptr, source, language string, err error)
}

// Code is a compiled ir.Program. It is never unloaded.
type Code struct {
	events.Program
	Address uintptr // of a C function
	Began   time.Time
	Took    time.Duration
}

// CompileProgram compiles p with the default device's compiler or, if that has none, with the best that works.
// It does not choose the default, and says nothing.
func CompileProgram(p *ir.Program) (*Code, error) {
	if err := p.Verify(); err != nil {
		return nil, fmt.Errorf("a bug in Kiln: %s was built wrongly: %w", p.Name, err)
	}
	start := time.Now()
	d, err := sequentialDevice()
	if err != nil {
		return nil, err
	}
	code := &Code{Program: events.Program{Name: p.Name, Device: d.Name}, Began: start}
	code.Address, code.Source, code.Language, err = d.backend.(Sequential).CompileProgram(p)
	code.Took = time.Since(start)
	return code, err
}

func sequentialDevice() (*Device, error) {
	d := chosen.Load()
	if name := os.Getenv("KILN_DEVICE"); d == nil && name != "" {
		d, _ = Find(name) // the first tensor reports a bad name
	}
	if d != nil && d.isSequential() {
		return d, nil
	}
	d, missed, err := bestOnHost()
	if err != nil || d.isSequential() {
		return d, err
	}
	return nil, errors.Join(errors.New("only the CPU and LLVM devices compile plain Go"), missed)
}

func (d *Device) isSequential() bool {
	_, ok := d.backend.(Sequential)
	return ok
}

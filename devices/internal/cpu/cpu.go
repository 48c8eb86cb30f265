// Package cpu runs kernels as generated C, built by the machine's compiler and loaded into the process.
package cpu

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/devices/internal/machine"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

type backend struct {
	host.Memory
	chip     machine.Chip
	compiler *compiler
	crew     *machine.Crew
	printed  sync.Map // a cprint.Function for each *ir.Kernel that waits to be compiled
}

// Open returns the back end for this processor's widest vectors.
func Open() (device.Backend, error) { return OpenFor(machine.Chips()[0]) }

// OpenFor returns the back end for one of machine.Chips.
func OpenFor(chip machine.Chip) (device.Backend, error) {
	crew, err := machine.Hire()
	if err != nil {
		return nil, err
	}
	cc, err := findCompiler(chip.Flags)
	if err != nil {
		return nil, err
	}
	if err := probe(*cc, chip); err != nil {
		return nil, fmt.Errorf("%w; %s", err, cure)
	}
	return &backend{chip: chip, compiler: cc, crew: crew}, nil
}

// probeGrace is how long a compiler gets to show that it works, once the user has tired of waiting.
var probeGrace = 5 * time.Second

// probe tries the compiler. The verdict stands for the session, so an interrupt must not be it.
func probe(c compiler, chip machine.Chip) error {
	empty := []cprint.Function{cprint.Print(ir.NewBuilder("probe").Kernel(), chip.ISA)}
	for {
		if _, err := c.load(empty, interrupt.Begin()); !errors.Is(err, interrupt.Err) {
			return err
		}
		c.limit = probeGrace
	}
}

func (b *backend) Caps() device.Caps {
	return b.crew.Caps(b.chip, "C compiled by "+b.compiler.command[0])
}

func (b *backend) Source(k *ir.Kernel) (text, language string) {
	return cprint.Unit(b.print(k)), "c"
}

func (b *backend) print(k *ir.Kernel) cprint.Function {
	f, ok := b.printed.Load(k)
	if !ok {
		f = cprint.Print(k, b.chip.ISA)
		b.printed.Store(k, f)
	}
	return f.(cprint.Function)
}

func (b *backend) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	functions := make([]cprint.Function, len(kernels))
	for i, k := range kernels {
		functions[i] = b.print(k)
		b.printed.Delete(k)
	}
	addresses, err := b.compiler.load(functions, stop)
	if err != nil {
		return nil, err
	}
	return b.crew.Executables(kernels, addresses), nil
}

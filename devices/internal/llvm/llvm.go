// Package llvm runs kernels as LLVM IR, compiled in the process by whichever libLLVM is installed.
package llvm

import (
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/devices/internal/machine"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/llprint"
)

const cure = "install LLVM 14 or later (apt install llvm, dnf install llvm-libs, brew install llvm, or conda install libllvm21), " +
	"or name its folder in KILN_LIBRARY_PATH"

type backend struct {
	host.Memory
	chip     machine.Chip
	crew     *machine.Crew
	target   llprint.Target
	compiler compiler
	linker   *linker
}

// Open returns the back end for this processor's widest vectors.
func Open() (device.Backend, error) { return OpenFor(machine.Chips()[0]) }

// OpenFor returns the back end for one of machine.Chips.
func OpenFor(chip machine.Chip) (device.Backend, error) {
	crew, err := machine.Hire()
	if err != nil {
		return nil, err
	}
	lib, err := openLibrary()
	if err != nil {
		return nil, err
	}
	linker, err := newLinker(lib)
	if err != nil {
		return nil, fmt.Errorf("%s cannot load code: %w; %s", lib.Path(), err, cure)
	}
	b := &backend{chip: chip, crew: crew, linker: linker, compiler: compiler{lib, linker.triple(), chip.Processor, kernelPipeline}}
	b.target = targetFor(chip, lib.major < 15)
	if _, err := b.load(llprint.Print(ir.NewBuilder("probe").Kernel(), b.target)); err != nil {
		return nil, fmt.Errorf("%w; %s", err, cure)
	}
	return b, nil
}

func targetFor(chip machine.Chip, typedPointers bool) llprint.Target {
	return llprint.Target{
		TypedPointers: typedPointers,
		VectorBytes:   chip.VectorBytes,
		Streams:       chip.Streams,
		Fuses:         chip.Name != cprint.Plain.Name,
		MaskRegisters: chip.Name == cprint.AVX512.Name,
	}
}

func (b *backend) Caps() device.Caps {
	return b.crew.Caps(b.chip, fmt.Sprintf("LLVM %s in %s", b.compiler.version, b.compiler.Path()))
}

func (b *backend) Source(k *ir.Kernel) (text, language string) {
	return llprint.Print(k, b.target).Text, "llvm"
}

// Compile cannot stop LLVM within a kernel. An interrupt leaves those that have begun to finish unwatched.
func (b *backend) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	addresses := make([]uintptr, len(kernels))
	err := stop.Oversee(func() error {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, k := range kernels {
			group.Go(func() (err error) {
				if stop.Raised() {
					return interrupt.Err
				}
				addresses[i], err = b.load(llprint.Print(k, b.target))
				return err
			})
		}
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	return b.crew.Executables(kernels, addresses), nil
}

// load returns the address of m's function, which it compiles unless that is in the cache.
func (b *backend) load(m llprint.Module) (address uintptr, err error) {
	object, err := diskcache.Cached(b.compiler.identity()+m.Text, func() ([]byte, error) { return b.compiler.compile(m.Text) })
	if err == nil {
		address, err = b.linker.link(m.Symbol, object)
	}
	if err != nil {
		return 0, fmt.Errorf("LLVM %s failed on kernel %s: %.2000w", b.compiler.version, m.Symbol, err)
	}
	return address, nil
}

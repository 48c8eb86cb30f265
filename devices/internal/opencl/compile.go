package opencl

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
)

func (b *backend) print(k *ir.Kernel) cprint.Function {
	dialect := cprint.OpenCL
	dialect.HidesTests = b.caps.PlainBarriers
	return cprint.PrintGrouped(k, dialect)
}

func (b *backend) Source(k *ir.Kernel) (text, language string) {
	return cprint.OpenCL.Unit(b.print(k)), cprint.OpenCL.Language
}

func (b *backend) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	functions := make([]cprint.Function, len(kernels))
	for i, k := range kernels {
		if err := b.admit(k); err != nil {
			return nil, err
		}
		functions[i] = b.print(k)
	}
	built := make([]device.Executable, len(kernels))
	err := whileCompiling(stop, func() error {
		program, err := b.program(cprint.OpenCL.Unit(functions...))
		if err != nil {
			return err
		}
		defer b.cl.releaseProgram.release(program) // its kernels keep it
		for i, k := range kernels {
			handle, err := b.cl.createKernel.create(program, uintptr(unsafe.Pointer(native.CString(functions[i].Symbol))))
			if err != nil {
				return err
			}
			built[i] = &kernel{backend: b, handle: handle, group: k.Group, hasStatus: k.Status != nil}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return built, nil
}

// A driver for processors keeps the private arrays of a whole group on one thread's stack, and does not check that they fit.
const mostOnTheStack = 4 << 20

// admit refuses a kernel that a driver might answer by ending the process.
func (b *backend) admit(k *ir.Kernel) error {
	if _, bytes := k.ScratchLayout(); b.isProcessor() && bytes*k.Group > mostOnTheStack {
		return fmt.Errorf("kernel %s needs %d bytes of local arrays in each thread, and %v has room for %d",
			k.Name, bytes, b.chip, mostOnTheStack/k.Group)
	}
	words := k.Count(ir.Argument) + len(k.Params) + 1
	if most := b.cl.getDeviceInfo.number(b.id, deviceParameterSize) / 8; words > most && !b.isProcessor() {
		return fmt.Errorf("kernel %s has %d arguments, and %v takes at most %d", k.Name, words, b.chip, most)
	}
	return nil
}

// program builds source, or what an earlier session made of it.
func (b *backend) program(source string) (uintptr, error) {
	if !b.keepsBinaries {
		return b.fromSource(source)
	}
	key := fmt.Sprintln("opencl", b.chip, b.cl.getDeviceInfo.text(b.id, driverVersion), b.options, source)
	if binary, ok := diskcache.Recall(key); ok {
		if program, err := b.fromBinary(binary); err == nil {
			return program, nil
		}
	}
	program, err := b.fromSource(source)
	if err != nil {
		return 0, err
	}
	if binary := b.binaryOf(program); binary != nil {
		diskcache.Remember(key, binary)
	}
	return program, nil
}

func (b *backend) fromSource(source string) (uintptr, error) {
	text := native.CString(source)
	return b.build(b.cl.programFromSource.create(b.context, 1, uintptr(unsafe.Pointer(&text)), 0))
}

func (b *backend) fromBinary(binary []byte) (uintptr, error) {
	start, size := unsafe.SliceData(binary), len(binary)
	return b.build(b.cl.programFromBinary.create(b.context, 1, uintptr(unsafe.Pointer(&b.id)),
		uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0))
}

func (b *backend) build(program uintptr, err error) (uintptr, error) {
	if err != nil {
		return 0, err
	}
	if err := b.cl.build.call(program, 1, uintptr(unsafe.Pointer(&b.id)), uintptr(unsafe.Pointer(native.CString(b.options))), 0, 0); err != nil {
		defer b.cl.releaseProgram.release(program)
		return 0, fmt.Errorf("%w:\n%.2000s", err, b.cl.getBuildInfo.text(program, b.id, programBuildLog))
	}
	return program, nil
}

// binaryOf returns nil if the driver gives none.
func (b *backend) binaryOf(program uintptr) []byte {
	binary := make([]byte, b.cl.getProgramInfo.number(program, programBinarySizes))
	defer runtime.KeepAlive(binary)
	start := unsafe.SliceData(binary)
	if len(binary) == 0 || b.cl.getProgramInfo.call(program, programBinaries, unsafe.Sizeof(start), uintptr(unsafe.Pointer(&start)), 0) != nil {
		return nil
	}
	return binary
}

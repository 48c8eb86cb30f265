// Package devices chooses where tensors and kernels are computed.
//
// CPU runs generated C, and needs gcc or clang. LLVM compiles in the process, and needs libLLVM. GO needs
// nothing installed, and is slower. The default is KILN_DEVICE, or else the first of those that works.
//
// CUDA, OPENCL and WEBGPU have memory of their own, and are used only by name; CUDA:1 is a second card.
// Names may be written in any letter case. A device's libraries are loaded when it is first asked for.
package devices

import (
	"github.com/kiln-nb/kiln/devices/internal/cpu"
	"github.com/kiln-nb/kiln/devices/internal/cuda"
	"github.com/kiln-nb/kiln/devices/internal/goeval"
	"github.com/kiln-nb/kiln/devices/internal/llvm"
	"github.com/kiln-nb/kiln/devices/internal/opencl"
	"github.com/kiln-nb/kiln/devices/internal/webgpu"
	"github.com/kiln-nb/kiln/internal/device"
)

func init() {
	device.Register("CPU", cpu.Open, cpu.Typical)
	device.Register("LLVM", llvm.Open, llvm.Typical)
	device.Register("GO", goeval.Open, goeval.Typical)
	device.Register("CUDA", cuda.Open, cuda.Typical)
	device.Register("OPENCL", opencl.Open, opencl.Typical)
	device.Register("WEBGPU", webgpu.Open, webgpu.Typical)
}

// Available returns the upper-case names of the devices that work on this
// machine, apart from those listed in KILN_EXCLUDE_DEVICES. It has to start each of them.
func Available() []string {
	var names []string
	for _, s := range device.Report() {
		if s.Err == nil {
			names = append(names, s.Name)
		}
	}
	return names
}

// Default returns the name of the device that new tensors are made on.
// It panics if KILN_DEVICE names one that does not work.
func Default() string {
	d, err := device.Default()
	if err != nil {
		panic(err)
	}
	return d.Name
}

// Use makes the named device the default. Existing tensors stay where they are.
func Use(name string) error {
	d, err := device.Find(name)
	if err == nil {
		device.Use(d)
	}
	return err
}

// Sync waits for work that has been launched, by any goroutine.
// It panics with an error if such work failed after the call that launched it had returned.
func Sync() {
	if err := device.Sync(); err != nil {
		panic(err)
	}
}

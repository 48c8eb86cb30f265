// Package nvrtc calls NVIDIA's compiler of CUDA C.
package nvrtc

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/native"
)

// A Compiler is NVRTC, set up for one chip. It may be used by several goroutines at once.
type Compiler struct {
	Version string
	Target  string // sm_90 gives a cubin, and compute_90 gives PTX for the driver to finish
	options []string

	create, compile, destroy, logSize, log, imageSize, image uintptr
}

// New sets up the compiler in lib for a compute capability: 90 is 9.0.
func New(lib *native.Library, chip int) (*Compiler, error) {
	c := new(Compiler)
	var version, count, list uintptr
	if err := lib.Bind(map[string]*uintptr{
		"nvrtcVersion": &version, "nvrtcGetNumSupportedArchs": &count, "nvrtcGetSupportedArchs": &list,
		"nvrtcCreateProgram": &c.create, "nvrtcCompileProgram": &c.compile, "nvrtcDestroyProgram": &c.destroy,
		"nvrtcGetProgramLogSize": &c.logSize, "nvrtcGetProgramLog": &c.log,
	}); err != nil {
		return nil, err
	}
	var major, minor, n int32
	native.Call(version, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	native.Call(count, uintptr(unsafe.Pointer(&n)))
	known := make([]int32, n+1) // the last stays zero
	native.Call(list, uintptr(unsafe.Pointer(&known[0])))
	c.Version = fmt.Sprint(major, ".", minor)
	best := int(slices.Max(slices.DeleteFunc(known, func(arch int32) bool { return int(arch) > chip })))
	if best == 0 {
		return nil, fmt.Errorf("NVRTC %s no longer compiles for compute capability %.1f", c.Version, float64(chip)/10)
	}
	c.Target = fmt.Sprint("sm_", best)
	output := "nvrtcGetCUBIN"
	if best != chip {
		c.Target, output = fmt.Sprint("compute_", best), "nvrtcGetPTX"
	}
	c.options = append(slices.Clone(cprint.CUDA.Options), "--gpu-architecture="+c.Target)
	if runtime.GOOS == "linux" {
		// Otherwise each compile raises the whole process's limit and puts back what it found, and those that overlap leave it raised.
		c.options = append(c.options, "--modify-stack-limit=false")
	}
	if filepath.IsAbs(lib.Path()) {
		// NVRTC asks the system for its other half by name, which finds it in a wheel only if it is loaded already.
		for _, name := range []string{"libnvrtc-builtins.so." + c.Version, fmt.Sprintf("nvrtc-builtins64_%d%d.dll", major, minor)} {
			_, _ = native.Load(filepath.Join(filepath.Dir(lib.Path()), name)) // if it is needed, a compile says so
		}
	}
	return c, lib.Bind(map[string]*uintptr{output + "Size": &c.imageSize, output: &c.image})
}

// Key is all that the image of source depends on.
func (c *Compiler) Key(source string) string {
	return fmt.Sprintln("NVRTC", c.Version, c.options, source)
}

// Build returns a cubin or PTX.
func (c *Compiler) Build(source string) (image []byte, err error) {
	native.KeepSignals(func() {
		var program uintptr
		text := native.CString(source)
		if code := int32(native.Call(c.create, uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(text)), 0, 0, 0, 0)); code != 0 {
			err = fmt.Errorf("NVRTC did not start: error %d", code)
			return
		}
		defer func() { native.Call(c.destroy, uintptr(unsafe.Pointer(&program))) }()
		options := make([]*byte, len(c.options))
		for i, option := range c.options {
			options[i] = native.CString(option)
		}
		code := int32(native.Call(c.compile, program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0]))))
		if code == 0 {
			image = fetch(program, c.imageSize, c.image)
		}
		if len(image) == 0 {
			log := strings.Trim(string(fetch(program, c.logSize, c.log)), "\x00\n")
			err = fmt.Errorf("NVRTC %s failed with error %d: %.2000s", c.Version, code, log)
		}
	})
	return image, err
}

// fetch returns one of a program's outputs, or nothing.
func fetch(program, size, contents uintptr) []byte {
	var n uint64
	if int32(native.Call(size, program, uintptr(unsafe.Pointer(&n)))) != 0 || n == 0 {
		return nil
	}
	data := make([]byte, n)
	if int32(native.Call(contents, program, uintptr(unsafe.Pointer(&data[0])))) != 0 {
		return nil
	}
	return data
}

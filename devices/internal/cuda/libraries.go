package cuda

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/kiln-nb/kiln/devices/internal/cuda/nvrtc"
	"github.com/kiln-nb/kiln/internal/native"
)

func findCompiler(driverVersion, chip int) (*nvrtc.Compiler, error) {
	var first error
	for _, major := range majors(driverVersion) {
		lib, err := openLibrary("libnvrtc.so.%d", "nvrtc64_%d0_0.dll", major)
		if err == nil {
			var c *nvrtc.Compiler
			if c, err = nvrtc.New(lib, chip); err == nil {
				return c, nil
			}
		}
		first = cmp.Or(first, err)
	}
	release := driverVersion / 1000
	if chip < 75 {
		release = 12 // the last that knows such chips
	}
	return nil, fmt.Errorf("%w; install NVRTC for CUDA %d (conda-forge's cuda-nvrtc, the CUDA toolkit, or PyTorch, which brings it), "+
		"or name its folder in KILN_LIBRARY_PATH", first, release)
}

// majors returns the releases of CUDA whose libraries work with a driver, the newest first.
func majors(driverVersion int) (all []int) {
	for major := driverVersion / 1000; major >= 12; major-- {
		all = append(all, major)
	}
	return all
}

// openLibrary takes its file's names on Unix and on Windows, with a verb for the release.
func openLibrary(unix, windows string, major int) (*native.Library, error) {
	if runtime.GOOS == "windows" {
		unix = windows
	}
	return native.Open([]string{fmt.Sprintf(unix, major)}, folders()...)
}

// folders returns patterns for where NVIDIA's installers, and the wheels that PyTorch depends on, put libraries.
func folders() (patterns []string) {
	under := func(roots []string, places ...string) {
		for _, root := range roots {
			for _, place := range places {
				if root != "" {
					patterns = append(patterns, filepath.Join(root, place))
				}
			}
		}
	}
	under([]string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda*", "/opt/cuda"}, "lib64", "bin", "bin/x64")
	pythons := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, name := range []string{"python3", "python", "jupyter"} {
		if program, err := exec.LookPath(name); err == nil {
			pythons = append(pythons, filepath.Dir(filepath.Dir(program)), filepath.Dir(program))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		pythons = append(pythons, filepath.Join(home, ".local"))
	}
	under(append(pythons, "/usr/local", "/opt/conda"), "lib/python3*/*-packages/nvidia/*/lib", "Lib/site-packages/torch/lib")
	return patterns
}

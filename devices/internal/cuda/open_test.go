//go:build linux && !cuda

package cuda_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/tensor"
)

// libraries returns a folder that has only those, by name.
func libraries(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, file := range files {
		if err := os.Symlink(file, filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func mocks(names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		files[name] = filepath.Join(os.Getenv("MOCK_CUDA_FOLDER"), name)
	}
	return files
}

func TestWhatIsMissingAndHowToGetIt(t *testing.T) {
	needToolkit(t)
	all := mocks("libcuda.so.1", "libnvrtc.so.12")
	for name, c := range map[string]struct {
		files             map[string]string
		env, reason, cure string
	}{
		"driver":     {nil, "A=", "libcuda.so.1 was not found", "nvidia-driver"},
		"stub":       {map[string]string{"libcuda.so.1": filepath.Join(toolkit, "lib/stubs/libcuda.so")}, "A=", "only a stub", "nvidia-driver"},
		"GPU":        {all, "MOCK_CUDA_INIT=100", "sees no GPU", "CUDA_VISIBLE_DEVICES"},
		"old_driver": {all, "MOCK_CUDA_VERSION=11080", "CUDA 11.8, which is too old", "525 or later"},
		"old_GPU":    {all, "MOCK_CUDA_CHIP=52", "compute capability 5.2", "OPENCL"},
		"NVRTC":      {mocks("libcuda.so.1"), "A=", "libnvrtc.so.13 was not found", "cuda-nvrtc"},
	} {
		t.Run(name, func(t *testing.T) {
			if isAlone(t, "KILN_LIBRARY_PATH="+libraries(t, c.files)+":only", c.env) {
				expectText(t, fmt.Sprint(devices.Use("cuda")), "device CUDA is not available", c.reason, c.cure)
			}
		})
	}
}

func TestAChipNewerThanNVRTCGetsPTX(t *testing.T) {
	needToolkit(t)
	if isAlone(t, "MOCK_CUDA_CHIP=120") {
		onMock(t)
		expectText(t, must(device.Default()).Caps.Detail, "compute_90")
		expectText(t, fmt.Sprint(tensor.Arange(3).Mul(2).Int64s()), "[0 2 4]")
	}
}

func TestWithoutCuBLASProductsAreOurOwn(t *testing.T) {
	needToolkit(t)
	if isAlone(t, "KILN_LIBRARY_PATH="+libraries(t, mocks("libcuda.so.1", "libnvrtc.so.12"))+":only") {
		agree(t, 0, func() *tensor.Tensor { return data(64, 80).MatMul(data(80, 72)) })
	}
}

func TestNVRTCIsFoundInPyTorchsWheels(t *testing.T) {
	needToolkit(t)
	if os.Getenv("MOCK_CUDA_ALONE") == "" {
		env := t.TempDir()
		wheel := filepath.Join(env, "lib/python3.12/site-packages/nvidia/cu13")
		if err := cmp.Or(os.MkdirAll(wheel, 0o700), os.Symlink(libraries(t, map[string]string{"libnvrtc.so.13": mocks("libnvrtc.so.12")["libnvrtc.so.12"]}), wheel+"/lib")); err != nil {
			t.Fatal(err)
		}
		isAlone(t, "KILN_LIBRARY_PATH="+libraries(t, mocks("libcuda.so.1")), "VIRTUAL_ENV="+env)
		return
	}
	onMock(t)
}

func TestASecondSessionCompilesNothing(t *testing.T) {
	needToolkit(t)
	// The mock's NVRTC needs c++ on the PATH.
	if cache := "KILN_CACHE=" + t.TempDir(); isAlone(t, cache) || isAlone(t, cache, "PATH=") {
		onMock(t)
		expectText(t, fmt.Sprint(tensor.Arange(5000).Mul(3).Sum().Int64s()), "[37492500]")
	}
}

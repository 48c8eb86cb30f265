//go:build linux

package cuda_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/devices/internal/cuda/mock"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/native"
)

// These tests run against package mock, never a GPU. KILN_TEST_CUDA is the folder of NVIDIA's
// headers, stubs and NVRTC. The real NVRTC makes a cubin of every kernel that the mock runs.

var toolkit = os.Getenv("KILN_TEST_CUDA")

func TestMain(m *testing.M) {
	if toolkit == "" && len(devicetest.Required()) > 0 {
		log.Fatal("KILN_TEST_CUDA is not set; see tests/setup.sh")
	}
	if toolkit != "" && os.Getenv("MOCK_CUDA_FOLDER") == "" {
		folder, err := os.MkdirTemp("", "kiln-cuda-")
		if err == nil {
			defer os.RemoveAll(folder) //nolint:errcheck // a leftover folder harms nothing
			err = mock.Build(folder, filepath.Join(toolkit, "include"))
		}
		for name, value := range map[string]string{
			"MOCK_CUDA_FOLDER": folder, "MOCK_CUDA_NVRTC": filepath.Join(toolkit, "lib", "libnvrtc.so.12"), "KILN_CACHE": folder,
			"KILN_LIBRARY_PATH": folder + ":only", "KILN_DEVICE": "", "KILN_EXCLUDE_DEVICES": "", "KILN_TEST_DEVICES": "CUDA",
		} {
			if err == nil {
				err = os.Setenv(name, value)
			}
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

func needToolkit(t *testing.T) {
	t.Helper()
	if toolkit == "" {
		t.Skip("KILN_TEST_CUDA is not set")
	}
}

// onMock makes the mock GPU the default device.
func onMock(t *testing.T) {
	t.Helper()
	needToolkit(t)
	if err := devices.Use("CUDA"); err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func control(name string) uintptr {
	return must(must(native.Open([]string{"libcuda.so.1"})).Symbol(name))
}

// counter returns a reader of how many more calls of a function the mock has had.
func counter(function string) func() int {
	total := func() int {
		return int(native.Call(control("mockCount"), uintptr(unsafe.Pointer(native.CString(function)))))
	}
	before := total()
	return func() int { return total() - before }
}

func expectText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("got %q, want it to have %q", got, part)
		}
	}
}

// isAlone reports whether the test has a process to itself. If not, it runs it in one, with more environment.
func isAlone(t *testing.T, env ...string) bool {
	t.Helper()
	if os.Getenv("MOCK_CUDA_ALONE") != "" {
		return true
	}
	pass(t, exec.Command(must(os.Executable()), "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$"), append(env, "MOCK_CUDA_ALONE=1")...)
	return false
}

// pass runs tests, of which there must be some.
func pass(t *testing.T, command *exec.Cmd, env ...string) string {
	t.Helper()
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return string(output)
}

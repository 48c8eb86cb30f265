//go:build linux && !cuda

package cuda_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTheDeviceSuite(t *testing.T) {
	needToolkit(t)
	t.Parallel()
	output := pass(t, exec.Command("go", "test", "-v", "-count=1", "../..", "-run=/^CUDA$"), "KILN_EXCLUDE_DEVICES=CUDA:1")
	expectText(t, output, "/CUDA (")
}

// The tag leaves out the tests of tensors and cells, for which Go would compile most of Kiln again.
func TestTheOtherBinding(t *testing.T) {
	needToolkit(t)
	t.Parallel()
	// gorgonia.org/cu links to far more than Kiln calls, so NVIDIA's stub stands behind the mock.
	stubs := filepath.Join(toolkit, "lib", "stubs")
	preload := "-exec=env LD_PRELOAD=" + os.Getenv("MOCK_CUDA_FOLDER") + "/libcuda.so.1:" + stubs + "/libcuda.so"
	pass(t, exec.Command("go", "test", "-v", "-count=1", "-vet=off", "-tags=cuda", preload),
		"CPATH="+filepath.Join(toolkit, "include"), "LIBRARY_PATH="+stubs, "MOCK_CUDA_BINDING=gorgonia.org/cu")
}

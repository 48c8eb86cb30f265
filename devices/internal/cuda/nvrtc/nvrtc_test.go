//go:build linux

package nvrtc

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/native"
)

func realCompiler(t *testing.T, chip int) *Compiler {
	t.Helper()
	toolkit := os.Getenv("KILN_TEST_CUDA") // the back end's own tests fail without it, where it is required
	if toolkit == "" {
		t.Skip("KILN_TEST_CUDA is not set")
	}
	lib, err := native.Load(filepath.Join(toolkit, "lib", "libnvrtc.so.12"))
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(lib, chip)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestGoldenKernelsCompileWithTheRealNVRTC(t *testing.T) {
	files, _ := filepath.Glob("../../../../internal/cprint/testdata/*.cu")
	if len(files) == 0 {
		t.Fatal("there are no golden kernels")
	}
	sources := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sources[file] = string(text)
	}
	for chip, sign := range map[int]string{60: "\x7fELF", 90: "\x7fELF", 990: ".target sm_1"} {
		c := realCompiler(t, chip)
		for name, source := range sources {
			if image, err := c.Build(source); err != nil || !bytes.Contains(image, []byte(sign)) {
				t.Errorf("%s for %s: %d bytes without %q, and error %v", name, c.Target, len(image), sign, err)
			}
		}
	}
}

func TestTheRealNVRTCLeavesTheStackLimitAlone(t *testing.T) {
	c, done := realCompiler(t, 90), make(chan error, 1)
	limit := func() (l syscall.Rlimit) {
		if err := syscall.Getrlimit(syscall.RLIMIT_STACK, &l); err != nil {
			t.Fatal(err)
		}
		return l
	}
	before := limit()
	go func() {
		_, err := c.Build(`extern "C" __global__ void clear(int *p) { p[threadIdx.x] = 0; }`)
		done <- err
	}()
	for ; len(done) == 0; time.Sleep(time.Millisecond) {
		if now := limit(); now != before {
			t.Errorf("it went from %v to %v", before, now)
			break
		}
	}
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestTheRealNVRTCsComplaintIsPassedOn(t *testing.T) {
	if _, err := realCompiler(t, 90).Build("nonsense;"); err == nil || !strings.Contains(err.Error(), "nonsense") {
		t.Errorf("got %v", err)
	}
}

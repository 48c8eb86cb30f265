//go:build linux

package cuda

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

func realCompiler(t *testing.T, chip int) *compiler {
	t.Helper()
	path := os.Getenv("MOCK_CUDA_NVRTC") // TestMain has seen to it that CI has one
	if path == "" {
		t.Skip("KILN_TEST_CUDA is not set")
	}
	lib, err := native.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	c, err := newCompiler(lib, chip)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestGoldenKernelsCompileWithTheRealNVRTC(t *testing.T) {
	files, _ := filepath.Glob("../../../internal/cprint/testdata/*.cu")
	if len(files) == 0 {
		t.Fatal("there are no golden kernels")
	}
	sources := map[string]string{"the copier": copierSource}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sources[file] = string(text)
	}
	for chip, sign := range map[int]string{oldestChip: "\x7fELF", 90: "\x7fELF", 990: ".target sm_1"} {
		c := realCompiler(t, chip)
		for name, source := range sources {
			if image, err := c.build(source); err != nil || !bytes.Contains(image, []byte(sign)) {
				t.Errorf("%s for %s: %d bytes without %q, and error %v", name, c.target, len(image), sign, err)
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
		_, err := c.build(copierSource)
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
	if _, err := realCompiler(t, 90).build("nonsense;"); err == nil || !strings.Contains(err.Error(), "nonsense") {
		t.Errorf("got %v", err)
	}
}

package driver

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The mock is built against the same header, and so checks the symbols, the structs and the other constants.
func TestErrorsAreThoseOfTheHeader(t *testing.T) {
	toolkit := os.Getenv("KILN_TEST_CUDA")
	if toolkit == "" {
		t.Skip("KILN_TEST_CUDA is not set")
	}
	header, err := os.ReadFile(filepath.Join(toolkit, "include", "cuda.h"))
	if err != nil {
		t.Fatal(err)
	}
	_, enum, _ := strings.Cut(string(header), "enum cudaError_enum")
	enum, _, _ = strings.Cut(enum, "} CUresult")
	names := map[Error]string{}
	for _, member := range regexp.MustCompile(`(?s)(.*?)CUDA_ERROR_(\w+) += (\d+)`).FindAllStringSubmatch(enum, -1) {
		code, _ := strconv.Atoi(member[3])
		names[Error(code)] = member[2]
		isFinal := strings.Contains(member[1], "relaunched") || strings.Contains(member[1], "used anymore") || strings.Contains(member[1], "uncorrectable")
		if Error(code).Sticky() != isFinal {
			t.Errorf("Sticky is %v for %s (%d)", !isFinal, member[2], code)
		}
	}
	for code := range meanings {
		if names[code] == "" {
			t.Errorf("the header has no %v", code)
		}
	}
	for code, name := range map[Error]string{OutOfMemory: "OUT_OF_MEMORY", StubLibrary: "STUB_LIBRARY", NoDevice: "NO_DEVICE", NotReady: "NOT_READY"} {
		if names[code] != name {
			t.Errorf("%d is %s, not %s", code, names[code], name)
		}
	}
}

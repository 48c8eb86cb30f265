// Package headertest checks the numbers that a binding has copied from a library's C headers.
package headertest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Facts are integers of any type, each under the constant expression of C that it must equal.
type Facts map[string]any

// Check has a compiler compare the facts with a header in the folder KILN_TEST_HEADERS.
func Check(t *testing.T, header string, facts Facts) {
	t.Helper()
	folder := os.Getenv("KILN_TEST_HEADERS")
	if folder == "" {
		t.Skip("KILN_TEST_HEADERS is not set")
	}
	var source strings.Builder
	fmt.Fprintf(&source, "#include <stddef.h>\n#include <%s>\n", header)
	for expression, value := range facts {
		fmt.Fprintf(&source, "static_assert((%s) == %d, \"%[1]s is not %[2]d\");\n", expression, value)
	}
	// Unlike C, C++ takes a const variable as a constant.
	compiler := exec.Command("c++", "-std=c++11", "-fsyntax-only", "-I", folder, "-x", "c++", "-")
	compiler.Stdin = strings.NewReader(source.String())
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

package kernel_test

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/kiln-nb/kiln/kernel"
)

// Jupyter writes a connection file, and gives its path to a program that calls Serve
// with interp.New as NewInterpreter. Without that file, Serve returns at once.
func ExampleServe() {
	err := kernel.Serve(kernel.Config{ConnectionFile: "absent.json", Version: "v1.0.0"})
	fmt.Println(errors.Is(err, fs.ErrNotExist))
	// Output: true
}

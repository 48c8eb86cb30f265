package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln-nb/kiln/install"
)

func Example() {
	prefix, err := os.MkdirTemp("", "venv")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(prefix) }()

	folder, err := install.Register(prefix)
	fmt.Println(filepath.ToSlash(strings.TrimPrefix(folder, prefix)), err)
	_, err = install.Unregister(prefix)
	fmt.Println(err)
	// Output:
	// /share/jupyter/kernels/kiln <nil>
	// <nil>
}

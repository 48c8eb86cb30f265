package cpu

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/kiln-nb/kiln/internal/native"
)

// prepareLoader makes the C maths library visible to kernels, which are linked against nothing.
func prepareLoader() error {
	_, _ = purego.Dlopen("libm.so.6", purego.RTLD_NOW|purego.RTLD_GLOBAL) // without it, the maths is part of the C library
	return nil
}

// openLibrary loads contents, which were read from path. The loader maps its file, and the process dies if that is
// cut short, or is on a network disk and removed by another machine. So it is given a copy in memory, where that is allowed.
func openLibrary(path string, contents []byte) (*native.Library, error) {
	if _, err := elf.NewFile(bytes.NewReader(contents)); err != nil { // the table of sections comes last
		return nil, fmt.Errorf("it is not a whole library: %w", err)
	}
	fd, err := unix.MemfdCreate("kiln-kernels", unix.MFD_CLOEXEC)
	if err != nil {
		return native.Load(path)
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close() //nolint:errcheck // the mapping keeps the contents
	if _, err := file.Write(contents); err == nil {
		if lib, err := native.Load(newPathTo(fd)); err == nil {
			return lib, nil
		}
	}
	return native.Load(path)
}

var (
	pathsMade atomic.Int64
	bitsAsDot = strings.NewReplacer("0", "/", "1", "./")
)

// newPathTo never spells a path the same way twice. Descriptors are reused, and the loader answers a name that it knows with the earlier library.
func newPathTo(fd int) string {
	return "/proc/self/fd/" + bitsAsDot.Replace(strconv.FormatInt(pathsMade.Add(1), 2)) + strconv.Itoa(fd)
}

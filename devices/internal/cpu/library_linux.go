package cpu

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// openLibrary loads contents, which were read from path. The loader maps its file, and the process dies if that is
// cut short, or is on a network disk and removed by another machine. So it is given a copy in memory, where that is allowed.
func openLibrary(path string, contents []byte) (library, error) {
	if _, err := elf.NewFile(bytes.NewReader(contents)); err != nil { // the table of sections comes last
		return 0, fmt.Errorf("it is not a whole library: %w", err)
	}
	fd, err := unix.MemfdCreate("kiln-kernels", unix.MFD_CLOEXEC)
	if err != nil {
		return openFile(path)
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close() //nolint:errcheck // the mapping keeps the contents
	if _, err := file.Write(contents); err == nil {
		if lib, err := openFile(newPathTo(fd)); err == nil {
			return lib, nil
		}
	}
	return openFile(path)
}

var (
	pathsMade atomic.Int64
	bitsAsDot = strings.NewReplacer("0", "/", "1", "./")
)

// newPathTo never spells a path the same way twice. Descriptors are reused, and the loader answers a name that it knows with the earlier library.
func newPathTo(fd int) string {
	return "/proc/self/fd/" + bitsAsDot.Replace(strconv.FormatInt(pathsMade.Add(1), 2)) + strconv.Itoa(fd)
}

package files

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd"

// openUnnamed makes a file on folder's disk that vanishes with the process. Not every file system can.
func openUnnamed(folder string, mode fs.FileMode) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil {
		return nil, err
	}
	return os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, mode)
}

func giveName(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("%s/%d", descriptors, file.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

//go:build unix

package capture

import (
	"os"

	"golang.org/x/sys/unix"
)

// redirect makes the descriptor of *std write to pipe.
func redirect(std **os.File, pipe *os.File) (original *os.File, restore func(), err error) {
	fd := int((*std).Fd())
	saved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, nil, err
	}
	original = os.NewFile(uintptr(saved), (*std).Name())
	// Fd also makes the pipe blocking, which C code and child processes expect.
	if err := unix.Dup2(int(pipe.Fd()), fd); err != nil {
		return nil, nil, err
	}
	return original, func() { _ = unix.Dup2(int(original.Fd()), fd) }, nil
}

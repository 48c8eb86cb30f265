//go:build unix

package stdin

import (
	"os"

	"golang.org/x/sys/unix"
)

func hasData(pipe *os.File) (has bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed pipe has none
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			has = ready != 0
		})
	}
	return has
}

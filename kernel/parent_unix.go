//go:build unix

package kernel

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// awaitParent returns true once the process with the given id has ended, and
// false at once if there is no such process to watch.
func awaitParent(id string) bool {
	pid, err := strconv.Atoi(id)
	if err != nil || pid <= 0 {
		return false
	}
	// A parent that has died but not been reaped still takes signals.
	ended := func() bool { return os.Getppid() != pid }
	if ended() {
		// Something stands between Jupyter and us. If it is a container, the
		// process is out of sight, and nothing can be concluded from that.
		ended = func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
		if ended() {
			return false
		}
	}
	for !ended() {
		time.Sleep(500 * time.Millisecond)
	}
	return true
}

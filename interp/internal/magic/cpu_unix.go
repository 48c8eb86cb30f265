//go:build unix

package magic

import (
	"syscall"
	"time"
)

// cpuTime returns what the process and its finished children have used, on all cores.
func cpuTime() (total time.Duration) {
	for _, whose := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(whose, &usage) // only bad arguments fail
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

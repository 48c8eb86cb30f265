package mpi

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// allowedCores is the same text for processes that may run on the same cores.
func allowedCores() string {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // if it fails, it does for all of a machine's ranks
	return fmt.Sprint(set)
}

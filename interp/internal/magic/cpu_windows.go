package magic

import (
	"time"

	"golang.org/x/sys/windows"
)

// cpuTime returns what the process has used, on all cores.
func cpuTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // a process may always ask of itself
	var never windows.Filetime
	return time.Duration(kernel.Nanoseconds() + user.Nanoseconds() - 2*never.Nanoseconds())
}

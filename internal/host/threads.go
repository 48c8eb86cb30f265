package host

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
)

const mostThreads = 1024

// spare is how many of Go's processors are beyond the machine's.
var spare int

// SpareProcessor gives Go's scheduler one processor more than the machine has. With none idle, its monitor
// keeps taking them from threads that are in kernels (see yieldEvery). It is for a program's main, before any launch.
func SpareProcessor() {
	spare = 1
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spare)
}

// ShareProcessors leaves this process an equal share among that many, unless the user has chosen a number.
// It is for before any launch.
func ShareProcessors(among int) {
	if among > 1 && os.Getenv("KILN_THREADS") == "" && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(1, processors()/among) + spare)
	}
}

func processors() int { return max(1, runtime.GOMAXPROCS(0)-spare) }

// Threads returns how many threads a launch may use: KILN_THREADS, or one for each processor.
func Threads() (int, error) {
	setting := os.Getenv("KILN_THREADS")
	if setting == "" {
		return processors(), nil
	}
	n, err := strconv.Atoi(setting)
	if err != nil || n < 1 || n > mostThreads {
		return 0, fmt.Errorf("KILN_THREADS is %q; set it to a number from 1 to %d, or unset it", setting, mostThreads)
	}
	return n, nil
}

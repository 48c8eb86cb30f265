package host

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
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

// MemoryLimit returns how many bytes the process may take in all. Past the machine's or the
// container's memory the system kills it, so a tenth is left for everything else.
func MemoryLimit() int { return memoryLimit() }

var memoryLimit = sync.OnceValue(readMemoryLimit)

func readMemoryLimit() int {
	total := memory.TotalMemory()
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return int(min(total/10*9, math.MaxInt))
}

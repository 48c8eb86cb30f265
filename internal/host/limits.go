package host

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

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

package rt

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// Go cannot recover from running out of memory, so cells are failed before they reach its memory limit.
const (
	smallAllocation = 16 << 20 // up to this size, allocations are left to watchMemory
	largeAllocation = 64 << 20
	watchInterval   = 50 * time.Millisecond
)

// setMemoryLimit gives the collector a limit, if the user has not, so that garbage does not fill the machine.
var setMemoryLimit = sync.OnceFunc(func() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(int64(machineMemory() / 10 * 9))
	}
})

// heapUse returns the bytes that objects and stacks take, garbage included, and the most that they may.
func heapUse() (used, budget uint64) {
	setMemoryLimit()
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64(), samples[2].Value.Uint64() / 10 * 9
}

// Reserve fails the calling cell unless there is room for count values of the given size.
func Reserve(count int, size uintptr) {
	overflow, bytes := bits.Mul64(uint64(max(count, 0)), uint64(size))
	if overflow != 0 {
		bytes = math.MaxUint64
	}
	if bytes > smallAllocation {
		reserve(bytes)
	}
}

func reserve(bytes uint64) {
	used, budget := heapUse()
	if bytes <= budget && used > budget-bytes {
		debug.FreeOSMemory()
		used, budget = heapUse()
	} else if bytes >= largeAllocation && bytes <= used && used/8 <= bytes {
		// It would soon start a collection anyway. Collecting first lets it reuse the room of a value that has been replaced.
		runtime.GC()
	}
	if bytes > budget || used > budget-bytes {
		panic(&Panic{Kind: FatalError, Value: fmt.Sprintf("out of memory: cannot allocate %d MB with %d MB of %d MB in use", bytes>>20, used>>20, budget>>20)})
	}
}

// CheckConcat comes before x + y for strings.
//
//go:noinline
func CheckConcat(x, y Operand) Op {
	return func(fr *Frame) { Reserve(len(*ref[string](x, fr))+len(*ref[string](y, fr)), 1) }
}

// watchMemory stops the task if its cell fills the memory little by little.
// A cell that adds nothing is left alone, so that one can still run to free some.
func (task *Task) watchMemory() {
	first, _ := heapUse()
	for running.Load() == task {
		used, budget := heapUse()
		if used > budget {
			runtime.GC()
			used, _ = heapUse()
		}
		if first = min(first, used); used > budget && used > first+smallAllocation && running.Load() == task {
			task.Stop(FatalError, fmt.Sprintf("out of memory: %d MB are in use, and the limit is %d MB", used>>20, budget>>20))
			return
		}
		time.Sleep(watchInterval)
	}
}

package rt

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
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
		debug.SetMemoryLimit(int64(host.MemoryLimit()))
	}
})

// Reserve fails the calling cell unless there is room for count values of the given size.
func Reserve(count int, size uintptr) {
	overflow, bytes := bits.Mul64(uint64(max(count, 0)), uint64(size))
	if overflow != 0 || bytes > math.MaxInt {
		bytes = math.MaxInt
	}
	if bytes > smallAllocation {
		reserve(int(bytes))
	}
}

func reserve(bytes int) {
	setMemoryLimit()
	if heap := host.Measure().Heap; bytes >= largeAllocation && bytes <= heap && heap/8 <= bytes {
		// It would soon start a collection anyway. Collecting first lets it reuse the room of a value that has been replaced.
		runtime.GC()
	}
	if err := host.MakeRoom(bytes); err != nil {
		panic(&Panic{Kind: FatalError, Value: err.Error()})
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
	setMemoryLimit()
	first := host.Measure()
	for running.Load() == task {
		now := host.Measure()
		if now.Total() > now.Limit() {
			device.Reclaim()
			runtime.GC()
			now = host.Measure()
		}
		if now.Total() < first.Total() {
			first = now
		}
		if now.Total() > max(now.Limit(), first.Total()+smallAllocation) && running.Load() == task {
			task.Stop(FatalError, fmt.Sprintf("out of memory: %d MB are in use, and the limit is %d MB", now.Total()>>20, now.Limit()>>20))
			if now.Outside > first.Outside+smallAllocation {
				interrupt.Raise() // a launch may be filling a sparse field or a tape
			}
			return
		}
		time.Sleep(watchInterval)
	}
}

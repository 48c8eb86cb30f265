package host

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
)

// Tensors, fields and Go's own values draw on one budget, since the system kills the process for their sum.

// mapped is the bytes of all Buffers that are outside Go's heap.
var mapped atomic.Int64

// A Usage is the process's memory at one moment, in bytes.
type Usage struct {
	Heap    int // Go's objects and stacks, garbage included
	Outside int // tensors, sparse fields, tapes, and whatever libraries hold
	limit   int // MemoryLimit, or Go's own if that is lower
	taken   int // all that Go has from the system, free pages included
}

// Measure takes some microseconds.
func Measure() Usage { return measureWith(0) }

// measureWith is Measure for when some of the bytes that count as mapped have no pages yet.
func measureWith(untouched int) Usage {
	resident := residentBytes() + untouched
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/gomemlimit:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int { return int(min(samples[i].Value.Uint64(), math.MaxInt)) }
	u := Usage{Heap: value(0) + value(1), taken: value(2) - value(3), limit: min(value(4), MemoryLimit())}
	u.Outside = max(int(mapped.Load()), resident-u.taken)
	return u
}

// residentBytes leaves out mapped files, which the system can take back. It is zero but on Linux.
func residentBytes() int {
	var all, resident, ofFiles int
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &all, &resident, &ofFiles); err != nil {
		return 0
	}
	return (resident - ofFiles) * os.Getpagesize()
}

// Total is the bytes in use.
func (u Usage) Total() int { return u.Heap + u.Outside }

// Limit is what Total may come to by growth of the heap. The collector needs a tenth of the heap's share to work in.
func (u Usage) Limit() int { return u.Outside + (u.limit-u.Outside)/10*9 }

// cleanupTime lets the cleanups that a collection has queued run, such as those of sparse fields.
const cleanupTime = 50 * time.Millisecond

// MakeRoom returns a *device.Shortage unless Go's heap can take that many bytes more. If they
// would not fit, it first frees all that it can, of tensors too.
func MakeRoom(bytes int) error {
	u := Measure()
	if bytes <= u.limit && (bytes > u.Limit()-u.Total() || bytes > u.limit-u.Outside-u.taken) {
		device.Reclaim()
		debug.FreeOSMemory()
		if u = Measure(); bytes > u.Limit()-u.Total() {
			time.Sleep(cleanupTime)
			u = Measure()
		}
	}
	if bytes > u.Limit()-u.Total() {
		return &device.Shortage{Needed: bytes, InUse: u.Total(), Limit: u.Limit()}
	}
	return nil
}

// Buffers are measured against the budget each time that this much more has been mapped.
const checkEvery = 4 << 20

var unchecked atomic.Int64

// claim counts a buffer that is about to be mapped, if there is room for it. Its pool knows how to make more.
func claim(bytes int) error {
	mapped.Add(int64(bytes)) // first, so that two pools cannot both take the last of the room
	if unchecked.Add(int64(bytes)) < checkEvery {
		return nil
	}
	u := measureWith(bytes)
	if u.Total() <= u.Limit() && u.Outside+u.taken > u.limit {
		debug.FreeOSMemory()
	}
	if u.Total() > u.Limit() {
		mapped.Add(-int64(bytes))
		u = Measure()
		return &device.Shortage{Needed: bytes, InUse: u.Total(), Limit: u.Limit()}
	}
	unchecked.Store(0)
	return nil
}

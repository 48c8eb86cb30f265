package rt

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A mapLock keeps interpreted code from racing on a map, for which Go would end the process.
// What Go would have detected is still an error. Unrelated maps may share a lock.
//
// It is held for one operation, so waiters spin. A sync.RWMutex would cost more than the operation.
type mapLock struct {
	writing atomic.Uintptr // the map's address, plus one so that nil is not zero
	readers atomic.Int64
	_       [48]byte // fills a cache line
}

var mapLocks [251]mapLock

func lockFor(fr *Frame, m Operand) (l *mapLock, id uintptr) {
	id = uintptr(*ref[unsafe.Pointer](m, fr)) + 1
	return &mapLocks[id%uintptr(len(mapLocks))], id
}

// awaitWriter returns when nothing is being written, unless another goroutine is writing to the same map.
func (l *mapLock) awaitWriter(fr *Frame, id uintptr, fault string) {
	for writing := l.writing.Load(); writing != 0; writing = l.writing.Load() {
		if writing == id && id != 1 {
			p := &Panic{Kind: FatalError, Value: fmt.Sprintf("concurrent map %s at %v; guard the map with a sync.Mutex", fault, fr.UserPos())}
			if task := fr.thread.task; task == running.Load() { // whatever the cell went on to compute would be wrong
				task.Stop(p.Kind, p.Value)
			}
			panic(p)
		}
		runtime.Gosched()
	}
}

func readingMap(m Operand, fault string, op Op) Op {
	return func(fr *Frame) {
		l, id := lockFor(fr, m)
		for l.readers.Add(1); l.writing.Load() != 0; l.readers.Add(1) {
			l.readers.Add(-1)
			l.awaitWriter(fr, id, fault)
		}
		defer l.readers.Add(-1)
		op(fr)
	}
}

func writingMap(m Operand, op Op) Op {
	return func(fr *Frame) {
		l, id := lockFor(fr, m)
		for !l.writing.CompareAndSwap(0, id) {
			l.awaitWriter(fr, id, "writes")
		}
		defer l.writing.Store(0)
		for l.readers.Load() != 0 {
			runtime.Gosched()
		}
		op(fr)
	}
}

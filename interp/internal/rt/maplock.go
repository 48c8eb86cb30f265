package rt

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A mapLock keeps interpreted code from racing on a map, for which Go would end the process.
// What Go would have detected is still an error. Unrelated maps may share a lock.
type mapLock struct {
	sync.RWMutex
	writing atomic.Uintptr // the map
	_       [32]byte       // fills a cache line
}

var mapLocks [251]mapLock

// lockFor returns the lock of the map m, unless another goroutine is writing to m.
func lockFor(fr *Frame, m Operand, fault string) (*mapLock, uintptr) {
	address := uintptr(*ref[unsafe.Pointer](m, fr))
	l := &mapLocks[address%uintptr(len(mapLocks))]
	if address != 0 && l.writing.Load() == address {
		p := &Panic{Kind: FatalError, Value: fmt.Sprintf("concurrent map %s at %v; guard the map with a sync.Mutex", fault, fr.userPos())}
		if task := fr.thread.task; task == running.Load() { // whatever the cell went on to compute would be wrong
			task.Stop(p.Kind, p.Value)
		}
		panic(p)
	}
	return l, address
}

func readingMap(m Operand, fault string, op Op) Op {
	return func(fr *Frame) {
		l, _ := lockFor(fr, m, fault)
		l.RLock()
		defer l.RUnlock()
		op(fr)
	}
}

func writingMap(m Operand, op Op) Op {
	return func(fr *Frame) {
		l, address := lockFor(fr, m, "writes")
		l.Lock()
		defer l.Unlock()
		l.writing.Store(address)
		defer l.writing.Store(0)
		op(fr)
	}
}

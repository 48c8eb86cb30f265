package lib

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// Releasing a free lock would end the process, and a lock that an interrupted cell
// waited for would be taken for good. Both hold for calls through a sync.Locker too.
func init() {
	substituteMethods[*sync.Mutex](map[string]any{
		"Lock":   func(m *sync.Mutex) { lock(m.TryLock, m.Lock, m.Unlock) },
		"Unlock": func(m *sync.Mutex) { mustBeHeld(m); m.Unlock() },
	})
	substituteMethods[*sync.RWMutex](map[string]any{
		"Lock":    func(m *sync.RWMutex) { lock(m.TryLock, m.Lock, m.Unlock) },
		"Unlock":  func(m *sync.RWMutex) { mustBeHeld(m); m.Unlock() },
		"RLock":   readLock,
		"RUnlock": readUnlock,
	})
	rt.SubstituteMethods(readLocker, map[string]any{
		"Lock":   func(l sync.Locker) { readLock(mutexOf(l)) },
		"Unlock": func(l sync.Locker) { readUnlock(mutexOf(l)) },
	})
	substitutes["(*sync.Cond).Wait"] = waitFor
}

// readLocker is the type that RLocker returns, which points to the RWMutex itself.
var readLocker = reflect.TypeOf(new(sync.RWMutex).RLocker())

func mutexOf(reader sync.Locker) *sync.RWMutex {
	return (*sync.RWMutex)(reflect.ValueOf(reader).UnsafePointer())
}

func substituteMethods[T any](methods map[string]any) {
	t := reflect.TypeFor[T]()
	rt.SubstituteMethods(t, methods)
	for name, method := range methods {
		substitutes["("+t.String()+")."+name] = method
	}
}

func readLock(m *sync.RWMutex)   { lock(m.TryRLock, m.RLock, m.RUnlock) }
func readUnlock(m *sync.RWMutex) { mustBeHeld(m.RLocker()); m.RUnlock() }

// lock gives the lock back if it arrives after its cell was interrupted.
func lock(try func() bool, acquire, release func()) {
	if try() {
		return
	}
	acquire()
	if rt.Interrupted() {
		release()
		rt.Stop()
	}
}

// mustBeHeld fails the cell if l is one of package sync's locks, and nobody holds it.
func mustBeHeld(l sync.Locker) {
	switch m := l.(type) {
	case *sync.Mutex:
		if m.TryLock() {
			m.Unlock()
			rt.Fatal("sync: unlock of unlocked mutex")
		}
	case *sync.RWMutex:
		if readers(m) >= 0 {
			rt.Fatal("sync: Unlock of unlocked RWMutex")
		}
	default:
		if reflect.TypeOf(l) == readLocker && readers(mutexOf(l))%maxReaders == 0 {
			rt.Fatal("sync: RUnlock of unlocked RWMutex")
		}
	}
}

const maxReaders = 1 << 30

var readerCount, _ = reflect.TypeFor[sync.RWMutex]().FieldByName("readerCount")

// readers returns how many hold or await m for reading, less maxReaders if a writer does.
// No method tells a lock that a writer holds from one that readers hold and a writer awaits.
func readers(m *sync.RWMutex) int32 {
	return (*atomic.Int32)(unsafe.Add(unsafe.Pointer(m), readerCount.Offset)).Load()
}

// waitFor passes on a signal that arrives after its cell was interrupted, and gives the lock back.
func waitFor(c *sync.Cond) {
	mustBeHeld(c.L)
	c.Wait()
	if rt.Interrupted() {
		c.Signal()
		c.L.Unlock()
		rt.Abandon()
	}
}

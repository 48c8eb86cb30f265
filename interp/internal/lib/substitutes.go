package lib

import (
	"sync"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// substitutes replaces, by full name, the library functions that would end the
// process or that an interrupt could not stop.
var substitutes = map[string]any{
	"os.Exit":                 rt.Exit,
	"(reflect.Value).Methods": rt.ValueMethods,
	"time.Sleep":              rt.Sleep,
	"(*sync.Mutex).Lock":      func(m *sync.Mutex) { lock(m.TryLock, m.Lock, m.Unlock) },
	"(*sync.RWMutex).Lock":    func(m *sync.RWMutex) { lock(m.TryLock, m.Lock, m.Unlock) },
	"(*sync.RWMutex).RLock":   func(m *sync.RWMutex) { lock(m.TryRLock, m.RLock, m.RUnlock) },
	"(*sync.Mutex).Unlock":    func(m *sync.Mutex) { unlock(m.TryLock, m.Unlock, m.Unlock, "unlock of unlocked mutex") },
	"(*sync.RWMutex).Unlock":  func(m *sync.RWMutex) { unlock(m.TryRLock, m.RUnlock, m.Unlock, "Unlock of unlocked RWMutex") },
	"(*sync.RWMutex).RUnlock": func(m *sync.RWMutex) { unlock(m.TryLock, m.Unlock, m.RUnlock, "RUnlock of unlocked RWMutex") },
}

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

// unlock turns the release of a free lock, which would end the process, into a failed cell.
func unlock(try func() bool, undo, release func(), fault string) {
	if try() {
		undo()
		rt.Fatal("sync: " + fault)
	}
	release()
}

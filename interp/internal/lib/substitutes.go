package lib

import (
	"fmt"
	"log"
	"sync"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// substitutes replaces, by full name, the library functions that would end the
// process or that an interrupt could not stop.
var substitutes = map[string]any{
	"os.Exit":                 rt.Exit,
	"time.Sleep":              rt.Sleep,
	"log.Fatal":               func(v ...any) { fatal(log.Default(), fmt.Sprint(v...)) },
	"log.Fatalf":              func(format string, v ...any) { fatal(log.Default(), fmt.Sprintf(format, v...)) },
	"log.Fatalln":             func(v ...any) { fatal(log.Default(), fmt.Sprintln(v...)) },
	"(*log.Logger).Fatal":     func(l *log.Logger, v ...any) { fatal(l, fmt.Sprint(v...)) },
	"(*log.Logger).Fatalf":    func(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) },
	"(*log.Logger).Fatalln":   func(l *log.Logger, v ...any) { fatal(l, fmt.Sprintln(v...)) },
	"(*sync.Mutex).Lock":      func(m *sync.Mutex) { lock(m.TryLock, m.Lock, m.Unlock) },
	"(*sync.RWMutex).Lock":    func(m *sync.RWMutex) { lock(m.TryLock, m.Lock, m.Unlock) },
	"(*sync.RWMutex).RLock":   func(m *sync.RWMutex) { lock(m.TryRLock, m.RLock, m.RUnlock) },
	"(*sync.Mutex).Unlock":    func(m *sync.Mutex) { unlock(m.TryLock, m.Unlock, m.Unlock, "unlock of unlocked mutex") },
	"(*sync.RWMutex).Unlock":  func(m *sync.RWMutex) { unlock(m.TryRLock, m.RUnlock, m.Unlock, "Unlock of unlocked RWMutex") },
	"(*sync.RWMutex).RUnlock": func(m *sync.RWMutex) { unlock(m.TryLock, m.Unlock, m.RUnlock, "RUnlock of unlocked RWMutex") },
}

func fatal(l *log.Logger, message string) {
	l.Print(message)
	rt.Exit(1)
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

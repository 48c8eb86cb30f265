package files

import "sync"

var overwrites sync.RWMutex

// BeginOverwrite marks a change in place, which an exit before end is called would leave half done.
func BeginOverwrite() (end func()) {
	overwrites.RLock()
	return overwrites.RUnlock
}

// EndOverwrites waits for those under way, such as an abandoned cell's, and lets no more begin. The process should then exit.
func EndOverwrites() { overwrites.Lock() }

package device

import (
	"fmt"
	"sync"
)

// A Shortage is a lack of the host's memory, which its devices share with each other and with Go's heap. Sizes are in bytes.
type Shortage struct{ Needed, InUse, Limit int }

func (s *Shortage) Error() string {
	return fmt.Sprintf("out of memory: cannot allocate %d MB with %d MB of %d MB in use", s.Needed>>20, s.InUse>>20, s.Limit>>20)
}

// hostPools has as its keys each *pool that has taken some of the host's memory.
var hostPools sync.Map

// Reclaim gives back to the system all of the host's memory that pools hold and nothing uses.
func Reclaim() {
	for p := range hostPools.Range {
		p := p.(*pool)
		p.Lock()
		p.reclaim()
		p.Unlock()
	}
}

package flat

import (
	"slices"
	"sync"
	"weak"
)

// cellsPerSweep is how many cells a function may go uncalled, at least, and stay compiled.
const cellsPerSweep = 64

var compiled struct {
	sync.Mutex
	programs []weak.Pointer[Program]
	cells    int
}

func (p *Program) noteCompiled() {
	compiled.Lock()
	defer compiled.Unlock()
	compiled.programs = append(compiled.programs, weak.Make(p))
}

// Sweep is called once for each cell. It frees yaegi's form of the functions that have not run
// lately, some 40 kB each: a type is never freed, and would keep that of its methods for good.
func Sweep() {
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.cells++; compiled.cells%cellsPerSweep != 0 {
		return
	}
	compiled.programs = slices.DeleteFunc(compiled.programs, func(pointer weak.Pointer[Program]) bool {
		p := pointer.Value()
		if p != nil && p.used.Swap(false) {
			return false
		}
		if p != nil {
			p.run.Store(nil)
		}
		return true
	})
}

// Package device is what front ends know of any back end: how to find one,
// hold memory on it, and compile and launch kernels.
package device

import (
	"errors"
	"fmt"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
)

// A Backend is one kind of hardware, or one way to drive it.
type Backend interface {
	Caps() Caps
	// Alloc returns memory with any contents.
	Alloc(bytes int) (Buffer, error)
	// Source returns the code that Compile would build for a kernel that has been through the passes.
	Source(k *ir.Kernel) (text, language string)
	// Compile builds such kernels together, and returns an Executable for each.
	Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]Executable, error)
}

// Caps is what schedules and passes may ask about a back end.
type Caps struct {
	passes.Target
	Detail    string // for people: the compiler, the chip
	Registers int    // how many vectors it holds at once
	Threads   int    // how many tasks it runs at once
	// StreamsFrom is the size of result for which streaming stores pay, or zero if they never do.
	StreamsFrom int
	Memory      int // how many bytes it can hold
	// FullSpeed is set if it runs the host's own machine code, so that falling back to it costs no speed.
	FullSpeed bool

	// Apart is set if its buffers are not the host's memory, so that a launch needs copies.
	Apart bool
	// Dedicated is set if its memory takes none of the host's, so that garbage may lie there for longer.
	Dedicated bool
	// Lacks has the kinds that it can store but not compute with.
	Lacks []ir.Kind
	// LacksWideAtomics is set if it has no atomics on 64 bits.
	LacksWideAtomics bool
	// Unstoppable is set if an interrupt never reaches a work group that has started.
	Unstoppable bool
	// Limits on one buffer's bytes, and on a kernel's Argument buffers. Zero is no limit.
	LargestBuffer, MostBuffers int
}

// A Buffer is memory on a device.
type Buffer interface {
	Read(dst []byte, offset int) error
	Write(src []byte, offset int) error
	Free()
}

// A Copier is a Buffer that some others can be copied into without the host's help.
type Copier interface {
	// CopyFrom does nothing, and says so, if src is not one of those.
	CopyFrom(src Buffer, bytes int) (done bool, err error)
}

// A Collector is a Backend whose small buffers can be part of Go's own heap, and so need no pool.
type Collector interface {
	// Collected returns such a block, or nil if that is too many bytes.
	Collected(bytes int) *Block
}

// Several is a Backend that is the first of its kind on a machine that may have more.
type Several interface {
	Count() int
	// Open opens the one with that ordinal, from 1 to Count()-1.
	Open(ordinal int) (Backend, error)
}

// ErrLost is wrapped by the errors of a device that can do nothing more in this process.
var ErrLost = errors.New("restart the kernel to use this device again")

// An Executable is a compiled kernel.
type Executable interface {
	// Run returns nil, a *Fault, interrupt.Err or the device's own error. A Queue's launch that has no
	// Status may still be running; whatever is asked of the device afterwards happens after it.
	Run(l *Launch) error
}

// A Launch is the arguments of one run of a kernel.
type Launch struct {
	Tasks   int
	Buffers []Buffer // one for each ir.Argument buffer
	Scalars []uint64 // one word for each parameter
	Work    int      // roughly how many simple operations on elements it does in all
	Stop    interrupt.Watch

	receipt Receipt
}

// A Fault is an ir.Check or ir.Bound that failed.
type Fault struct {
	Number int
	Detail int64
	Limit  int64 // of a Bound
}

// FaultIn returns the fault that a launch left in its ir.Kernel.Status, or nil.
func FaultIn(status *[ir.StatusWords]uint32) error {
	if status[ir.StatusFault] == 0 {
		return nil
	}
	wide := func(at int) int64 { return int64(status[at]) | int64(status[at+1])<<32 }
	return &Fault{Number: int(status[ir.StatusFault]) - 1, Detail: wide(ir.StatusDetail), Limit: wide(ir.StatusLimit)}
}

func (f *Fault) Error() string { return fmt.Sprintf("check %d failed on %d", f.Number, f.Detail) }

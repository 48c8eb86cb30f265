// Package machine runs kernels that have been compiled to this processor's own code, by whichever compiler.
package machine

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
)

// A Crew is a team of threads, and what each hands to the kernels that it runs.
type Crew struct {
	team    *host.Team
	threads []thread

	// The launch in progress is kept here, so that making one allocates nothing.
	launching sync.Mutex
	running   *executable
	stop      interrupt.Watch
	args      []uint64
	runner    host.Runner
}

// A call is a C function's address, and then its arguments.
type call [6]uintptr

type thread struct {
	scratch []byte
	detail  [4]int64 // see cprint.Function
	call    call
	_       [64]byte // keeps threads off each other's cache lines
}

// Devices share a crew, or the threads that wait for one's next launch would take cores from the other's.
var crews sync.Map // by size

// Hire returns the crew that has host.Threads threads.
func Hire() (*Crew, error) {
	size, err := host.Threads()
	if err != nil {
		return nil, err
	}
	fresh := &Crew{team: host.NewTeam(size), threads: make([]thread, size)}
	fresh.runner = fresh.run
	crew, _ := crews.LoadOrStore(size, fresh)
	return crew.(*Crew), nil
}

// Idle returns a crew that is only good for its Caps.
func Idle() *Crew {
	size, err := host.Threads()
	if err != nil {
		size = 1
	}
	return &Crew{threads: make([]thread, size)}
}

// Caps describes a device on which c runs code for chip. compiler says, for people, how that is made.
func (c *Crew) Caps(chip Chip, compiler string) device.Caps {
	streamsFrom := 0
	if chip.Streams {
		streamsFrom = 8 << 20
	}
	return device.Caps{
		StreamsFrom: streamsFrom,
		Target:      passes.Target{VectorBytes: chip.VectorBytes, Repacks: chip.Repacks},
		Detail:      fmt.Sprintf("%s, %s, %d threads", compiler, chip.Name, len(c.threads)),
		Registers:   chip.Registers,
		Threads:     len(c.threads),
		FullSpeed:   true,
		Memory:      host.MemoryLimit(),
	}
}

// Executables returns the kernels, given the addresses of functions that are called as a cprint.Function is.
func (c *Crew) Executables(kernels []*ir.Kernel, addresses []uintptr) []device.Executable {
	built := make([]device.Executable, len(kernels))
	for i, k := range kernels {
		_, scratch := k.ScratchLayout()
		built[i] = c.Executable(addresses[i], scratch)
	}
	return built
}

// Executable returns one such function, which needs that many bytes of scratch memory.
func (c *Crew) Executable(address uintptr, scratch int) device.Executable {
	return &executable{crew: c, address: address, scratch: scratch}
}

type executable struct {
	crew    *Crew
	address uintptr
	scratch int
}

func (e *executable) Run(l *device.Launch) error {
	c := e.crew
	c.launching.Lock()
	defer c.launching.Unlock()
	args := c.args[:0]
	for _, buf := range l.Buffers {
		args = append(args, uint64(addressOf(buf.(*host.Buffer).Bytes)))
	}
	c.running, c.stop, c.args = e, l.Stop, append(args, l.Scalars...)
	err := c.team.Run(l, c.runner)
	runtime.KeepAlive(l)
	return err
}

// addressOf is only for memory that is not on a stack, which may move.
func addressOf[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func (c *Crew) run(member, lo, hi int) error {
	e, t := c.running, &c.threads[member]
	if len(t.scratch) < e.scratch {
		t.scratch = host.Aligned(e.scratch)
	}
	t.detail = [...]int64{0, 0, int64(uintptr(unsafe.Pointer(interrupt.Counter()))), int64(c.stop)}
	t.call = call{e.address, addressOf(c.args), uintptr(lo), uintptr(hi), addressOf(t.scratch), addressOf(t.detail[:])}
	switch status := t.call.make(); {
	case status < 0:
		return interrupt.Err
	case status > 0:
		return &device.Fault{Number: int(status) - 1, Detail: t.detail[0], Limit: t.detail[1]}
	}
	return nil
}

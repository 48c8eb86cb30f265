// Package goeval is the GO device: it evaluates kernels in Go and needs nothing installed.
//
// Each instruction becomes a closure that works through a whole vector, and the
// vectors are long, so the cost of calling it is shared among hundreds of lanes. On amd64 the
// commonest operations have loops in assembly, since Go's compiler does not vectorise.
// Those are only shortcuts: the Go code defines every operation, and a test holds each loop to it.
package goeval

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
)

// Shorter vectors leave the cost of each call showing; with longer ones, a loop body no longer fits a first-level cache.
const (
	vectorBytes = 2048
	registers   = 32
)

type backend struct {
	host.Memory
	team    *host.Team
	loops   loopTable
	scratch [][]byte // by thread; the team runs one launch at a time, so kernels share it
}

// Open returns the back end.
func Open() (device.Backend, error) {
	threads, err := host.Threads()
	if err != nil {
		return nil, err
	}
	return &backend{team: host.NewTeam(threads), loops: hostLoops(), scratch: make([][]byte, threads)}, nil
}

func (b *backend) Caps() device.Caps {
	return device.Caps{
		Target:    passes.Target{VectorBytes: vectorBytes, PaysPerLane: true},
		Detail:    "evaluated in Go on " + runtime.GOARCH,
		Registers: registers,
		Threads:   len(b.scratch),
		Memory:    host.MemoryLimit(),
	}
}

func (*backend) Source(k *ir.Kernel) (text, language string) { return k.String(), "ir" }

func (b *backend) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	built := make([]device.Executable, len(kernels))
	for i, k := range kernels {
		if stop.Raised() {
			return nil, interrupt.Err
		}
		e := &executable{backend: b, plan: newPlan(k, b.loops), machines: make([]*machine, len(b.scratch))}
		e.machines[0], e.runner = newMachine(e.plan), e.runTasks
		built[i] = e
	}
	return built, nil
}

type executable struct {
	sync.Mutex
	backend  *backend
	plan     *plan
	machines []*machine  // by thread, each made when first needed
	runner   host.Runner // runTasks, bound once so that a launch allocates nothing
	launch   device.Launch
}

func (e *executable) Run(l *device.Launch) error {
	e.Lock()
	defer e.Unlock()
	e.launch = *l
	err := e.backend.team.Run(l, e.runner)
	e.launch = device.Launch{}
	return err
}

// A halt is the panic that ends a task early.
type halt struct{ err error }

func (e *executable) runTasks(thread, lo, hi int) (err error) {
	if e.machines[thread] == nil {
		e.machines[thread] = newMachine(e.plan)
	}
	if len(e.backend.scratch[thread]) < e.plan.scratchBytes {
		e.backend.scratch[thread] = host.Aligned(e.plan.scratchBytes)
	}
	m := e.machines[thread]
	defer func() {
		m.unbind()
		switch cause := recover().(type) {
		case nil:
		case halt:
			err = cause.err
		default: // nothing above a team's thread would catch it
			err = fmt.Errorf("a bug in Kiln: kernel %s: %v", e.plan.Name, cause)
		}
	}()
	m.bind(&e.launch, e.backend.scratch[thread])
	for m.task = lo; m.task < hi; m.task++ {
		m.body.run()
	}
	return nil
}

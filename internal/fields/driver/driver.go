// Package driver turns a routine into a plan of launches, and runs it.
//
//	var sum float32                   Go:      sets sum in the state memory
//	for t := 0; t < steps; t++ {      Go:      the loop, since it holds launches
//	  g := gravity.At() * dt          launch:  one task; leaves the cell's value in the state memory
//	  for i := range v {              launch:  many tasks, each a Lanes loop over a chunk
//	    v[i] += g; sum += v[i]                 with a sum of its own
//	  }
//	}
//	return sum                        Go:      reads the state memory
//
// Pure instructions belong to no step: whichever needs one computes it again, from
// parameters and from what earlier steps left in the state memory.
package driver

import (
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/adjoint"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Plan is a routine as one device runs it. Several goroutines may run it at once.
type Plan struct {
	plain    *schedule
	recorded func() *recording
	frames   sync.Pool
}

// A Call is the arguments and results of one run.
type Call struct {
	Params  []uint64
	Fields  []*storage.Field // by Root.Number
	Bytes   [][]byte         // by Root.Number, for Go's own memory; Run puts a Returned root's memory here
	Results []uint64         // of length Routine.Results; Run fills it
	Stop    interrupt.Watch
	// Warn is called each time that a loop which is not Quiet runs in order. It may be nil.
	Warn func(routine.Warning)
}

// Compile plans r, and builds the launches that it expects to need. It appends to r.Faults.
func Compile(r *routine.Routine, d *device.Device, stop interrupt.Watch) (*Plan, error) {
	host, err := hostFor(d)
	if err != nil {
		return nil, err
	}
	f := study(r, d)
	p := &Plan{plain: newSchedule(f, d, host, false)}
	p.recorded = sync.OnceValue(func() *recording { return newRecording(f, host) })
	p.frames.New = func() any { return p.plain.newFrame() }
	if adjoint.Recording() != nil {
		return p, nil // the tape compiles its own forms of the kernels
	}
	if err := p.plain.expected.build(stop); err != nil {
		return nil, err
	}
	return p, nil
}

// hostFor returns the device that does what d cannot.
func hostFor(d *device.Device) (*device.Device, error) {
	if isGrouped(d) {
		return device.Host()
	}
	return d, nil
}

// Run returns nil, interrupt.Err, a *device.Fault numbered as in the routine's Faults, or another error.
// After an error, what was written before stays written.
func (p *Plan) Run(c *Call) error {
	if tape := adjoint.Recording(); tape != nil {
		return p.recorded().record(tape, c)
	}
	f := p.frames.Get().(*frame)
	err := p.plain.run(f, c)
	f.release()
	p.frames.Put(f)
	return err
}

func (s *schedule) run(f *frame, c *Call) error {
	f.Call, f.effort = c, effort{}
	clear(f.words[:s.Results])
	copy(f.words[s.Results:], c.Params)
	for _, root := range s.Roots {
		if root.Layout != nil && c.Fields[root.Number] != nil {
			f.memories[root.Tree] = c.Fields[root.Number].Memory()
		} else if root.Layout == nil && !root.Local {
			f.memories[root.Number] = storage.Wrap(c.Bytes[root.Number])
		}
	}
	var err error
	if s.device.Caps.Apart {
		err = s.runApart(f)
	} else {
		err = s.steps.run(f)
	}
	if err != nil {
		return err
	}
	for n, kind := range s.resultKinds {
		if kind != ir.Void {
			c.Results[n] = f.read(slot(n), kind)
		}
	}
	return nil
}

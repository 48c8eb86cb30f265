package driver

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/adjoint"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A recording is a routine as it runs under a tape. There, Go leaves variables to the launches, floats
// pass between launches only through memory, and no memory is used for a second call.
type recording struct {
	*schedule
	carried string                       // one way in which Go hands floats to the routine, if there is any
	written map[*routine.Root]origin.Pos // where it writes floats that Go will see
}

func newRecording(f *facts, host *device.Device) *recording {
	r := &recording{schedule: newSchedule(f, host, host, true), written: map[*routine.Root]origin.Pos{}}
	f.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Param && v.Type.IsFloat() && f.live[v] {
			r.carried = "a float argument or notebook variable of the kernel " + f.Name
		}
		if !f.live[v] || !f.is(v, routine.Read, routine.Write, routine.Update) {
			return
		}
		a := f.Action(v)
		if _, kind := f.place(v); !kind.IsFloat() || a.Root.Layout != nil {
			return
		}
		if a.Verb != routine.Write && !a.Root.Local {
			r.carried = a.Root.Name + " in the kernel " + f.Name
		}
		if a.Verb != routine.Read && isSeenByGo(a.Root) {
			r.written[a.Root] = a.Pos
		}
	})
	return r
}

func (r *recording) record(tape *adjoint.Tape, c *Call) error {
	if r.carried != "" {
		tape.Carry(r.carried, r.Pos)
	}
	f := r.newFrame()
	f.tape = tape
	err := r.run(f, c) // the caller may recover from a fault, and use what was written before it
	for n, kind := range r.resultKinds {
		if kind.IsFloat() && err == nil {
			tape.Escape(f.memories[r.state], n*wordSize, kind.Size(), "the result of "+r.Name, r.Pos)
		}
	}
	for _, root := range r.Roots {
		if at, ok := r.written[root]; ok && f.memories[root.Number] != nil {
			m := f.memories[root.Number]
			tape.Escape(m, 0, m.Reserved(), "the write to "+root.Name, at)
		}
	}
	return err
}

func (l *launch) record(f *frame, args device.Launch, bill device.Bill) error {
	memories := make([]*storage.Memory, len(l.buffers))
	for i, a := range l.buffers {
		memories[i] = f.memories[a.memory]
	}
	args.Scalars = slices.Clone(args.Scalars)
	return f.tape.Run(l.kernel, memories, args, bill, l.batch.schedule.Faults...)
}

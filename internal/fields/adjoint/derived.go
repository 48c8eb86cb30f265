package adjoint

import (
	"runtime"
	"sync"
	"weak"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Below this much work a launch is not shared among threads.
const leastSharedWork = 1 << 17

// atomicCost is about how many plain instructions take as long as one atomic addition of floats.
var atomicCost = 100

// A derived is what a tape must know about a kernel, and the kernels that come from it.
// It does not refer to the original, so that it can go when that does.
type derived struct {
	arguments []usage
	cost      cost
	// ordered is set if the derivative depends on the order of the tasks.
	ordered       bool
	shared, alone *form // made when a launch first needs them
	plain         programs
}

// A usage is what a kernel does with one Argument buffer.
type usage struct{ writes, writesFloat bool }

// A form is a forward kernel, and the ways to undo it.
type form struct {
	isAlone                        bool // one task does the work of all
	forward, reverse, reverseAlone *code
	alarms                         []alarm
	reverseCost                    cost
	taskBytes                      int   // of tape
	shadowed                       []int // the numbers of the Argument buffers that have shadows, in the shadows' order
}

// A code is a derived kernel.
type code struct {
	kernel *ir.Kernel
	programs
}

// programs spares each launch the device's own look-up, which prints the kernel.
type programs struct{ byDevice sync.Map }

// find returns a program that may not be compiled yet. k is always the same.
func (ps *programs) find(on *device.Device, k *ir.Kernel) (*device.Program, error) {
	if p, ok := ps.byDevice.Load(on); ok {
		return p.(*device.Program), nil
	}
	p, err := on.Program(k)
	if err == nil {
		ps.byDevice.Store(on, p)
	}
	return p, err
}

// derivations has an entry for each kernel, for as long as that lives.
var derivations sync.Map // weak.Pointer[ir.Kernel] to *derived

func derive(k *ir.Kernel) *derived {
	key := weak.Make(k)
	if known, ok := derivations.Load(key); ok {
		return known.(*derived)
	}
	d := &derived{arguments: make([]usage, k.Count(ir.Argument)), cost: costOf(k)}
	needsOrder := orderMatters(k)
	k.Body.Walk(func(v *ir.Value) {
		d.ordered = d.ordered || v.Op == ir.Atomic && needsOrder(v)
		if v.Op.Writes() && v.Buffer.Space == ir.Argument {
			u := &d.arguments[v.Buffer.Number]
			u.writes, u.writesFloat = true, u.writesFloat || writesFloat(v)
		}
	})
	derivations.Store(key, d)
	runtime.AddCleanup(k, func(key weak.Pointer[ir.Kernel]) { derivations.Delete(key) }, key)
	return d
}

// formFor returns the best form of the original k for a launch. Only the tape that is recording may ask.
func (d *derived) formFor(k *ir.Kernel, l *device.Launch, threads int, faults []routine.Fault) *form {
	known, alone := &d.shared, d.ordered || d.cost.atomics > 0 && !d.cost.paysToShare(l, threads)
	if alone {
		known = &d.alone
	}
	if *known == nil {
		s := newStudy(order(k, alone))
		s.nameOperations(faults)
		*known = newForm(s, alone)
	}
	return *known
}

func newForm(s *study, alone bool) *form {
	// The reverse comes first, since it decides what the forward keeps.
	f := &form{isAlone: alone, reverseAlone: &code{kernel: reverseKernel(s, true)}}
	if !alone {
		f.reverse = &code{kernel: reverseKernel(s, false)}
		f.reverseCost = costOf(f.reverse.kernel)
	}
	f.forward, f.taskBytes, f.alarms = &code{kernel: forwardKernel(s)}, s.frames[nil].bytes, s.alarms
	for _, buf := range s.shadowed {
		if buf.Space == ir.Argument {
			f.shadowed = append(f.shadowed, buf.Number)
		}
	}
	return f
}

// reverseFor returns the quicker way to undo a launch of the forward kernel, and its number of tasks.
func (f *form) reverseFor(l *device.Launch, threads int) (c *code, tasks int) {
	if f.isAlone || !f.reverseCost.paysToShare(l, threads) {
		return f.reverseAlone, 1
	}
	return f.reverse, l.Tasks
}

// A cost counts a kernel's instructions, and the atomics on floats among them.
type cost struct{ size, atomics int }

func costOf(k *ir.Kernel) (c cost) {
	k.Body.Walk(func(v *ir.Value) {
		if c.size++; isFloatAtomic(v) {
			c.atomics++
		}
	})
	return c
}

// paysToShare reports whether several threads with atomics are quicker than one without.
func (c cost) paysToShare(l *device.Launch, threads int) bool {
	return l.Work >= leastSharedWork && c.size+atomicCost*c.atomics < min(threads, l.Tasks)*c.size
}

package adjoint

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// tapeLimit is how many bytes a tape may hold.
var tapeLimit = sync.OnceValue(func() int { return host.MemoryLimit() / 2 })

// A Tape records one run of Backward's forward function. It takes one launch at a time.
type Tape struct {
	mu      sync.Mutex
	device  *device.Device
	stop    interrupt.Watch
	memory  *area // see frames.go
	shadows shadows
	steps   []step
	watch
	ended bool
}

// A step is a launch to undo, or else bytes that Go overwrote.
type step struct {
	reverse *code
	launch  device.Launch // of the reverse, without Buffers
	bill    device.Bill   // of the forward launch
	shadows []*area
	alarms  []alarm // of the reverse
	cuts    []span  // of the one shadow
}

var recording atomic.Pointer[Tape]

// Recording returns nil unless Backward's forward function is running.
func Recording() *Tape { return recording.Load() }

func newTape() (*Tape, error) {
	d, err := device.Host()
	if err != nil {
		return nil, err
	}
	t := &Tape{device: d, stop: interrupt.Begin(), shadows: shadows{of: map[*storage.Memory]*area{}}, watch: watch{kept: map[place]bool{}}}
	if t.memory, err = newArea(tapeLimit(), true); err != nil {
		return nil, err
	}
	*t.header(usedWord) = headerBytes
	return t, nil
}

func (t *Tape) header(word int) *int64 { return (*int64)(unsafe.Pointer(&t.memory.Bytes[8*word])) }

// end stops recording. Launches that other goroutines had already meant for this tape run plainly.
func (t *Tape) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
}

func (t *Tape) free() {
	t.memory.free()
	t.shadows.free()
	t.steps = nil
}

// Run stands in for one launch of k, which is scalar IR before the passes, and lends and settles the
// memories: one for each Argument buffer. A gradient that it cannot follow is not its error, but Backward's.
// The faults are those that k's checks are numbered by.
func (t *Tape) Run(k *ir.Kernel, memories []*storage.Memory, l device.Launch, bill device.Bill, faults ...routine.Fault) error {
	d, at := derive(k), bill.Origin
	l.Buffers = nil
	for i, m := range memories {
		buffer, err := m.Lend(d.arguments[i].writes)
		if err != nil {
			return err
		}
		if l.Buffers = append(l.Buffers, buffer); d.arguments[i].writes {
			defer t.noteSettled(m)
			defer m.Settle()
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended || t.refusal != nil {
		return t.launch(&d.plain, k, &l, bill)
	}
	t.beforeLaunch(memories, at)
	defer t.afterLaunch(d, memories, at)
	if !slices.ContainsFunc(memories, func(m *storage.Memory) bool { return t.shadows.of[m] != nil }) {
		return t.launch(&d.plain, k, &l, bill)
	}
	err := t.record(d, d.formFor(k, &l, t.device.Caps.Threads, faults), memories, l, bill)
	if fault := (*device.Fault)(nil); errors.As(err, &fault) && fault.Number == tapeFull {
		err = t.fullError(at)
	}
	if err != nil {
		t.refuse(fmt.Errorf("forward went on after the kernel%s had failed half-way (%w)", where(at), err))
	}
	return err
}

func (t *Tape) launch(ps *programs, k *ir.Kernel, l *device.Launch, bill device.Bill) error {
	p, err := ps.find(t.device, k)
	if err == nil {
		err = t.device.Compile([]*device.Program{p}, []origin.Pos{bill.Origin}, l.Stop)
	}
	if err != nil {
		return err
	}
	return p.Launch(l, bill)
}

func (t *Tape) record(d *derived, f *form, memories []*storage.Memory, l device.Launch, bill device.Bill) error {
	s := step{bill: bill, alarms: f.alarms}
	for _, n := range f.shadowed {
		sh, err := t.shadows.need(memories[n], d.arguments[n].writes)
		if err != nil {
			return err
		}
		s.shadows = append(s.shadows, sh)
	}
	tasks := l.Tasks
	if f.isAlone {
		l.Tasks = 1
	}
	used, limit := t.header(usedWord), tapeLimit()-t.shadows.passing
	first := *used
	if *used += int64(ints.RoundUp(l.Tasks*f.taskBytes, ir.ScratchAlignment)); *used > int64(limit) {
		return t.fullError(bill.Origin)
	}
	// These are the extras of frames.go.
	l.Scalars = append(slices.Clip(l.Scalars), uint64(tasks), uint64(l.Tasks), uint64(first), uint64(f.taskBytes), uint64(limit))
	s.launch = device.Launch{Scalars: l.Scalars, Work: l.Work, Stop: t.stop}
	s.reverse, s.launch.Tasks = f.reverseFor(&l, t.device.Caps.Threads)
	t.steps = append(t.steps, s)
	return t.launchStep(&s, f.forward, l)
}

// launchStep runs one of a step's kernels, with its shadows and the tape after l's own buffers.
func (t *Tape) launchStep(s *step, c *code, l device.Launch) error {
	for _, sh := range s.shadows {
		l.Buffers = append(l.Buffers, &sh.Buffer)
	}
	l.Buffers = append(l.Buffers, &t.memory.Buffer)
	return t.launch(&c.programs, c.kernel, &l, s.bill)
}

func (t *Tape) fullError(at origin.Pos) error {
	return fmt.Errorf("field.Backward: the kernel%s filled the tape, which may take %d MiB (about half of the memory), after %d launches; "+
		"take fewer steps in one Backward, or use float32 or smaller fields", where(at), tapeLimit()>>20, len(t.steps))
}

// compileReverses builds them all together, which is much quicker than one by one.
func (t *Tape) compileReverses() error {
	var programs []*device.Program
	var origins []origin.Pos
	seen := map[*code]bool{}
	for _, s := range t.steps {
		if s.reverse == nil || seen[s.reverse] {
			continue
		}
		p, err := s.reverse.find(t.device, s.reverse.kernel)
		if err != nil {
			return err
		}
		seen[s.reverse], programs, origins = true, append(programs, p), append(origins, s.bill.Origin)
	}
	return t.device.Compile(programs, origins, t.stop)
}

// rewind undoes every step. The shadows hold the adjoints of the end before, and those of the start after.
func (t *Tape) rewind() error {
	if err := t.compileReverses(); err != nil {
		return err
	}
	for i := range slices.Backward(t.steps) {
		s := &t.steps[i]
		if s.reverse == nil {
			for _, cut := range s.cuts {
				s.shadows[0].clear(cut)
			}
			continue
		}
		if err := t.launchStep(s, s.reverse, s.launch); err != nil {
			return explain(err, s.alarms)
		}
	}
	return nil
}

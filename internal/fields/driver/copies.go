package driver

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

const (
	// An atomic update takes as long as merging this many elements of a copy,
	elementsPerUpdate = 8
	// and so few are merged in no time.
	fewElements = 1 << 14
	// mostCopyBytes is how much memory the copies for one loop may take.
	mostCopyBytes   = 256 << 20
	copiesPerThread = 4
)

// privateCopies spares a histogram, or particles that scatter to a grid, their atomics. Each task
// updates its own copy of the target's memory, which starts full of the operation's identity. A second
// launch merges the copies into the target, in order, and leaves them as they started.
type privateCopies struct {
	perTask
	target  memory
	kind    ir.Kind
	op      ir.Op
	actions []*ir.Value

	merging         *launch
	grid            *grid
	elements, count slot
}

func (p *parallelLoop) planCopies() {
	if !p.recording && p.device.Caps.Threads > 1 {
		p.findCopies()
	}
}

func (p *parallelLoop) findCopies() {
	all, gathered := p.inside(p.loop), p.gatherable(p.loop)
	for _, v := range all {
		a := p.Action(v)
		if !p.is(v, routine.Update) || a.Root.IsSparse() || slices.Contains(gathered, v) || !p.verdict(p.loop).Race(v).Value || !p.commutes(v, all) {
			continue
		}
		c := &privateCopies{target: memoryOf(a.Root), kind: operand(v).Type.Kind, op: a.GatherOp()}
		if i := slices.IndexFunc(p.copies, func(d *privateCopies) bool { return c.target == d.target && c.kind == d.kind && c.op == d.op }); i >= 0 {
			c = p.copies[i]
		} else {
			c.perTask, p.copies = perTask{p.newMemory(), p.newSlot()}, append(p.copies, c)
		}
		c.actions = append(c.actions, v)
	}
}

// expectsCopies guesses what copiesWorthHaving will say, which saves compiling the other kernel.
func (p *parallelLoop) expectsCopies() bool {
	elements, updates := 0.0, 0.0
	for _, c := range p.copies {
		for _, v := range c.actions {
			turns := 1.0
			for outer := v; outer != p.loop; {
				if outer = p.parent[outer]; isLoop(outer) {
					turns *= p.fixedTurns(outer, math.Inf(1))
				}
			}
			updates += turns
		}
		if layout := p.Action(c.actions[0]).Root.Layout; layout != nil {
			cells := 1.0
			for _, n := range layout.Shape {
				cells *= float64(n)
			}
			elements += cells
		}
	}
	return elements*float64(p.device.Caps.Threads) <= updates*elementsPerUpdate+fewElements
}

// copiesWorthHaving returns how many tasks should have copies, or zero if atomics are quicker.
func (p *parallelLoop) copiesWorthHaving(f *frame, work tally, wanted int) int {
	if len(p.copies) == 0 {
		return 0
	}
	elements, bytes := 1, 0
	for _, c := range p.copies {
		size := f.memories[c.target].Reserved()
		elements, bytes = elements+size/c.kind.Size(), bytes+size
	}
	threads := p.device.Caps.Threads
	copies := min(wanted, threads)
	if float64(copies*elements) > work.updates*elementsPerUpdate+fewElements || copies*bytes > mostCopyBytes {
		return 0
	}
	// Where copies cost next to nothing, more of them even out the threads.
	if more := copiesPerThread * threads; more <= wanted && float64(more*elements*elementsPerUpdate) <= work.updates && more*bytes <= mostCopyBytes {
		return more
	}
	return copies
}

func (w *writer) redirect(copies []*privateCopies) {
	for _, c := range copies {
		for _, v := range c.actions {
			w.redirected[v] = c
		}
	}
}

func (c *privateCopies) prepare(f *frame, tasks int) {
	size := partSize(f.memories[c.target].Reserved())
	f.set(c.words, size/wordSize)
	m := f.spare[c.memory]
	delete(f.spare, c.memory)
	if m == nil || m.Reserved() < size*tasks {
		bytes := host.Aligned(size * tasks)
		if identity := c.op.Identity(c.kind); identity != 0 {
			word := binary.LittleEndian.AppendUint64(nil, identity)
			for filled := copy(bytes, word[:c.kind.Size()]); filled < len(bytes); {
				filled += copy(bytes[filled:], bytes[:filled])
			}
		}
		m = storage.Wrap(bytes)
	}
	f.memories[c.memory] = m
}

func (c *privateCopies) planMerge(s *schedule, pos origin.Pos) {
	c.grid, c.elements, c.count = s.newGrid([]*ir.Value{nil}, 0), s.newSlot(), s.newSlot()
	c.merging = s.newLaunch("merge", pos, nil, c.writeMerge)
}

func (c *privateCopies) writeMerge(w *writer) {
	target, copies := w.buffer(c.target), w.buffer(c.memory)
	identity := w.Word(ir.Scalar(c.kind), c.op.Identity(c.kind))
	stride, count := w.element(w.index(c.words), c.kind), w.index(c.count)
	w.loops(c.grid.spans(w, []*ir.Value{w.index(c.elements)}), 0, true, func(index []*ir.Value) {
		w.For(w.Index(0), count, 1, func(n *ir.Value) {
			at := w.Add(w.Mul(n, stride), index[0])
			x := w.LoadAs(c.kind, copies, at)
			// What was never updated may be of another kind, and must not be touched.
			w.If(w.Op(ir.Ne, x, identity), func() {
				w.Store(target, index[0], w.Op(c.op, x, w.LoadAs(c.kind, target, index[0])))
				w.Store(copies, at, identity)
			}, nil)
		})
	})
}

func (c *privateCopies) merge(f *frame, copies int) error {
	elements := f.memories[c.target].Reserved() / c.kind.Size()
	if elements == 0 {
		return nil
	}
	f.set(c.elements, elements)
	f.set(c.count, copies)
	n := float64(elements * copies)
	work := tally{ops: 4 * n, bytes: n * float64(c.kind.Size())}
	tasks := c.grid.cut(f, []int{elements}, tasksFor(work, c.grid.caps))
	// This is short, and an interrupted loop must keep its updates too.
	if err := c.merging.runUntil(interrupt.Begin(), f, tasks, work); err != nil {
		return err
	}
	if f.spare == nil {
		f.spare = map[memory]*storage.Memory{}
	}
	f.spare[c.memory] = f.memories[c.memory]
	return nil
}

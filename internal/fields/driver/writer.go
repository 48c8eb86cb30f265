package driver

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/depend"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A writer turns some of a routine's instructions into the kernel of one launch.
type writer struct {
	*ir.Copier
	*schedule
	device  *device.Device
	launch  *launch
	cells   *storage.Emitter
	buffers map[memory]*ir.Buffer
	params  map[scalar]*ir.Value

	task        *parallelLoop      // nil in a launch of one task
	some        *someTurns         // if the launch is only a part of a loop
	alone       bool               // no other thread runs the kernel at the same time
	vectorLoops map[*ir.Value]bool // the nested Ranges that become Lanes loops
	racing      []*depend.Verdict  // of the Ranges around this point whose turns do not follow each other
	turnKey     []*ir.Value        // orders the turns of the task's loop
	shared      map[*ir.Value]bool // the variables that tasks change in the state memory
	fixed       map[*ir.Value]bool // the variables that tasks only read, whose copies are plain values

	gathering  map[*ir.Value]*accumulator
	redirected map[*ir.Value]*privateCopies
	binned     map[*ir.Value]*ir.Buffer // the Updates that go to a work group's own bins
	totals     map[*ir.Value]memory     // the Combines of which each work group leaves its total there
	scratch    map[*routine.Root]map[ir.Kind]*ir.Buffer
}

func (s *schedule) writeKernel(l *launch) {
	b := ir.NewBuilder(l.name)
	cells := storage.NewEmitter(b, s.outOfMemory)
	if l.batch.device.Caps.Apart {
		cells = storage.NewMirrorEmitter(b, s.outOfRoom, l.batch.device.Caps)
	}
	w := &writer{
		schedule: s, device: l.batch.device, launch: l, cells: cells, alone: true,
		binned: map[*ir.Value]*ir.Buffer{}, totals: map[*ir.Value]memory{},
		buffers: map[memory]*ir.Buffer{}, params: map[scalar]*ir.Value{},
		shared: map[*ir.Value]bool{}, fixed: map[*ir.Value]bool{}, gathering: map[*ir.Value]*accumulator{},
		redirected: map[*ir.Value]*privateCopies{}, scratch: map[*routine.Root]map[ir.Kind]*ir.Buffer{},
	}
	w.Copier = &ir.Copier{Builder: b, Rule: w.rule, Outside: w.outside}
	l.buffers, l.scalars = nil, nil
	l.write(w)

	private := map[*ir.Buffer]bool{}
	for _, c := range w.redirected {
		private[w.buffers[c.memory]] = true
	}
	l.kernel = b.Kernel()
	l.kernel.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Atomic && (w.alone || private[v.Buffer] || v.Buffer.Space == ir.Scratch) {
			v.Op = ir.Update
		}
		if v.Op.Writes() && v.Buffer.Space == ir.Argument {
			l.buffers[v.Buffer.Number].written = true
		}
	})
}

func (w *writer) buffer(m memory) *ir.Buffer {
	if w.buffers[m] == nil {
		w.buffers[m] = w.Argument(ir.Mixed)
		w.launch.buffers = append(w.launch.buffers, argument{memory: m})
	}
	return w.buffers[m]
}

// param returns what a slot holds when the launch starts.
func (w *writer) param(s scalar) *ir.Value {
	if w.params[s] == nil {
		w.params[s] = w.Param(s.kind)
		w.launch.scalars = append(w.launch.scalars, s)
	}
	return w.params[s]
}

func (w *writer) index(s slot) *ir.Value { return w.param(scalar{s, ir.Index}) }

// element returns the index of the k that starts a word, given as an Index.
func (w *writer) element(word *ir.Value, k ir.Kind) *ir.Value {
	return w.With(ir.Mul, word, int64(wordSize/k.Size()))
}

func (w *writer) storeWord(m memory, word, x *ir.Value) {
	w.Store(w.buffer(m), w.element(word, x.Type.Kind), x)
}

func (w *writer) save(s slot, x *ir.Value) { w.storeWord(w.state, w.Index(int(s)), x) }

func (w *writer) load(v *ir.Value) *ir.Value {
	return w.LoadAs(v.Type.Kind, w.buffer(w.state), w.element(w.Index(int(w.slots[v])), v.Type.Kind))
}

// outside brings in a value from before the launch.
func (w *writer) outside(v *ir.Value) (copied *ir.Value) {
	switch {
	case v.Op == ir.Param:
		copied = w.param(w.scalarOf(v))
	case v.Op.IsPure():
		copied = w.Like(v, v.Type, w.Args(v), nil, nil)
	case w.recording && v.Type.IsFloat():
		copied = w.load(v) // a tape follows floats through memory
	default:
		copied = w.param(scalar{w.slots[v], v.Type.Kind})
	}
	if v.Op == ir.Var && !w.fixed[v] {
		copied = w.Var(copied)
	}
	w.Define(v, copied)
	return copied
}

// supply brings in all that v needs from outside it, here, where every part of v can reach it.
func (w *writer) supply(v *ir.Value) {
	for _, user := range w.whole(v) {
		for _, a := range user.Args {
			if !w.shared[a] && !w.within(a, v) {
				w.Of(a)
			}
		}
	}
}

// shareVariables sorts the outer variables that a parallel loop uses.
func (w *writer) shareVariables(loop *ir.Value) {
	for _, v := range w.inside(loop) {
		if changed := w.ChangedVariable(v); changed != nil && !w.within(changed, loop) {
			w.shared[changed] = true
		} else if v.Op == ir.Get && !w.within(v.Args[0], loop) {
			w.fixed[v.Args[0]] = true
		}
	}
}

// segment writes the only task of a launch, and leaves in the state memory what later steps need.
func (w *writer) segment(values []*ir.Value, some *someTurns) {
	w.some, w.vectorLoops = some, map[*ir.Value]bool{}
	for _, v := range values {
		for _, loop := range w.bestLanes([]*ir.Value{v}).loops {
			w.vectorLoops[loop] = !isGrouped(w.device)
		}
		if w.supply(v); v.Op.IsPure() {
			w.Of(v)
		} else {
			w.Copy(v)
		}
		if s, crosses := w.slots[v]; crosses && v.Op != ir.Var && v.Body == nil {
			w.save(s, w.Of(v))
		}
	}
	saved := map[*ir.Value]bool{}
	for _, v := range w.whole(values...) {
		variable := w.ChangedVariable(v)
		if v.Op == ir.Var {
			variable = v
		}
		if s, crosses := w.slots[variable]; crosses && !saved[variable] && w.Reaches(w.Of(variable)) {
			saved[variable] = true
			w.save(s, w.Get(w.Of(variable)))
		}
	}
}

func (w *writer) rule(_ *ir.Copier, v *ir.Value) (result *ir.Value, done bool) {
	switch {
	case !w.live[v] || v.Op == ir.Bound && w.isAxisBelow(v.Args[0], v.Args[1]):
		return nil, true
	case v.Op == ir.Param:
		return w.outside(v), true
	case v.Op == ir.Get && w.shared[v.Args[0]]:
		return w.load(v.Args[0]), true
	case v.Op == ir.Get && w.fixed[v.Args[0]]:
		return w.Of(v.Args[0]), true
	case v.Op == ir.Set && w.shared[v.Args[0]]:
		w.save(w.slots[v.Args[0]], w.Of(v.Args[1]))
		return nil, true
	case v.Op == ir.Extern:
		return w.action(v), true
	case w.some != nil && v == w.some.loop:
		w.someTurns(v)
		return nil, true
	}
	return nil, false
}

// isAxisBelow reports whether index is that of a Range, perhaps plus a constant, and stays from 0 up to limit.
// Once the Range is cut into chunks, this is much harder to see.
func (f *facts) isAxisBelow(index, limit *ir.Value) bool {
	shift := int64(0)
	if index.Op == ir.Add && index.Args[1].Op == ir.Const {
		index, shift = index.Args[0], int64(index.Args[1].Imm)
	}
	if !f.is(index, routine.Axis) || shift < 0 {
		return false
	}
	length := f.parent[index].Args[f.Action(index).Number]
	return length == limit && shift == 0 || length.Op == ir.Const && limit.Op == ir.Const && int64(length.Imm) <= int64(limit.Imm)-shift
}

func (w *writer) action(v *ir.Value) *ir.Value {
	switch a := w.Action(v); a.Verb {
	case routine.Read:
		return w.read(v)
	case routine.Write:
		w.write(v)
	case routine.Update:
		place, _ := w.place(v)
		return w.update(v, a.Op, w.copiesOf(place), w.Of(operand(v)))
	case routine.Combine:
		return w.update(v, a.Op, nil, w.Of(operand(v)))
	case routine.Activate:
		w.cells.Activate(w.cell(a.Root, w.Args(v)))
	case routine.Deactivate:
		w.cells.Deactivate(w.cell(a.Root, w.Args(v)))
	case routine.IsActive:
		return w.cells.IsActive(w.cell(a.Root, w.Args(v)))
	case routine.Len:
		return w.cells.Len(w.cell(a.Root, w.Args(v)))
	case routine.Append:
		return w.cells.Append(w.cell(a.Root, w.Args(v)), w.race(v))
	case routine.Declare:
		w.declareInTask(v)
	case routine.Print:
		w.print(v)
	case routine.Return:
		w.save(slot(a.Number), w.Of(v.Args[0]))
	case routine.Range:
		w.nestedRange(v)
	case routine.Axis:
		return w.Of(v)
	}
	return nil
}

func (w *writer) copiesOf(values []*ir.Value) []*ir.Value { return w.Args(&ir.Value{Args: values}) }

// nestedRange writes a Range that one task does alone.
func (w *writer) nestedRange(loop *ir.Value) {
	turn := func(index []*ir.Value) { w.turn(loop, index) }
	loopsInside := slices.ContainsFunc(w.inside(loop), isLoop)
	spans := w.wholeSpans(w.indexLengths(loop))
	if w.some != nil && loop == w.some.loop {
		spans[0] = w.some.span(w)
	}
	switch {
	case w.isSparseRange(loop):
		w.visitAll(loop, turn)
	case w.vectorLoops[loop]:
		w.sideBySide(loop, func() { w.loops(spans, lanesAxis(loop.Args), loopsInside, turn) })
	default:
		w.loops(spans, noLanes, loopsInside, turn)
	}
}

func (w *writer) indexLengths(loop *ir.Value) []*ir.Value {
	lengths := w.Args(loop)
	for axis, n := range lengths {
		lengths[axis] = w.Convert(n, ir.Index)
	}
	return lengths
}

// turn writes a Range's body for one index.
func (w *writer) turn(loop *ir.Value, index []*ir.Value) {
	for axis, v := range w.axesOf(loop) {
		w.Define(v, w.Convert(index[axis], ir.Int64))
	}
	w.CopyBlock(loop.Body)
}

package driver

import (
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// race says what may happen at the same time as the action v.
func (w *writer) race(v *ir.Value) (race storage.Race) {
	for _, verdict := range w.racing {
		r := verdict.Race(v)
		race = storage.Race{Value: race.Value || r.Value, Word: race.Word || r.Word}
	}
	return race
}

func (w *writer) cell(root *routine.Root, index []*ir.Value) storage.Cell {
	return storage.Cell{Layout: root.Layout, Buffer: w.buffer(memoryOf(root)), Index: index}
}

// locate returns where a Read, Write or Update is, given the copies of its place's operands.
// The cell has no Layout if it is plain memory.
func (w *writer) locate(v *ir.Value, place []*ir.Value) (storage.Cell, storage.Part) {
	a := w.Action(v)
	_, kind := w.place(v)
	cell := storage.Cell{Layout: a.Root.Layout, Index: place[:a.Axes()]}
	part := storage.Part{Kind: kind, Offset: a.Offset}
	for i, step := range a.Steps {
		part.Strides, part.Steps = append(part.Strides, step.Stride), append(part.Steps, place[a.Axes()+i])
	}
	own := w.regionOf(a.Root)
	if c := w.redirected[v]; c != nil {
		own = &c.perTask
	}
	switch {
	case w.binned[v] != nil:
		cell.Buffer = w.binned[v]
	case own != nil:
		cell.Buffer = w.buffer(own.memory)
		part.Strides, part.Steps = append(part.Strides, wordSize), append(part.Steps, w.Convert(own.start(w), ir.Int64))
	case w.scratch[a.Root] != nil:
		cell.Buffer = w.scratch[a.Root][kind]
	default:
		cell.Buffer = w.buffer(memoryOf(a.Root))
	}
	return cell, part
}

func (w *writer) read(v *ir.Value) *ir.Value {
	cell, part := w.locate(v, w.Args(v))
	if cell.Layout != nil {
		return w.cells.Read(cell, part)
	}
	return w.LoadAs(part.Kind, cell.Buffer, part.Index(w.Builder))
}

func (w *writer) write(v *ir.Value) {
	cell, part := w.locate(v, w.Args(v))
	if x := w.Of(operand(v)); cell.Layout != nil {
		w.cells.Write(cell, part, x, w.race(v))
	} else {
		w.Store(cell.Buffer, part.Index(w.Builder), x)
	}
}

// update combines x into the target of the Update or Combine v, in the cheapest way that is safe.
// It returns the old value, if that is used.
func (w *writer) update(v *ir.Value, op ir.Op, place []*ir.Value, x *ir.Value) *ir.Value {
	if acc := w.gathering[v]; acc != nil {
		acc.gather(w, op, x)
		return nil
	}
	if w.is(v, routine.Combine) {
		return w.combine(v, op, x)
	}
	cell, part := w.locate(v, place)
	if cell.Layout != nil {
		return w.cells.Update(op, cell, part, x, w.race(v))
	}
	at := part.Index(w.Builder)
	if w.race(v).Value {
		return w.Atomic(op, cell.Buffer, at, x)
	}
	old := w.LoadAs(part.Kind, cell.Buffer, at)
	w.Store(cell.Buffer, at, w.Op(op, old, x))
	return old
}

func (w *writer) combine(v *ir.Value, op ir.Op, x *ir.Value) *ir.Value {
	variable := v.Args[0]
	totals, hasTotals := w.totals[v]
	switch {
	case !w.shared[variable]:
		old := w.Get(w.Of(variable))
		w.Set(w.Of(variable), w.Op(op, old, x))
		return old
	case hasTotals:
		w.storeWord(totals, w.Task(), x)
		return nil
	case w.task.sums[v] != nil:
		w.storeWord(w.state, w.With(ir.Add, w.Task(), int64(w.task.sums[v].first)), x)
		return nil
	}
	return w.Atomic(op, w.buffer(w.state), w.element(w.Index(int(w.slots[variable])), x.Type.Kind), x)
}

// A perTask is memory of which each task has a part to itself.
type perTask struct {
	memory memory
	words  slot // in each part
}

// start returns the word at which the running task's part starts.
func (p *perTask) start(w *writer) *ir.Value { return w.Mul(w.Task(), w.index(p.words)) }

// partSize keeps the tasks' parts on different cache lines.
func partSize(bytes int) int { return ints.RoundUp(bytes, ir.ScratchAlignment) }

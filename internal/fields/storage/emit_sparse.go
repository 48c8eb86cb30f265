package storage

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A finding is the address of a cell of a field's innermost sparse level, kept for the next access at the same index.
type finding struct {
	level *level
	grain []int
	index []*ir.Value

	address   address
	point     point     // for the dense levels below
	since     *ir.Value // marks the block in which it was found
	wasActive bool      // at some time during this launch
	isActive  bool      // and no deactivation has been written since
}

func (e *Emitter) recall(c Cell) *finding {
	for _, f := range slices.Backward(e.found) {
		if f.level == c.Layout.grain().level && slices.Equal(f.index, c.Index) && slices.Equal(f.grain, c.Layout.Grain) && e.b.Reaches(f.since) {
			return f
		}
	}
	return nil
}

func (e *Emitter) remember(c Cell, f finding) {
	const most = 64
	f.level, f.grain, f.index, f.since = c.Layout.grain().level, c.Layout.Grain, slices.Clone(c.Index), e.b.Var(e.b.True())
	e.found = append(e.found[max(0, len(e.found)-most):], &f)
}

// findGrain returns the address of a cell of the innermost sparse level.
//
// A cell that has memory keeps it throughout a launch, and holds zeros while it is inactive, so its address is good
// for every later read. Anything else may be out of date inside a later loop, whose end has yet to be seen.
func (e *Emitter) findGrain(c Cell, activate bool) (address, point) {
	b, l, p := e.b, c.Layout, e.pointOf(c)
	switch f := e.recall(c); {
	case f == nil:
	case !activate && (!f.address.unsure || b.InSameTurn(f.since)), f.isActive && b.InSameTurn(f.since):
		return f.address, f.point
	case f.wasActive:
		b.If(b.With(ir.Ne, e.load(c.Buffer, address{offset: dirtyAt}), 0), func() {
			container := e.container(c, p)
			e.activateIf(e.needsActivating(c, container, e.enter(c.Buffer, l.grain(), container, p), p), c, l.sparse, address{})
		}, nil)
		e.remember(c, finding{address: f.address, point: f.point, wasActive: true, isActive: true})
		return f.address, f.point
	}
	container := e.container(c, p)
	a := e.enter(c.Buffer, l.grain(), container, p)
	if activate {
		a = e.activateIf(e.needsActivating(c, container, a, p), c, l.sparse, a)
	}
	e.remember(c, finding{address: a, point: p, wasActive: activate, isActive: activate})
	return a, p
}

func (e *Emitter) int32(n int) *ir.Value { return e.b.Word(ir.Scalar(ir.Int32), uint64(n)) }

func (e *Emitter) load(buf *ir.Buffer, a address) *ir.Value {
	return e.b.LoadAs(ir.Int32, buf, a.index(e.b, ir.Int32))
}

// container returns the address of the innermost sparse level's container.
func (e *Emitter) container(c Cell, p point) address {
	l := c.Layout
	a := address{offset: l.start}
	for i := range l.sparse - 1 {
		a = e.enter(c.Buffer, &l.path[i], a.plus(l.path[i].offset), p)
	}
	return a.plus(l.grain().offset)
}

// enter goes from a container to one of its cells, and activates nothing.
func (e *Emitter) enter(buf *ir.Buffer, s *step, container address, p point) address {
	n := e.number(s, p)
	if !s.hasBlocks() {
		return container.plus(s.cells).step(n, s.cellSize)
	}
	slot, within := e.slot(s.level, n)
	return address{block: e.load(buf, container.plus(s.table).step(slot, 4)), unsure: true}.step(within, s.cellSize)
}

// slot returns which slot leads to cell n, and which cell of the block that is.
func (e *Emitter) slot(v *level, n *ir.Value) (slot, within *ir.Value) {
	b := e.b
	if v.kind == Pointer {
		return n, b.Index(0)
	}
	if v.slots() == 1 {
		return b.Index(0), n
	}
	// A float's exponent is the logarithm. With each second bit of a pair cleared, it cannot round up.
	shifted := b.With(ir.Add, b.Convert(n, ir.Int32), 1<<v.firstChunk)
	thinned := b.Op(ir.And, shifted, b.Op(ir.Not, b.With(ir.Shr, shifted, 1)))
	log := b.With(ir.Sub, b.With(ir.Shr, b.Bitcast(b.Convert(thinned, ir.Float32), ir.Int32), 23), 127)
	return b.Convert(b.With(ir.Sub, log, int64(v.firstChunk)), ir.Index), b.Convert(b.Sub(shifted, b.Op(ir.Shl, e.int32(1), log)), ir.Index)
}

// bit returns the word of a table that has bit n, and that bit.
func (e *Emitter) bit(table address, n *ir.Value) (word address, bit *ir.Value) {
	return table.step(e.quotient(n, 32), 4), e.b.Op(ir.Shl, e.int32(1), e.b.Convert(e.remainder(n, 32), ir.Int32))
}

func (e *Emitter) hasBit(buf *ir.Buffer, table address, n *ir.Value) *ir.Value {
	word, bit := e.bit(table, n)
	return e.b.With(ir.Ne, e.b.Op(ir.And, e.load(buf, word), bit), 0)
}

// isActive asks only the innermost level, since nothing is active under an inactive cell.
func (e *Emitter) isActive(c Cell, container, cell address, p point) *ir.Value {
	switch s := c.Layout.grain(); s.kind {
	case Pointer:
		return cell.exists(e.b)
	case Bitmasked:
		return e.hasBit(c.Buffer, container.plus(s.table), e.number(s, p))
	default:
		return e.b.Op(ir.Lt, e.b.Convert(e.number(s, p), ir.Int32), e.load(c.Buffer, container))
	}
}

func (e *Emitter) needsActivating(c Cell, container, cell address, p point) *ir.Value {
	ready := e.isActive(c, container, cell, p)
	if c.Layout.IsList {
		ready = e.b.Op(ir.And, ready, cell.exists(e.b)) // a list has memory only where it was written
	}
	return e.b.Op(ir.Not, ready)
}

// IsActive returns a Bool.
func (e *Emitter) IsActive(c Cell) *ir.Value {
	if c.Layout.sparse == 0 {
		return e.b.True()
	}
	p := e.pointOf(c)
	container := e.container(c, p)
	return e.isActive(c, container, e.enter(c.Buffer, c.Layout.grain(), container, p), p)
}

// Activate makes a cell active. Like all that changes a tree's tables, it is safe whatever the race.
func (e *Emitter) Activate(c Cell) {
	if c.Layout.sparse > 0 {
		e.findGrain(c, true)
	}
}

// Len returns the length of a list, as an Int64.
func (e *Emitter) Len(c Cell) *ir.Value {
	length := e.load(c.Buffer, e.container(c, e.pointOf(c)))
	return e.b.Convert(e.b.With(ir.Min, length, int64(c.Layout.grain().count)), ir.Int64)
}

// Append makes a list one longer, and returns the new position as an Int64. A full list gives its limit, and stays as it is.
func (e *Emitter) Append(c Cell, race Race) *ir.Value {
	b, l := e.b, c.Layout
	a := e.container(c, e.pointOf(c))
	if slices.ContainsFunc(l.path[:l.sparse-1], func(s step) bool { return s.kind.isSparse() }) {
		a = e.activateIf(b.With(ir.Eq, e.load(c.Buffer, a), 0), c, l.sparse-1, a) // above a list that is not empty, all is active
	}
	e.noteGrowth(c.Buffer)
	index, limit := a.index(b, ir.Int32), e.int32(l.grain().count)
	var old *ir.Value
	if !race.Value {
		old = b.LoadAs(ir.Int32, c.Buffer, index)
		b.Store(c.Buffer, index, b.Op(ir.Min, b.With(ir.Add, old, 1), limit))
	} else {
		old = b.Atomic(ir.Add, c.Buffer, index, e.int32(1))
		b.Rarely(b.Op(ir.Le, limit, old), func() { b.Atomic(ir.Min, c.Buffer, index, limit) })
	}
	return b.Convert(b.Op(ir.Min, old, limit), ir.Int64)
}

// A visit is one block of a list that Survey made, in a kernel.
type visit struct {
	*Emitter
	layout          *Layout
	origin, lengths []*ir.Value // Indices
	first           address
	mask            *ir.Value
}

func (e *Emitter) newVisit(l *Layout, list *ir.Buffer, block *ir.Value) *visit {
	b, axes := e.b, len(l.Shape)
	word := func(n int) *ir.Value {
		return b.LoadAs(ir.Int64, list, b.With(ir.Add, b.With(ir.Mul, block, int64(axes+blockWords)), int64(n)))
	}
	v := &visit{Emitter: e, layout: l}
	for axis := range axes {
		v.origin, v.lengths = append(v.origin, toIndex(b, word(axis))), append(v.lengths, b.Index(l.Grain[axis]))
	}
	v.first = address{}.step(toIndex(b, word(axes+placeWord)), l.grain().cellAlign)
	if l.hasRuns() {
		v.lengths[axes-1], v.mask = toIndex(b, word(axes+countWord)), b.Convert(word(axes+maskWord), ir.Uint32)
	}
	return v
}

// cell runs body for the cell so far into the block along each axis, unless its bit says that it is inactive.
func (v *visit) cell(local []*ir.Value, body func(index []*ir.Value)) {
	b, l := v.b, v.layout
	enter := func(a address, p point) {
		c := Cell{Layout: l, Index: make([]*ir.Value, len(local))}
		for axis, i := range local {
			c.Index[axis] = b.Convert(b.Add(v.origin[axis], i), ir.Int64)
		}
		if !l.IsList {
			v.remember(c, finding{address: a, point: p, wasActive: true})
		}
		body(c.Index)
	}
	if l.IsList || !l.hasRuns() {
		enter(v.first, point{slices.Clone(local), l.Grain})
		return
	}
	i := local[len(local)-1]
	b.If(b.With(ir.Ne, b.With(ir.And, b.Op(ir.Shr, v.mask, b.Convert(i, ir.Uint32)), 1), 0), func() {
		enter(v.first.step(i, l.grain().cellSize), point{slices.Repeat([]*ir.Value{b.Index(0)}, len(local)), l.Grain})
	}, nil)
}

// Visit runs body for each active cell of one block, an Index, of a list that Survey made. The list
// is a Mixed buffer. With lanes set, the innermost loop is an ir.Lanes.
func (e *Emitter) Visit(l *Layout, list *ir.Buffer, block *ir.Value, lanes bool, body func(index []*ir.Value)) {
	b, v, local := e.b, e.newVisit(l, list, block), make([]*ir.Value, len(l.Shape))
	var nest func(axis int)
	nest = func(axis int) {
		turn := func(i *ir.Value) {
			local[axis] = i
			nest(axis + 1)
		}
		switch {
		case axis == len(local):
			v.cell(local, body)
		case axis == len(local)-1 && lanes:
			b.Lanes(b.Index(0), v.lengths[axis], turn)
		default:
			b.For(b.Index(0), v.lengths[axis], 1, turn)
		}
	}
	nest(0)
}

// VisitOne is Visit for just the cell number n of the block, an Index below BlockCells, if that is active.
func (e *Emitter) VisitOne(l *Layout, list *ir.Buffer, block, n *ir.Value, body func(index []*ir.Value)) {
	b, v, last := e.b, e.newVisit(l, list, block), len(l.Shape)-1
	local := slices.Repeat([]*ir.Value{b.Index(0)}, len(l.Shape))
	if l.hasRuns() {
		local[last] = n
		b.If(b.Op(ir.Lt, n, v.lengths[last]), func() { v.cell(local, body) }, nil)
		return
	}
	for axis, length := range slices.Backward(l.Grain) {
		local[axis], n = e.remainder(n, length), e.quotient(n, length)
	}
	v.cell(local, body)
}

package storage

import (
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Cell is one of a field's cells, or one of its lists, in a kernel.
type Cell struct {
	// Layout is nil for plain memory. Fields of different trees must each have their own, even if the keys are equal.
	Layout *Layout
	Buffer *ir.Buffer  // the tree's memory, which is Mixed
	Index  []*ir.Value // checked Int64s
}

// A Part is a scalar within a cell, or within plain memory: Offset bytes on, and a stride more for each Int64 step.
type Part struct {
	Kind    ir.Kind
	Offset  int
	Strides []int
	Steps   []*ir.Value
}

// Index returns where p is in a Mixed buffer of plain memory.
func (p Part) Index(b *ir.Builder) *ir.Value { return address{}.within(b, p).index(b, p.Kind) }

// A Race says what another thread or lane may be doing at the same time.
type Race struct {
	Value bool // updating this scalar, or appending to this list
	Word  bool // writing this word
}

// An Emitter writes the IR that reaches cells. It serves one kernel.
type Emitter struct {
	b                   *ir.Builder
	outOfMemory         int
	apart, lacksFloat64 bool
	found               []*finding
}

// NewEmitter takes the number of the fault for a tree that is full, whose error is ErrFull.
func NewEmitter(b *ir.Builder, outOfMemory int) *Emitter {
	return &Emitter{b: b, outOfMemory: outOfMemory}
}

// NewMirrorEmitter is NewEmitter for a device that is apart from the host. The fault's error is FullOn's.
func NewMirrorEmitter(b *ir.Builder, outOfRoom int, caps device.Caps) *Emitter {
	return &Emitter{b: b, outOfMemory: outOfRoom, apart: true, lacksFloat64: slices.Contains(caps.Lacks, ir.Float64)}
}

// An address is a sum in bytes. Its parts are kept apart, so that it can be counted in elements of any kind without dividing.
type address struct {
	block  *ir.Value // the Int32 slot that it starts from, if any
	unsure bool      // the slot may hold no block
	terms  []term
	offset int
}

type term struct {
	count  *ir.Value // an Index
	stride int
}

func (a address) plus(offset int) address {
	a.offset += offset
	return a
}

func (a address) step(count *ir.Value, stride int) address {
	a.terms = append(slices.Clip(a.terms), term{count, stride})
	return a
}

func (a address) within(b *ir.Builder, p Part) address {
	for i, stride := range p.Strides {
		a = a.step(toIndex(b, p.Steps[i]), stride)
	}
	return a.plus(p.Offset)
}

func (a address) exists(b *ir.Builder) *ir.Value {
	return b.Op(ir.Lt, b.Word(a.block.Type, 0), a.block)
}

// index leads to the tree's first bytes, which are zero, if there is no block.
func (a address) index(b *ir.Builder, k ir.Kind) *ir.Value {
	sum := b.Index(a.offset / k.Size())
	if a.block != nil {
		sum = b.Add(sum, b.With(ir.Mul, b.Convert(a.block, ir.Index), int64(unit/k.Size())))
	}
	for _, t := range a.terms {
		sum = b.Add(sum, b.With(ir.Mul, t.count, int64(t.stride/k.Size())))
	}
	if a.unsure {
		return b.Select(a.exists(b), sum, b.Index(0))
	}
	return sum
}

func toIndex(b *ir.Builder, x *ir.Value) *ir.Value {
	if (x.Op == ir.Convert || x.Op == ir.Cast) && x.Args[0].Type.Kind == ir.Index {
		return x.Args[0]
	}
	return b.Convert(x, ir.Index)
}

// quotient and remainder take an x that is not negative.
func (e *Emitter) quotient(x *ir.Value, n int) *ir.Value {
	if n&(n-1) == 0 {
		return e.b.With(ir.Shr, x, int64(bits.TrailingZeros(uint(n))))
	}
	return e.b.With(ir.Div, x, int64(n))
}

func (e *Emitter) remainder(x *ir.Value, n int) *ir.Value {
	if n&(n-1) == 0 {
		return e.b.With(ir.And, x, int64(n-1))
	}
	return e.b.With(ir.Rem, x, int64(n))
}

// A point is an Index for each axis, and what each is below.
type point struct {
	index  []*ir.Value
	bounds []int
}

func (e *Emitter) pointOf(c Cell) point {
	p := point{bounds: c.Layout.Shape}
	for _, i := range c.Index {
		p.index = append(p.index, toIndex(e.b, i))
	}
	return p
}

// inSpan returns how far p is into a container of s, along one axis.
func (e *Emitter) inSpan(s *step, p point, axis int) *ir.Value {
	if s.span[axis] >= p.bounds[axis] {
		return p.index[axis]
	}
	return e.remainder(p.index[axis], s.span[axis])
}

// number is step.cell.
func (e *Emitter) number(s *step, p point) *ir.Value {
	n := e.b.Index(0)
	for own, length := range s.lengths {
		if axis := s.axis(own); length != 1 {
			n = e.b.Add(e.b.With(ir.Mul, n, int64(length)), e.quotient(e.inSpan(s, p, axis), s.below[axis]))
		}
	}
	return n
}

// reach returns the address of the field's part of a cell, and for a quantised one where its bits start, as an Index.
func (e *Emitter) reach(c Cell, activate bool) (a address, shift *ir.Value) {
	l := c.Layout
	if l == nil {
		return a, nil
	}
	a, p := address{offset: l.start}, e.pointOf(c)
	if l.sparse > 0 {
		a, p = e.findGrain(c, activate)
	}
	for i := l.sparse; i < len(l.path); i++ {
		s := &l.path[i]
		a = a.plus(s.offset).step(e.number(s, p), s.cellSize)
	}
	shift = e.b.Index(l.shift)
	if l.PacksCells {
		s := &l.path[len(l.path)-1]
		shift = e.b.With(ir.Mul, e.remainder(e.inSpan(s, p, len(l.Shape)-1), s.perWord), int64(l.format.Bits()))
	}
	return a.plus(l.member.offset), shift
}

func (c Cell) isQuantised() bool { return c.Layout != nil && c.Layout.format != nil }

// Read returns a scalar, which is zero if the cell is inactive.
func (e *Emitter) Read(c Cell, p Part) *ir.Value {
	a, shift := e.reach(c, false)
	if c.isQuantised() {
		w := e.packedWord(c, a, shift)
		return w.decode(w.load())
	}
	return e.b.LoadAs(p.Kind, c.Buffer, a.within(e.b, p).index(e.b, p.Kind))
}

// Write activates a cell and stores a scalar in it.
func (e *Emitter) Write(c Cell, p Part, x *ir.Value, race Race) {
	a, shift := e.reach(c, true)
	if c.isQuantised() {
		e.packedWord(c, a, shift).write(x, race)
		return
	}
	e.b.Store(c.Buffer, a.within(e.b, p).index(e.b, p.Kind), x)
}

// Update activates a cell, combines x into a scalar of it by op, and returns the old value.
func (e *Emitter) Update(op ir.Op, c Cell, p Part, x *ir.Value, race Race) (old *ir.Value) {
	a, shift := e.reach(c, true)
	if c.isQuantised() {
		return e.packedWord(c, a, shift).update(op, x, race)
	}
	index := a.within(e.b, p).index(e.b, p.Kind)
	if race.Value {
		return e.b.Atomic(op, c.Buffer, index, x)
	}
	old = e.b.LoadAs(p.Kind, c.Buffer, index)
	e.b.Store(c.Buffer, index, e.b.Op(op, old, x))
	return old
}

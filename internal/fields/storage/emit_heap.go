package storage

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// This file is the rare, scalar part of a kernel that changes a tree. It follows heap.go, lease.go and sparse.go.

// activateIf activates the cells along the first steps of c's path, if need holds. It takes an
// address in the last of their blocks, and returns it with that block sure to be there.
func (e *Emitter) activateIf(need *ir.Value, c Cell, steps int, a address) address {
	b, p := e.b, e.pointOf(c)
	var block *ir.Value
	if a.block != nil {
		block = b.Var(a.block)
	}
	b.Rarely(need, func() {
		e.noteGrowth(c.Buffer)
		cell := address{offset: c.Layout.start}
		for i := range steps {
			s := &c.Layout.path[i]
			cell = e.activate(c.Buffer, s.level, cell.plus(s.offset), e.number(s, p))
		}
		if block != nil {
			b.Set(block, cell.block)
		}
	})
	e.found = slices.DeleteFunc(e.found, func(f *finding) bool { return f.address.unsure })
	if block != nil {
		a.block, a.unsure = b.Get(block), false
	}
	return a
}

func (e *Emitter) atomic(op ir.Op, buf *ir.Buffer, a address, x *ir.Value) *ir.Value {
	return e.b.Atomic(op, buf, a.index(e.b, ir.Int32), x)
}

// raise sets a flag in a tree's header.
func (e *Emitter) raise(buf *ir.Buffer, at int) {
	flag := address{offset: at}
	e.b.If(e.b.With(ir.Eq, e.load(buf, flag), 0), func() { e.atomic(ir.Or, buf, flag, e.int32(1)) }, nil)
}

// noteGrowth tells the host that its surveys of a mirror are out of date.
func (e *Emitter) noteGrowth(buf *ir.Buffer) {
	if e.apart {
		e.raise(buf, grownAt)
	}
}

func (e *Emitter) setBit(buf *ir.Buffer, table address, n *ir.Value) {
	word, bit := e.bit(table, n)
	e.b.If(e.b.Op(ir.Not, e.hasBit(buf, table, n)), func() { e.atomic(ir.Or, buf, word, bit) }, nil)
}

func (e *Emitter) activate(buf *ir.Buffer, v *level, container address, n *ir.Value) (cell address) {
	b := e.b
	if v.isSummarised() {
		e.setBit(buf, container, e.quotient(n, groupCells))
	}
	if v.kind == Bitmasked {
		e.setBit(buf, container.plus(v.table), n)
	}
	if !v.hasBlocks() {
		return container.plus(v.cells).step(n, v.cellSize)
	}
	slot, within := e.slot(v, n)
	chunk := b.Index(0)
	if v.kind == Dynamic {
		chunk = slot
	}
	block := e.claim(buf, container.plus(v.table).step(slot, 4), func() *ir.Value { return e.take(buf, v, chunk) })
	if v.kind == Dynamic {
		e.atomic(ir.Max, buf, container, b.With(ir.Add, b.Convert(n, ir.Int32), 1))
	}
	return address{block: block}.step(within, v.cellSize)
}

// claim returns a slot's block. Whoever wins an empty slot fills it within the same turn of the
// loop, so that threads which run in lockstep with the winner do not wait for ever.
func (e *Emitter) claim(buf *ir.Buffer, slot address, take func() *ir.Value) *ir.Value {
	b, index, zero, lock := e.b, slot.index(e.b, ir.Int32), e.int32(0), e.int32(claimed)
	block := b.Var(b.LoadAs(ir.Int32, buf, index))
	waiting := b.Var(b.Op(ir.Le, b.Get(block), zero))
	b.While(waiting, func() {
		old := b.Swap(buf, index, zero, lock)
		b.Set(block, old)
		b.Set(waiting, b.Op(ir.Lt, old, zero))
		b.If(b.Op(ir.Eq, old, zero), func() {
			taken := take()
			b.Swap(buf, index, lock, taken)
			b.Set(block, taken)
		}, nil)
		b.If(b.Op(ir.And, b.Op(ir.Lt, old, zero), b.Op(ir.Ne, old, lock)), func() { b.Swap(buf, index, old, b.Op(ir.Neg, old)) }, nil)
	})
	result := b.Get(block)
	b.Check(b.Op(ir.Ne, result, zero), e.outOfMemory, zero)
	return result
}

// take returns a block for one of v's chunks, or zero if there is no room.
func (e *Emitter) take(buf *ir.Buffer, v *level, chunk *ir.Value) *ir.Value {
	b, zero := e.b, e.int32(0)
	pool := address{offset: poolsAt + poolBytes*v.pool}.step(chunk, poolBytes)
	block := b.Var(zero)
	b.If(b.Op(ir.Lt, zero, e.load(buf, pool.plus(countAt))), func() {
		count := e.atomic(ir.Sub, buf, pool.plus(countAt), e.int32(1))
		b.If(b.Op(ir.Lt, zero, count), func() {
			stack := address{block: e.load(buf, pool.plus(stackAt))}
			b.Set(block, e.load(buf, stack.step(b.Convert(b.With(ir.Sub, count, 1), ir.Index), 4)))
		}, nil)
	}, nil)
	units := b.Convert(b.With(ir.Min, b.Op(ir.Shl, b.Index(v.blockUnits()), chunk), 1<<31-1), ir.Int32)
	if e.apart {
		e.takeFromTop(buf, block, units, e.load(buf, address{offset: mirrorLimitAt}))
		return b.Get(block)
	}
	limit, hoping := b.Var(e.load(buf, address{offset: limitAt})), b.Var(b.True())
	b.While(hoping, func() {
		e.takeFromTop(buf, block, units, b.Get(limit))
		b.If(b.Op(ir.Eq, b.Get(block), zero), func() {
			now := b.Swap(buf, b.Index(limitAt/4), zero, zero) // which reads it atomically
			b.If(b.Op(ir.Eq, now, b.Get(limit)), func() { b.Set(hoping, b.With(ir.Ne, b.Swap(buf, b.Index(askAt/4), zero, units), refused)) }, nil)
			b.Set(limit, now)
		}, func() { b.Set(hoping, b.Word(hoping.Type, 0)) })
	})
	return b.Get(block)
}

// takeFromTop gives the variable block, if it is zero, so many new units, if they end within the limit.
func (e *Emitter) takeFromTop(buf *ir.Buffer, block, units, limit *ir.Value) {
	b, zero := e.b, e.int32(0)
	last := b.Sub(limit, units)
	top := b.Var(e.load(buf, address{offset: topAt}))
	trying := b.Var(b.Op(ir.And, b.Op(ir.Eq, b.Get(block), zero), b.Op(ir.Le, b.Get(top), last)))
	b.While(trying, func() {
		expected := b.Get(top)
		found := b.Swap(buf, b.Index(topAt/4), expected, b.Add(expected, units))
		lost := b.Op(ir.Ne, found, expected)
		b.Set(block, b.Select(lost, zero, expected))
		b.Set(top, found)
		b.Set(trying, b.Op(ir.And, lost, b.Op(ir.Le, found, last)))
	})
}

// Deactivate deactivates the grain of a cell, or empties a list. It does nothing to a dense field.
func (e *Emitter) Deactivate(c Cell) {
	if c.Layout.sparse == 0 {
		return
	}
	b, s := e.b, c.Layout.grain()
	if c.Layout.IsList {
		c.Index = append(slices.Clip(c.Index[:len(c.Layout.Shape)-1]), b.Word(ir.Scalar(ir.Int64), 0))
	}
	p := e.pointOf(c)
	container := e.container(c, p)
	b.Rarely(e.isActive(c, container, e.enter(c.Buffer, s, container, p), p), func() {
		e.raise(c.Buffer, dirtyAt)
		container.unsure = false
		e.deactivate(c.Buffer, s.level, container, e.number(s, p))
	})
	for _, f := range e.found {
		f.isActive = false
	}
}

// deactivate clears before it marks, so that a launch which is interrupted leaves nothing in an inactive cell.
func (e *Emitter) deactivate(buf *ir.Buffer, v *level, container address, n *ir.Value) {
	b := e.b
	retire := func(slot *ir.Value, clear func(block address)) {
		index := container.plus(v.table).step(slot, 4).index(b, ir.Int32)
		a := address{block: b.LoadAs(ir.Int32, buf, index)}
		b.If(a.exists(b), func() {
			clear(a)
			b.Swap(buf, index, a.block, b.Op(ir.Neg, a.block))
		}, nil)
	}
	switch v.kind {
	case Bitmasked:
		word, bit := e.bit(container.plus(v.table), n)
		e.clearCell(buf, v, container.plus(v.cells).step(n, v.cellSize))
		e.atomic(ir.And, buf, word, b.Op(ir.Not, bit))
	case Pointer:
		retire(n, func(block address) { e.clearCell(buf, v, block) })
	case Dynamic:
		b.For(b.Index(0), b.Index(v.slots()), 1, func(chunk *ir.Value) {
			retire(chunk, func(block address) {
				e.zero(buf, block, b.Op(ir.Shl, b.Index(v.blockUnits()*unit/4), chunk), ir.Uint32)
			})
		})
		e.atomic(ir.And, buf, container, e.int32(0))
	}
}

func (e *Emitter) zero(buf *ir.Buffer, a address, count *ir.Value, k ir.Kind) {
	b := e.b
	b.For(b.Index(0), count, 1, func(i *ir.Value) { b.Store(buf, a.step(i, k.Size()).index(b, k), b.Word(ir.Scalar(k), 0)) })
}

// zeroBytes clears memory whose address and size are multiples of align.
func (e *Emitter) zeroBytes(buf *ir.Buffer, a address, bytes, align int) {
	k := [...]ir.Kind{1: ir.Uint8, 2: ir.Uint16, 4: ir.Uint32}[min(4, align, (bytes|4)&-(bytes|4))]
	e.zero(buf, a, e.b.Index(bytes/k.Size()), k)
}

func (e *Emitter) clearCell(buf *ir.Buffer, v *level, cell address) {
	if !v.holdsBlocks {
		e.zeroBytes(buf, cell, v.cellSize, v.cellAlign)
		return
	}
	e.zeroBytes(buf, cell, v.children[0].offset, v.cellAlign)
	for _, c := range v.children {
		container := cell.plus(c.offset)
		switch {
		case c.kind == Dynamic:
			e.deactivate(buf, c, container, nil)
		case c.kind != Pointer && !c.holdsBlocks:
			e.zeroBytes(buf, container, c.size, c.align)
		default:
			e.b.For(e.b.Index(0), e.b.Index(c.count), 1, func(n *ir.Value) {
				if c.kind.isSparse() {
					e.deactivate(buf, c, container, n)
				} else {
					e.clearCell(buf, c, container.step(n, c.cellSize))
				}
			})
		}
	}
}

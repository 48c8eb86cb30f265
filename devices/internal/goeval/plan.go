package goeval

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A plan is what is known about a kernel's values before any of them has a register.
type plan struct {
	*ir.Kernel
	lives          map[*ir.Value]*life
	mentions       map[*ir.Value]int       // how often each is an operand in the kernel as written
	shortcuts      map[*ir.Value]*shortcut // for the instructions that assembly does
	writes         map[any][]int           // for each variable and buffer, the times at which it is written, in order
	scratchOffsets []int
	scratchBytes   int
	folds          bool // such a kernel reads with little work in between, so the processor fetches ahead by itself
	clock          int
}

// A life is when and how a value is used. Time counts instructions in the order they are written.
type life struct {
	born, dies int
	ends       int // when a loop's or branch's blocks are over
	depth      int // how many loops are around it
	uses       int
	spelt      bool // some user needs every lane in memory, even of a splat
}

// newPlan uses those of the loops that fit, and Go for all else.
func newPlan(k *ir.Kernel, loops loopTable) *plan {
	p := &plan{
		Kernel: k, lives: map[*ir.Value]*life{}, writes: map[any][]int{},
		mentions: map[*ir.Value]int{}, shortcuts: map[*ir.Value]*shortcut{},
	}
	p.scratchOffsets, p.scratchBytes = k.ScratchLayout()
	p.number(k.Body, 0)
	k.Body.Walk(func(v *ir.Value) { p.shortcuts[v] = loops.shortcut(v, p.isPartOf) })
	p.trace(k.Body, nil)
	return p
}

// isPartOf reports whether the operand has no other use than v, and is computed as often.
func (p *plan) isPartOf(operand, v *ir.Value) bool {
	return p.mentions[operand] == 1 && p.lives[operand].depth == p.lives[v].depth
}

// operands returns the values that v's step reads, which for a step that does several instructions are theirs.
func (p *plan) operands(v *ir.Value) []*ir.Value {
	switch {
	case isFirstLanes(v):
		return v.Args[1].Args
	case p.shortcuts[v] != nil:
		return p.shortcuts[v].operands
	}
	return v.Args
}

// isNeedless reports whether no step reads v, and it has no effect.
func (p *plan) isNeedless(v *ir.Value) bool { return v.Op.IsPure() && p.lives[v].uses == 0 }

func (p *plan) tick() int {
	p.clock++
	return p.clock
}

func (p *plan) number(blk *ir.Block, depth int) {
	if blk == nil {
		return
	}
	for _, v := range blk.Values {
		now := p.tick()
		l := &life{born: now, dies: now, depth: depth}
		p.lives[v] = l
		for _, a := range v.Args {
			p.mentions[a]++
		}
		switch v.Op {
		case ir.Store, ir.Atomic, ir.Swap, ir.Update:
			p.writes[v.Buffer] = append(p.writes[v.Buffer], now)
		case ir.Fold:
			p.folds = true
		case ir.Set:
			p.writes[v.Args[0]] = append(p.writes[v.Args[0]], now)
		case ir.For, ir.While:
			l.depth++ // a For's index is born anew in each turn
		}
		p.number(v.Body, l.depth)
		p.number(v.Else, l.depth)
		l.ends = p.tick()
	}
}

// trace finds when each value dies. It goes backwards, so that a value which
// may share its operand's register can keep the operand alive as long as itself.
func (p *plan) trace(blk *ir.Block, loops []*life) {
	if blk == nil {
		return
	}
	for _, v := range slices.Backward(blk.Values) {
		if p.isNeedless(v) {
			continue
		}
		l := p.lives[v]
		if v.Op == ir.For || v.Op == ir.While {
			p.trace(v.Body, append(loops, l))
		} else {
			p.trace(v.Body, loops)
			p.trace(v.Else, loops)
		}
		for _, a := range p.operands(v) {
			operand := p.lives[a]
			operand.uses++
			operand.spelt = operand.spelt || !isLanewise(v)
			operand.dies = max(operand.dies, l.born)
			if v.Op == ir.Get || keepsBits(v) {
				operand.dies = max(operand.dies, l.dies)
			}
			if v.Op == ir.While { // it reads its variable after every turn
				operand.dies = max(operand.dies, l.ends)
			}
			if operand.depth < len(loops) { // the next turn needs it too
				operand.dies = max(operand.dies, loops[operand.depth].ends)
			}
		}
	}
}

// isSteady reports whether the variable or buffer that v reads stays unwritten while v lives.
func (p *plan) isSteady(source any, v *ir.Value) bool {
	l, times := p.lives[v], p.writes[source]
	next, _ := slices.BinarySearch(times, l.born)
	return next == len(times) || times[next] > l.dies
}

// mayBorrow reports whether a load may leave its lanes in the buffer. Spare lanes are
// read too, so they must not be elements that another thread could be writing.
func (p *plan) mayBorrow(load *ir.Value, s shape) bool {
	shared := load.Buffer.Space == ir.Argument && len(p.writes[load.Buffer]) > 0
	return p.isSteady(load.Buffer, load) && (!shared || s.room() == s.size*s.lanes)
}

// setsInPlace reports whether v may be computed straight into the variable that next sets to it.
func (p *plan) setsInPlace(v, next *ir.Value) bool {
	return next.Op == ir.Set && next.Args[1] == v && p.lives[v].uses == 1 && isLanewise(v)
}

// isLanewise reports whether each lane of v is computed from that lane of its operands.
func isLanewise(v *ir.Value) bool {
	return v.Op.IsArithmetic() || v.Op.IsComparison() && !isFirstLanes(v) || v.Op == ir.Select || v.Op == ir.Convert && !keepsBits(v)
}

// isFirstLanes reports whether v is ramp < splat, the mask of nearly every loop.
func isFirstLanes(v *ir.Value) bool {
	return v.Op == ir.Lt && v.Args[0].Op == ir.Ramp && v.Args[1].Op == ir.Splat && v.Args[0].Type.Size() >= 4
}

func isConstant(v *ir.Value) bool {
	_, constant := v.Constant()
	return constant
}

func keepsBits(v *ir.Value) bool {
	return v.Op == ir.Bitcast ||
		v.Op == ir.Convert && v.Type.IsInt() && v.Args[0].Type.IsInt() && v.Type.Size() == v.Args[0].Type.Size()
}

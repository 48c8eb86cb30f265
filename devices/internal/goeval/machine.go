package goeval

import (
	"bytes"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A machine is a kernel made ready for one thread: its steps, and the registers they work on.
type machine struct {
	body      steps
	task      int
	stop      interrupt.Watch
	scalars   []uint64
	arguments []*array
	scratch   []*array
	borrowers []*register
	plan      *plan
}

type (
	step  = func()
	steps []step
)

func (all steps) run() {
	for _, s := range all {
		s()
	}
}

func (m *machine) bind(l *device.Launch, scratch []byte) {
	m.stop, m.scalars = l.Stop, l.Scalars
	for i, a := range m.arguments {
		a.bind(l.Buffers[i].(*host.Buffer).Bytes)
	}
	for i, a := range m.scratch {
		a.bind(scratch[m.plan.scratchOffsets[i]:][:a.Len*a.Elem.Size()])
	}
}

func (m *machine) poll() {
	if m.stop.Raised() {
		panic(halt{interrupt.Err})
	}
}

// unbind forgets the launch's memory, which may be freed from now on.
func (m *machine) unbind() {
	for _, a := range m.arguments {
		a.bind(nil)
	}
	for _, r := range m.borrowers {
		r.at = r.home
	}
}

// An assembler builds a machine.
type assembler struct {
	*machine
	registers map[*ir.Value]*register
	arrays    map[*ir.Buffer]*array
	free      map[shape][]unsafe.Pointer // the most recently used last, as that is still in the cache
	dying     map[int][]*register        // by time
}

func newMachine(p *plan) *machine {
	a := &assembler{
		machine:   &machine{plan: p},
		registers: map[*ir.Value]*register{}, arrays: map[*ir.Buffer]*array{},
		free: map[shape][]unsafe.Pointer{}, dying: map[int][]*register{},
	}
	for _, buf := range p.Buffers {
		arr := &array{Buffer: buf, kernel: p.Name}
		a.arrays[buf] = arr
		switch buf.Space {
		case ir.Argument:
			a.arguments = append(a.arguments, arr)
		case ir.Scratch:
			a.scratch = append(a.scratch, arr)
		case ir.Table:
			arr.bind(host.Aligned(buf.Len * buf.Elem.Size()))
			for i, word := range buf.Words {
				moversOf(buf.Elem).put(unsafe.Add(arr.start, i*buf.Elem.Size()), word)
			}
		}
	}
	a.body = a.block(p.Body)
	return a.machine
}

func (a *assembler) block(blk *ir.Block) (all steps) {
	if blk == nil {
		return nil
	}
	for i, v := range blk.Values {
		if a.plan.isNeedless(v) {
			continue
		}
		if i+1 < len(blk.Values) && a.plan.setsInPlace(v, blk.Values[i+1]) {
			a.registers[v] = a.registers[blk.Values[i+1].Args[0]]
		}
		if s := a.instruction(v); s != nil {
			all = append(all, s)
		}
		a.release(a.plan.lives[v].born)
		a.release(a.plan.lives[v].ends)
	}
	return all
}

// result returns the register that v is to be computed in.
func (a *assembler) result(v *ir.Value) *register {
	if r := a.registers[v]; r != nil {
		return r
	}
	l := a.plan.lives[v]
	r := &register{shape: shape{v.Type.Size(), v.Type.Lanes}, view: view{spread: -1}}
	if v.Op == ir.Splat && !l.spelt && v.Type.Kind != ir.Bool && r.lanes > group {
		r.lanes, r.spread = group, 0
	}
	// These are not written each time that they are reached, so they share with nothing.
	shares := !isConstant(v) && v.Op != ir.Ramp && v.Op != ir.For && !isFirstLanes(v)
	if free := a.free[r.shape]; shares && len(free) > 0 {
		r.home, a.free[r.shape] = free[len(free)-1], free[:len(free)-1]
	} else {
		r.home = r.allocate()
	}
	if shares {
		a.dying[l.dies] = append(a.dying[l.dies], r)
	}
	r.at, a.registers[v] = r.home, r
	return r
}

func (a *assembler) release(now int) {
	for _, r := range a.dying[now] {
		a.free[r.shape] = append(a.free[r.shape], r.home)
	}
	delete(a.dying, now)
}

// instruction returns the step for v, or nil if it needs none.
func (a *assembler) instruction(v *ir.Value) step {
	operands := a.plan.operands(v)
	in := make([]*register, max(3, len(operands)))
	for i, operand := range operands {
		in[i] = a.registers[operand]
	}
	x, y, m, short := in[0], in[1], a.machine, a.plan.shortcuts[v]
	switch {
	case keepsBits(v), v.Op == ir.Get && a.plan.isSteady(v.Args[0], v):
		a.registers[v] = x
		return nil
	case isFirstLanes(v):
		return firstLanes(a.result(v), x, v.Args[1].Type.Kind)
	case isLanewise(v):
		a.release(a.plan.lives[v].born) // so that it can overwrite an operand
		if short != nil {
			return short.lanewise(a.result(v), in)
		}
		return compute(v, a.result(v), x, y, in[2])
	}
	switch v.Op {
	case ir.Store:
		return moversOf(v.Args[3].Type.Kind).store(a.access(v, in[3]))
	case ir.Set:
		return assign(x, y)
	case ir.For:
		return a.loop(v, x, y)
	case ir.While:
		body := a.block(v.Body)
		return func() {
			for *(*bool)(x.at) {
				body.run()
			}
		}
	case ir.Poll:
		return m.poll
	case ir.Bound:
		return func() {
			if uint64(x.index()) >= uint64(y.index()) {
				panic(halt{&device.Fault{Number: int(v.Imm), Detail: x.index(), Limit: y.index()}})
			}
		}
	case ir.If:
		then, otherwise := a.block(v.Body), a.block(v.Else)
		return func() {
			if *(*bool)(x.at) {
				then.run()
			} else {
				otherwise.run()
			}
		}
	case ir.Check:
		return func() {
			if !*(*bool)(x.at) {
				panic(halt{&device.Fault{Number: int(v.Imm), Detail: *(*int64)(y.at)}})
			}
		}
	}
	d, move := a.result(v), moversOf(v.Type.Kind)
	switch v.Op {
	case ir.Const:
		move.put(d.at, v.Imm)
		return nil
	case ir.Param:
		return func() { move.put(d.at, m.scalars[v.Imm]) }
	case ir.Task:
		return func() { *(*int64)(d.at) = int64(m.task) }
	case ir.Splat:
		fill := move.splat(d, x)
		if short != nil {
			fill = short.lanewise(d, in)
		}
		if !isConstant(v) {
			return fill
		}
		fill()
		return nil
	case ir.Ramp:
		for i := range d.lanes {
			move.put(d.lane(i), uint64(i))
		}
		return nil
	case ir.Fold:
		if short != nil {
			return short.fold(ir.Op(v.Imm), v.Type.Kind, d, x, y)
		}
		return fold(ir.Op(v.Imm), v.Type.Kind, d, x, y)
	case ir.Half:
		return func() { copy(d.bytes(), x.bytes()[int(v.Imm)*d.size*d.lanes:]) }
	case ir.Join:
		return func() { copy(d.bytes()[copy(d.bytes(), x.bytes()):], y.bytes()) }
	case ir.Zip, ir.Unzip, ir.Slide:
		return func() {
			for i := range d.lanes {
				from := [...]*register{x, y}[v.Source(i)/d.lanes]
				copy(d.bytes()[i*d.size:][:d.size], from.bytes()[v.Source(i)%d.lanes*d.size:])
			}
		}
	case ir.Any:
		return func() { *(*bool)(d.at) = bytes.IndexByte(x.bytes(), 1) >= 0 }
	case ir.Var, ir.Get:
		return assign(d, x)
	case ir.Atomic, ir.Swap, ir.Update:
		return update(v, a.arrays[v.Buffer], d, x, y, in[2])
	case ir.Load:
		load := a.access(v, d)
		if load.borrows = d.lanes > 1 && a.plan.mayBorrow(v, d.shape); load.borrows {
			a.borrowers = append(a.borrowers, d)
		}
		return move.load(load)
	}
	return unsupported(v.Op)
}

func (a *assembler) access(v *ir.Value, data *register) *access {
	c := &access{array: a.arrays[v.Buffer], data: data, index: a.registers[v.Args[0]], stride: a.registers[v.Args[1]]}
	if mask := v.Args[2]; mask.Type.IsVector() {
		c.mask = a.registers[mask]
	}
	c.isWhole = c.mask == nil && c.index.lanes == 1 && v.Args[1].Is(1)
	switch {
	case v.Buffer.Space != ir.Argument || data.size*data.lanes < 4*line:
	case v.Op == ir.Load && v.Imm != 0:
		c.ahead = int64(v.Imm)
	case v.Op == ir.Store || !a.plan.folds:
		c.ahead = int64(data.lanes)
	}
	return c
}

func (a *assembler) loop(v *ir.Value, lo, hi *register) step {
	index, by, m := (*int64)(a.result(v).at), int64(v.Imm), a.machine
	body := a.block(v.Body)
	return func() {
		for i, end := lo.index(), hi.index(); i < end; i += by {
			m.poll()
			*index = i
			body.run()
		}
	}
}

// unsupported stands for an instruction that the passes should have removed.
func unsupported(op ir.Op) step {
	return func() { panic("the GO device cannot evaluate " + op.String()) }
}

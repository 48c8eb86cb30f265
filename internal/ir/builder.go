package ir

import "slices"

// A Builder writes a kernel. As it goes it simplifies pure instructions, shares
// equal ones, and lifts them out of the loops that they do not depend on.
type Builder struct {
	kernel *Kernel
	block  *Block
	known  map[expression]*Value
	nextID int
}

type expression struct {
	op   Op
	typ  Type
	imm  uint64
	args [3]*Value
}

// NewBuilder starts an empty kernel.
func NewBuilder(name string) *Builder {
	k := &Kernel{Name: name, Body: &Block{}}
	return &Builder{kernel: k, block: k.Body, known: map[expression]*Value{}}
}

// Kernel returns what has been built.
func (b *Builder) Kernel() *Kernel { return b.kernel }

// Argument adds a buffer that each launch supplies.
func (b *Builder) Argument(elem Kind) *Buffer { return b.buffer(&Buffer{Space: Argument, Elem: elem}) }

// Scratch adds a buffer of n elements that is private to a task.
func (b *Builder) Scratch(elem Kind, n int) *Buffer {
	return b.buffer(&Buffer{Space: Scratch, Elem: elem, Len: n})
}

// Shared adds a buffer of n elements for each work group.
func (b *Builder) Shared(elem Kind, n int) *Buffer {
	return b.buffer(&Buffer{Space: Shared, Elem: elem, Len: n})
}

// Table returns a constant buffer of the given words.
func (b *Builder) Table(elem Kind, words []uint64) *Buffer {
	for _, buf := range b.kernel.Buffers {
		if buf.Space == Table && buf.Elem == elem && slices.Equal(buf.Words, words) {
			return buf
		}
	}
	return b.buffer(&Buffer{Space: Table, Elem: elem, Len: len(words), Words: words})
}

func (b *Builder) buffer(buf *Buffer) *Buffer {
	buf.Number = b.kernel.Count(buf.Space)
	b.kernel.Buffers = append(b.kernel.Buffers, buf)
	return buf
}

// Param adds a scalar that each launch supplies.
func (b *Builder) Param(k Kind) *Value {
	b.kernel.Params = append(b.kernel.Params, k)
	return b.Pure(Param, Scalar(k), uint64(len(b.kernel.Params)-1))
}

// Task returns the number of the running task.
func (b *Builder) Task() *Value { return b.Pure(Task, Scalar(Index), 0) }

// Pure adds any pure instruction. The methods named for operations are shorter.
func (b *Builder) Pure(op Op, t Type, imm uint64, args ...*Value) *Value {
	if op == Half && args[0].Op == Join && b.kernel.Group > 0 {
		return args[0].Args[imm]
	}
	if simpler := b.simplify(op, t, args); simpler != nil {
		return simpler
	}
	e := expression{op: op, typ: t, imm: imm}
	copy(e.args[:], args)
	if v := b.known[e]; v != nil && !v.block.closed {
		return v
	}
	v := &Value{Op: op, Type: t, Imm: imm, Args: slices.Clone(args)}
	b.known[e] = v
	return b.place(b.outermost(args), v)
}

// outermost returns the block to compute a pure instruction in. It never leaves
// a branch, whose work may be rare, unless the instruction costs nothing.
func (b *Builder) outermost(args []*Value) *Block {
	if len(args) == 0 {
		return b.kernel.Body
	}
	blk := b.block
	for blk.isLoop && !slices.ContainsFunc(args, func(a *Value) bool { return a.block == blk }) {
		blk = blk.parent
	}
	return blk
}

func (b *Builder) place(blk *Block, v *Value) *Value {
	v.block, v.ID = blk, b.nextID
	b.nextID++
	blk.Values = append(blk.Values, v)
	return v
}

// Effect adds an instruction that is neither pure nor has blocks, where it is written.
func (b *Builder) Effect(op Op, t Type, imm uint64, buf *Buffer, args ...*Value) *Value {
	return b.place(b.block, &Value{Op: op, Type: t, Imm: imm, Buffer: buf, Args: slices.Clone(args)})
}

// Load reads one element.
func (b *Builder) Load(buf *Buffer, index *Value) *Value { return b.LoadLanes(buf, index, 1) }

// LoadAs reads one k, from a buffer that is Mixed or holds that kind.
func (b *Builder) LoadAs(k Kind, buf *Buffer, index *Value) *Value {
	return b.Effect(Load, Scalar(k), 0, buf, index, b.Index(1), b.True())
}

// LoadAhead is Load, with a hint that the element so far ahead is wanted soon.
func (b *Builder) LoadAhead(buf *Buffer, index *Value, ahead int) *Value {
	return b.Effect(Load, Scalar(buf.Elem), uint64(ahead), buf, index, b.Index(1), b.True())
}

// Prefetch hints that an element, which need not exist, is wanted soon.
func (b *Builder) Prefetch(buf *Buffer, index *Value) { b.Effect(Prefetch, Type{}, 0, buf, index) }

// LoadLanes reads consecutive elements.
func (b *Builder) LoadLanes(buf *Buffer, index *Value, lanes int) *Value {
	return b.Effect(Load, Type{buf.Elem, lanes}, 0, buf, index, b.Index(1), b.True())
}

// Store writes x's lanes to consecutive elements.
func (b *Builder) Store(buf *Buffer, index, x *Value) {
	b.Effect(Store, Type{}, 0, buf, index, b.Index(1), b.True(), x)
}

// Stream is Store for a result that will have left the caches before it is read.
func (b *Builder) Stream(buf *Buffer, index, x *Value) {
	b.Effect(Store, Type{}, Streaming, buf, index, b.Index(1), b.True(), x)
}

// Atomic combines x into an element by op, and returns what the element held.
func (b *Builder) Atomic(op Op, buf *Buffer, index, x *Value) *Value {
	return b.Effect(Atomic, x.Type, uint64(op), buf, index, x)
}

// Update is Atomic for an element that no other thread uses meanwhile.
func (b *Builder) Update(op Op, buf *Buffer, index, x *Value) *Value {
	return b.Effect(Update, x.Type, uint64(op), buf, index, x)
}

// Swap stores x in an element if that is as expected, and returns what the element held.
func (b *Builder) Swap(buf *Buffer, index, expected, x *Value) *Value {
	return b.Effect(Swap, x.Type, 0, buf, index, expected, x)
}

// Var declares a variable.
func (b *Builder) Var(first *Value) *Value { return b.Effect(Var, first.Type, 0, nil, first) }

// Get reads a variable.
func (b *Builder) Get(variable *Value) *Value { return b.Effect(Get, variable.Type, 0, nil, variable) }

// Set writes a variable.
func (b *Builder) Set(variable, x *Value) { b.Effect(Set, Type{}, 0, nil, variable, x) }

// Accumulate combines x into a variable by op, in whatever order is fastest.
func (b *Builder) Accumulate(op Op, variable, x *Value) {
	b.Effect(Accumulate, Type{}, uint64(op), nil, variable, x)
}

// Check ends the launch with the numbered fault, and x as its detail, unless ok holds.
func (b *Builder) Check(ok *Value, fault int, x *Value) {
	if !ok.Is(1) {
		b.Effect(Check, Type{}, uint64(fault), nil, ok, b.Cast(x, Int64))
	}
}

// Bound ends the launch with the numbered fault unless 0 <= index < limit. Both are Int64.
func (b *Builder) Bound(index, limit *Value, fault int) {
	if index.Op != Const || limit.Op != Const || index.Imm >= limit.Imm {
		b.Effect(Bound, Type{}, uint64(fault), nil, index, limit)
	}
}

// Poll ends the launch if it has been interrupted.
func (b *Builder) Poll() { b.Effect(Poll, Type{}, 0, nil) }

// While adds a loop that runs for as long as a Bool variable holds.
func (b *Builder) While(variable *Value, body func()) { b.Repeat(While, 0, []*Value{variable}, body) }

// Repeat adds a While, or an Extern with a Body.
func (b *Builder) Repeat(op Op, imm uint64, args []*Value, body func()) {
	v := &Value{Op: op, Imm: imm, Args: slices.Clone(args), Body: &Block{parent: b.block, isLoop: true}}
	b.fill(v.Body, body)
	b.place(b.block, v)
}

// For adds a loop that runs in order.
func (b *Builder) For(lo, hi *Value, step int, body func(i *Value)) {
	b.loop(For, lo, hi, step, body)
}

// Lanes adds a loop whose turns are independent.
func (b *Builder) Lanes(lo, hi *Value, body func(i *Value)) { b.loop(Lanes, lo, hi, 1, body) }

func (b *Builder) loop(op Op, lo, hi *Value, step int, body func(i *Value)) {
	if lo.Op == Const && hi.Op == Const {
		switch {
		case int64(hi.Imm) <= int64(lo.Imm):
			return
		case hi.Imm-lo.Imm <= uint64(step):
			body(lo)
			return
		}
	}
	v := &Value{Op: op, Type: Scalar(Index), Imm: uint64(step), Args: []*Value{lo, hi}}
	v.Body = &Block{parent: b.block, isLoop: true}
	v.block = v.Body
	b.fill(v.Body, func() { body(v) })
	// The loop is placed last, after whatever was lifted out of it.
	b.place(b.block, v)
}

// If adds a branch. otherwise may be nil.
func (b *Builder) If(cond *Value, then, otherwise func()) { b.branch(cond, 0, then, otherwise) }

// Rarely adds a branch that is hardly ever taken. Its code is kept small rather
// than fast: in a Lanes loop it stays scalar, and runs once for each lane that needs it.
func (b *Builder) Rarely(cond *Value, then func()) { b.branch(cond, Rare, then, nil) }

func (b *Builder) branch(cond *Value, imm uint64, then, otherwise func()) {
	switch {
	case cond.Is(1):
		then()
	case cond.Is(0) && otherwise != nil:
		otherwise()
	case !cond.Is(0):
		v := &Value{Op: If, Imm: imm, Args: []*Value{cond}, Body: &Block{parent: b.block}}
		b.fill(v.Body, then)
		if otherwise != nil {
			v.Else = &Block{parent: b.block}
			b.fill(v.Else, otherwise)
		}
		b.place(b.block, v)
	}
}

func (b *Builder) fill(blk *Block, write func()) {
	b.block = blk
	write()
	blk.closed = true
	b.block = blk.parent
}

// Reaches reports whether v may be used at the point being written.
func (b *Builder) Reaches(v *Value) bool { return !v.block.closed }

// InSameTurn reports whether v reaches the point being written without entering a loop.
func (b *Builder) InSameTurn(v *Value) bool {
	blk := b.block
	for blk != nil && blk != v.block && !blk.isLoop {
		blk = blk.parent
	}
	return blk == v.block
}

// Here returns the block that is being written.
func (b *Builder) Here() *Block { return b.block }

// Within has write add to a block around the present one. What it adds comes
// before the loop or branch that is still being written there.
func (b *Builder) Within(outer *Block, write func()) {
	present := b.block
	b.block = outer
	write()
	b.block = present
}

package hot

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/hot/lane"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// shared is never dereferenced. It gives the offsets of a lane's fields.
var shared *lane.Lane

// An assembler puts templates together as a program.
type assembler struct {
	*linker
	*unit
	program ir.Program
	numbers map[*Function]int
	pending []*Function
}

// assemble returns the program for the regions, of which each has its entry in u.
func assemble(k *linker, u *unit, name string, regions []*region) *ir.Program {
	a := &assembler{linker: k, unit: u, program: ir.Program{Name: name, Functions: []*ir.Function{nil}}, numbers: map[*Function]int{}}
	w := writer{ir.NewBuilder(name)}
	at := w.Param(ir.Int64)
	for _, r := range regions {
		number := a.reserve()
		a.program.Functions[number] = a.entrance(r)
		w.If(w.With(ir.Eq, w.read(ir.Int64, at, unsafe.Offsetof(shared.Entry)), int64(r.site.number)), func() {
			w.Effect(ir.Call, ir.Scalar(ir.Int64), uint64(number), nil, at, w.read(ir.Int64, at, unsafe.Offsetof(shared.Depth)))
		}, nil)
	}
	w.Return(w.int(0))
	a.program.Functions[0] = &ir.Function{Kernel: w.Kernel(), Result: ir.Int64}
	for ; len(a.pending) > 0; a.pending = a.pending[1:] {
		callee := a.callee(a.pending[0])
		a.program.Functions[a.numbers[a.pending[0]]] = callee
	}
	return &a.program
}

func (a *assembler) reserve() int {
	a.program.Functions = append(a.program.Functions, nil)
	return len(a.program.Functions) - 1
}

func (a *assembler) number(f *Function) uint64 {
	if a.numbers[f] == 0 {
		a.numbers[f], a.pending = a.reserve(), append(a.pending, f)
	}
	return uint64(a.numbers[f])
}

// A copying is the writing of one function of the program. Each takes the lane, and how deep its calls may nest.
type copying struct {
	*assembler
	writer
	copier      *ir.Copier
	from        *Function
	result      ir.Kind
	top         *ir.Block
	lane, depth *ir.Value
	place       *ir.Value // a variable: the index of the stop at which it failed
	turns       *ir.Value // a variable
	polled      *ir.Value
}

// The labels that are not those of blocks count on from theirs.
func (c *copying) unwinding() int         { return len(c.from.blocks) }
func (c *copying) wrapper() int           { return len(c.from.blocks) + 1 }
func (c *copying) retrying(block int) int { return len(c.from.blocks) + 2 + block }

func (a *assembler) begin(f *Function, result ir.Kind) *copying {
	c := &copying{assembler: a, writer: writer{ir.NewBuilder(cmp.Or(f.body.Name, "cell"))}, from: f, result: result}
	c.top, c.lane, c.depth = c.Here(), c.Param(ir.Int64), c.Param(ir.Int64)
	c.place, c.turns = c.Var(c.zero(ir.Int32)), c.Var(c.int(0))
	c.copier = &ir.Copier{Builder: c.Builder, Rule: c.rule, Outside: c.outside}
	return c
}

// finish writes the body in one block, so that whatever it declares on the way comes before every label.
func (c *copying) finish(body func()) *ir.Function {
	c.Labelled(c.wrapper(), func() {
		body()
		c.Labelled(c.unwinding(), func() {
			traced := c.read(ir.Int64, c.lane, unsafe.Offsetof(shared.Traced))
			c.write(c.Add(c.lane, c.With(ir.Mul, traced, int64(unsafe.Sizeof(shared.Trace[0])))), unsafe.Offsetof(shared.Trace), c.Get(c.place))
			c.write(c.lane, unsafe.Offsetof(shared.Traced), c.With(ir.Add, traced, 1))
			c.Return(c.zero(c.result))
		})
	})
	return &ir.Function{Kernel: c.Kernel(), Result: c.result}
}

// outside copies a constant, a variable or an address when it is first used.
func (c *copying) outside(v *ir.Value) *ir.Value {
	c.Within(c.top, func() { c.copier.Copy(v) })
	return c.copier.Of(v)
}

func (c *copying) blocks(blocks []int) {
	for _, b := range blocks {
		c.Labelled(b, func() { c.copier.CopyBlock(c.from.template.blocks[b]) })
	}
}

func (c *copying) rule(_ *ir.Copier, v *ir.Value) (result *ir.Value, done bool) {
	if v.Op == ir.Address {
		return c.Effect(ir.Address, v.Type, 0, c.Scratch(v.Buffer.Elem, v.Buffer.Len)), true
	} else if v.Op != ir.Extern {
		return nil, false
	}
	args := c.copier.Args(v)
	switch link := c.from.template.links[v.Imm].(type) {
	case laneLink:
		result = c.lane
	case addressLink:
		c.table, c.objects = append(c.table, link.code|uintptr(link.object)), append(c.objects, link.object)
		result = c.read(ir.Int64, c.read(ir.Int64, c.lane, unsafe.Offsetof(shared.Table)), uintptr(len(c.table)-1)*word)
	case callLink:
		callee := c.function(link.slot)
		if result = c.call(callee, args); callee.template.mayFail() {
			c.Rarely(c.failed(), func() { c.stop(link.pos, nil) })
		}
	case failLink:
		for i, x := range args {
			c.write(c.lane, unsafe.Offsetof(shared.Details)+uintptr(i)*word, x)
		}
		c.stop(link.pos, link.raise)
	case turnLink:
		c.Set(c.turns, c.With(ir.Add, c.Get(c.turns), 1))
		c.poll(link.pos)
	case retryLink:
		c.Goto(c.retrying(link.block))
	case returnLink:
		c.Return(args[0])
	}
	return result, true
}

func (c *copying) call(f *Function, args scalars) *ir.Value {
	return c.Effect(ir.Call, ir.Scalar(f.template.resultKind()), c.number(f), nil, append(scalars{c.lane, c.depth}, args...)...)
}

func (c *copying) failed() *ir.Value {
	return c.With(ir.Ne, c.read(ir.Int64, c.lane, unsafe.Offsetof(shared.Traced)), 0)
}

// stop adds this place to the trace, and returns.
func (c *copying) stop(pos origin.Pos, raise func([4]int)) {
	c.stops = append(c.stops, stop{rt.Location{Body: c.from.body, Pos: pos}, raise})
	c.Set(c.place, c.Word(ir.Scalar(ir.Int32), uint64(len(c.stops)-1)))
	c.Goto(c.unwinding())
}

func (c *copying) poll(pos origin.Pos) {
	if c.polled == nil {
		c.Within(c.top, func() { c.polled = c.read(ir.Int64, c.lane, unsafe.Offsetof(shared.Stop)) })
	}
	c.Rarely(c.With(ir.Ne, c.readAs(ir.Afresh, ir.Uint32, c.polled), 0), func() { c.stop(pos, nil) })
}

// stackPerCall is the stack that a call may take and still count as one against the limit on depth.
// The lane has twice that, since the compiler decides what a call really takes.
const stackPerCall = lane.StackBytes / rt.MaxDepth / 2

// callee returns a whole function, for compiled code to call.
func (a *assembler) callee(f *Function) *ir.Function {
	c, recursive := a.begin(f, f.template.resultKind()), a.isRecursive(f)
	function := c.finish(func() {
		for _, r := range f.template.params {
			for _, s := range r.slots {
				c.Set(c.copier.Of(s.variable), c.Param(s.kind))
			}
		}
		if recursive {
			c.descend()
		}
		c.copier.CopyBlock(f.template.preamble)
		c.blocks(f.template.order)
	})
	function.Outlined = recursive
	return function
}

// descend counts a call that may be one of very many.
func (c *copying) descend() {
	bytes := c.from.template.stack
	for _, inner := range c.reached(c.from.calls()) {
		if f := c.function(inner.slot); !c.isRecursive(f) { // it may be inlined
			bytes += f.template.stack
		}
	}
	c.Within(c.top, func() { c.depth = c.With(ir.Sub, c.depth, int64(1+bytes/stackPerCall)) })
	c.Rarely(c.With(ir.Lt, c.depth, 0), func() { c.stop(0, func([4]int) { panic(rt.TooDeep()) }) })
	c.poll(0)
}

// entrance returns the function that runs a region on the interpreter's frame.
func (a *assembler) entrance(r *region) *ir.Function {
	s, c := r.site, a.begin(r.site.f, ir.Int64)
	e := &entry{size: r.size, heavy: r.heavy || !s.isLoop, spills: make([][]uintptr, len(s.exits))}
	a.entries[s.number] = e
	function := c.finish(func() {
		if !s.isLoop {
			c.enterFunction(e)
			return
		}
		for _, live := range s.f.blocks[s.start].live {
			for i, x := range c.fetch(live) {
				c.Set(c.copier.Of(live.slots[i].variable), x)
			}
		}
		c.copier.CopyBlock(s.f.template.preamble)
		inside := slices.DeleteFunc(slices.Clone(s.blocks), func(b int) bool { return !r.blocks[b] })
		c.blocks(inside)
		for exit, to := range s.exits {
			if !r.blocks[to] && s.f.turns(to, r.blocks) {
				c.Labelled(to, func() { c.leaveFor(to, r, e, exit) })
			} else if r.blocks[to] && s.f.blocks[to].guarded != nil {
				c.Labelled(c.retrying(to), func() { c.leaveFor(to, r, e, exit) })
			}
		}
	})
	function.Outlined = true
	return function
}

func (c *copying) frame() *ir.Value { return c.read(ir.Int64, c.lane, unsafe.Offsetof(shared.Frame)) }

func (c *copying) fetch(r *register) (x scalars) {
	frame := c.frame()
	if r.isAddress {
		return scalars{c.Add(frame, c.int(r.slots[0].offset))}
	}
	for _, s := range r.slots {
		x = append(x, c.read(s.kind, frame, s.offset))
	}
	return x
}

func (c *copying) enterFunction(e *entry) {
	var args scalars
	for _, r := range c.from.template.params {
		args = append(args, c.fetch(r)...)
	}
	x := c.call(c.from, args)
	c.Rarely(c.failed(), func() { c.Return(c.int(0)) })
	for i, s := range c.from.template.results {
		if i > 0 {
			x = c.read(s.kind, c.lane, resultOffset(i))
		}
		c.hand(s.leaf, x, &e.spills[0])
	}
	c.exit(0)
}

// leaveFor hands the interpreter all that has changed, and that it needs to go on from a block.
func (c *copying) leaveFor(to int, r *region, e *entry, exit int) {
	for _, live := range c.from.blocks[to].live {
		if r.blocks[live.block] || live.isPhi && live.block == to {
			for _, s := range live.slots {
				c.hand(s.leaf, c.Get(c.copier.Of(s.variable)), &e.spills[exit])
			}
		}
	}
	c.exit(exit)
}

// hand puts a number in the frame. A pointer is left in the lane, for Go to store with the collector's knowledge.
func (c *copying) hand(l leaf, x *ir.Value, spills *[]uintptr) {
	if !l.pointer {
		c.write(c.frame(), l.offset, x)
		return
	}
	c.write(c.lane, unsafe.Offsetof(shared.Spills)+uintptr(len(*spills))*word, x)
	*spills = append(*spills, l.offset)
}

func (c *copying) exit(number int) {
	c.write(c.lane, unsafe.Offsetof(shared.Turns), c.Get(c.turns))
	c.write(c.lane, unsafe.Offsetof(shared.Exit), c.int(uintptr(number)))
	c.Return(c.int(0))
}

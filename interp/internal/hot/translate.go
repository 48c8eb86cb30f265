package hot

import (
	"go/token"
	"go/types"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/hot/lane"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// scalars are the leaves of a value.
type scalars = []*ir.Value

type translator struct {
	*analysis
	writer
	template *template
	top      *ir.Block
	lane     *ir.Value
	here     origin.Pos

	crosses   map[ssa.Value]bool // it is live at the start of some block
	registers map[ssa.Value]*register
	known     map[ssa.Value]scalars // in the present block
	appended  []overwritten         // likewise
	addresses map[addressLink]*ir.Value
	dissolved map[*ssa.Alloc]scalars
	shadows   []shadow
}

func translate(a *analysis) {
	t := &translator{
		analysis: a, writer: writer{ir.NewBuilder(a.Body.Name)}, template: &template{blocks: map[int]*ir.Block{}},
		crosses: map[ssa.Value]bool{}, registers: map[ssa.Value]*register{},
		addresses: map[addressLink]*ir.Value{}, dissolved: map[*ssa.Alloc]scalars{},
	}
	t.top = t.Here()
	t.lane = t.link(laneLink{}, ir.Int64)
	live := a.liveness()
	for _, values := range live {
		for _, v := range values {
			t.crosses[v] = true
		}
	}
	blocks := slices.DeleteFunc(slices.Clone(a.Blocks), func(b *ssa.BasicBlock) bool {
		return a.f.whole != nil && (a.f.blocks[b.Index].obstacle != nil || !a.inLoop(b))
	})
	if a.f.whole == nil {
		t.signature()
	}
	t.known = map[ssa.Value]scalars{}
	t.chooseShadows(blocks)
	t.template.preamble = t.Labelled(0, t.fillShadows)
	for _, b := range blocks {
		clear(t.known)
		t.appended = nil
		t.template.order = append(t.template.order, b.Index)
		t.template.blocks[b.Index] = t.Labelled(b.Index, func() { t.block(b) })
	}
	for b, values := range live {
		blk := a.f.blocks[b.Index]
		for _, v := range values {
			if alloc, _ := a.localAt(v); alloc != nil {
				blk.holds = append(blk.holds, alloc.Block().Index)
			}
			if r := t.registers[v]; r != nil {
				blk.live = append(blk.live, r)
			}
		}
	}
	_, scratch := t.Kernel().ScratchLayout()
	t.template.stack += scratch
	a.f.template = t.template
}

func (t *translator) signature() {
	for _, p := range t.fn.Params {
		t.template.params = append(t.template.params, t.register(p))
	}
	for _, v := range t.fn.FreeVars {
		t.template.params = append(t.template.params, t.register(v))
	}
	for i, result := range t.Body.Results {
		for _, l := range t.leaves(t.fn.Signature.Results().At(i).Type()) {
			l.offset += result.Offset
			t.template.results = append(t.template.results, slot{leaf: l})
		}
	}
}

func (t *translator) link(to any, result ir.Kind, args ...*ir.Value) *ir.Value {
	t.template.links = append(t.template.links, to)
	return t.Effect(ir.Extern, ir.Scalar(result), uint64(len(t.template.links)-1), nil, args...)
}

func (t *translator) address(to addressLink) *ir.Value {
	if t.addresses[to] == nil {
		t.Within(t.top, func() { t.addresses[to] = t.link(to, ir.Int64) })
	}
	return t.addresses[to]
}

func (t *translator) variable(k ir.Kind) (v *ir.Value) {
	t.template.stack += int(word)
	t.Within(t.top, func() { v = t.Var(t.zero(k)) })
	return v
}

// require ends the run unless ok holds. raise is then given the details.
func (t *translator) require(ok *ir.Value, raise func(details [4]int), details ...*ir.Value) {
	t.Rarely(t.Op(ir.Not, ok), func() { t.link(failLink{t.here, raise}, ir.Void, details...) })
}

func (t *translator) register(v ssa.Value) *register {
	if r := t.registers[v]; r != nil {
		return r
	}
	r, leaves, offset := &register{block: -1}, t.leaves(v.Type()), t.Operand(v).Offset
	if instr, ok := v.(ssa.Instruction); ok {
		r.block = instr.Block().Index
		_, r.isPhi = v.(*ssa.Phi)
	}
	if len(leaves) > mostLeaves {
		r.isAddress, leaves = true, []leaf{{kind: ir.Int64}}
	}
	for _, l := range leaves {
		l.offset += offset
		r.slots = append(r.slots, slot{l, t.variable(l.kind)})
	}
	t.registers[v] = r
	return r
}

func (t *translator) value(v ssa.Value) scalars {
	v = resolve(v)
	x, ok := t.known[v]
	switch {
	case ok:
	case isConstant(v):
		x = t.constant(v)
	default:
		for _, s := range t.register(v).slots {
			x = append(x, t.Get(s.variable))
		}
	}
	t.known[v] = x
	return x
}

func (t *translator) scalar(v ssa.Value) *ir.Value { return t.value(v)[0] }

func (t *translator) constant(v ssa.Value) (x scalars) {
	at, leaves := t.Operand(v).Const, t.leaves(v.Type())
	if len(leaves) > mostLeaves {
		return scalars{t.address(addressLink{object: at})}
	}
	for _, l := range leaves {
		p := unsafe.Add(at, l.offset)
		if l.pointer && *(*unsafe.Pointer)(p) != nil {
			x = append(x, t.address(addressLink{object: *(*unsafe.Pointer)(p)}))
			continue
		}
		var bits uint64
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&bits)), 8), unsafe.Slice((*byte)(p), l.kind.Size()))
		x = append(x, t.Word(ir.Scalar(l.kind), bits))
	}
	return x
}

func (t *translator) assign(r *register, x scalars) {
	for i, s := range r.slots {
		t.Set(s.variable, x[i])
	}
}

func (t *translator) block(b *ssa.BasicBlock) {
	for _, instr := range b.Instrs {
		t.here = t.places[instr]
		x, defines := t.instruction(instr)
		if !defines {
			continue
		}
		v := instr.(ssa.Value)
		if t.known[v] = x; t.crosses[v] {
			t.assign(t.register(v), x)
		}
	}
}

// instruction translates one that has no objection, and returns its value if it has one of its own.
func (t *translator) instruction(instr ssa.Instruction) (x scalars, defines bool) {
	switch v := instr.(type) {
	case *ssa.Jump:
		t.edges(v.Block())[0]()
	case *ssa.If:
		edges := t.edges(v.Block())
		t.If(t.scalar(v.Cond), edges[0], edges[1])
	case *ssa.Return:
		t.leave(v)
	case *ssa.Panic:
		thrown := t.Operand(v.X.(*ssa.MakeInterface).X)
		t.link(failLink{t.here, func([4]int) { panic(thrown.T.Interface(thrown.Const)) }}, ir.Void)
	case *ssa.Store:
		t.store(v)
	case *ssa.Alloc:
		return t.alloc(v)
	case *ssa.FieldAddr, *ssa.IndexAddr:
		if !t.isDissolved(v.(ssa.Value)) {
			return scalars{t.place(v)}, true
		}
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return t.load(v), true
		}
		return t.unary(v), true
	case *ssa.Phi, *ssa.ChangeType, *ssa.DebugRef, *ssa.MakeInterface:
	default:
		return t.expression(instr), true
	}
	return nil, false
}

func (t *translator) expression(instr ssa.Instruction) scalars {
	switch v := instr.(type) {
	case *ssa.BinOp:
		return t.binary(v)
	case *ssa.Convert:
		return t.convert(v)
	case *ssa.Field:
		return within(t.value(v.X), t.leaves(v.X.Type()), t.Types.FieldOffset(v.X.Type(), v.Field), t.sizeOf(v.Type()))
	case *ssa.Index:
		return t.index(v)
	case *ssa.Slice:
		return t.slice(v)
	case *ssa.Extract:
		x := t.value(v.Tuple)
		for i := range v.Index {
			x = x[len(t.leaves(v.Tuple.Type().(*types.Tuple).At(i).Type())):]
		}
		return x[:len(t.leaves(v.Type()))]
	}
	return t.call(instr.(*ssa.Call))
}

// edges returns a function for each successor that jumps there. All that they need has been read, so phis change at once.
func (t *translator) edges(from *ssa.BasicBlock) (jumps []func()) {
	for _, to := range from.Succs {
		targets, values := phis(to), []scalars{}
		for _, phi := range targets {
			values = append(values, t.value(phi.Edges[slices.Index(to.Preds, from)]))
		}
		jumps = append(jumps, func() {
			for i, phi := range targets {
				t.assign(t.register(phi), values[i])
			}
			if slices.Index(t.Blocks, to) <= slices.Index(t.Blocks, from) {
				t.link(turnLink{t.here}, ir.Void)
			}
			t.Goto(to.Index)
		})
	}
	return jumps
}

func resultOffset(i int) uintptr { return unsafe.Offsetof(lane.Lane{}.Results) + uintptr(i)*word }

func (t *translator) leave(v *ssa.Return) {
	var results scalars
	for _, result := range v.Results {
		results = append(results, t.value(result)...)
	}
	if len(results) == 0 {
		results = scalars{t.int(0)}
	}
	for i, x := range results[1:] {
		t.write(t.lane, resultOffset(i+1), x)
	}
	t.link(returnLink{}, ir.Void, results[0])
}

func (t *translator) callInterpreted(v *ssa.Call, slot *rt.Func) (results scalars) {
	var args scalars
	for _, arg := range slices.Concat(v.Call.Args, bindings(v)) {
		args = append(args, t.value(arg)...)
	}
	leaves, first := t.leaves(v.Type()), ir.Int64
	if len(leaves) > 0 {
		first = leaves[0].kind
	}
	results = scalars{t.link(callLink{slot, t.here}, first, args...)}
	for i := 1; i < len(leaves); i++ {
		results = append(results, t.read(leaves[i].kind, t.lane, resultOffset(i)))
	}
	t.fillShadows()
	return results[:len(leaves)]
}

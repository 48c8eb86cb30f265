package llprint

import (
	"github.com/kiln-nb/kiln/internal/ir"
)

func (p *printer) statements(blk *ir.Block) {
	for _, v := range blk.Values {
		p.statement(v)
	}
}

func (p *printer) statement(v *ir.Value) {
	a := make([]val, len(v.Args))
	for i, arg := range v.Args {
		a[i] = p.values[arg]
	}
	switch v.Op {
	case ir.Param:
	case ir.For:
		p.values[v] = val{"i64", p.fresh("%j")}
		p.loop(p.values[v], a[0], a[1], v.Imm, v.Body)
	case ir.While:
		p.while(v.Args[0], v.Body)
	case ir.If:
		weights := ""
		if v.Imm == ir.Rare {
			weights = rarely
		}
		var otherwise func() val
		if v.Else != nil {
			otherwise = func() val { p.statements(v.Else); return val{} }
		}
		p.branch(a[0], weights, func() val { p.statements(v.Body); return val{} }, otherwise)
	case ir.Check:
		p.require(a[0], int(v.Imm)+1, a[1])
	case ir.Bound:
		p.require(p.compare(ir.Lt, ir.Scalar(ir.Uint64), a[0], a[1]), int(v.Imm)+1, a...)
	case ir.Poll:
		now := p.emit("i64", "load volatile i64, %s %%interrupts", p.pointerTo("i64"))
		p.require(p.compare(ir.Eq, index, now, val{"i64", "%seen"}), -1)
	case ir.Var:
		p.set(v, a[0])
	case ir.Set:
		p.set(v.Args[0], a[1])
	case ir.Get:
		p.values[v] = p.get(v.Args[0])
	case ir.Prefetch:
		p.prefetch(p.element(scalarName(v.Buffer.Elem.Stored()), p.buffers[v.Buffer], a[0]))
	case ir.Load, ir.Store:
		p.values[v] = p.access(v, a)
	case ir.Atomic, ir.Swap, ir.Update:
		p.values[v] = p.update(v, a)
	case ir.Peek, ir.Poke, ir.Address, ir.Labelled, ir.Goto, ir.Call, ir.Foreign, ir.Return:
		p.values[v] = p.programStatement(v, a)
	default:
		p.values[v] = p.expression(v, a)
	}
}

// held returns the type that a variable holds a t in. Without mask registers, LLVM would pack a mask
// into 16 bytes in each turn of a loop and unpack it again, so it is kept as comparisons give it.
func (p *printer) held(t ir.Type) ir.Type {
	switch {
	case t.Kind != ir.Bool || !t.IsVector() || p.MaskRegisters:
		return t
	case 8*t.Lanes <= p.VectorBytes:
		return t.With(ir.Int64)
	}
	return t.With(ir.Int32)
}

func (p *printer) set(variable *ir.Value, x val) {
	if held := p.held(variable.Type); held != variable.Type {
		x = p.cast("sext", x, typeName(held))
	}
	p.line("store %v, %v", x, p.values[variable])
}

func (p *printer) get(variable *ir.Value) val {
	held := p.held(variable.Type)
	x := p.emit(typeName(held), "load %s, %v", typeName(held), p.values[variable])
	if held != variable.Type {
		return p.compare(ir.Lt, held, x, zero(held))
	}
	return x
}

func (p *printer) label(name string) {
	p.out.WriteString(name + ":\n")
	p.block = name
}

func (p *printer) jump(to string) { p.line("br label %%%s", to) }

func (p *printer) fork(cond val, yes, no, metadata string) {
	p.line("br %v, label %%%s, label %%%s%s", cond, yes, no, metadata)
}

// loop tests before the first turn and after each, which leaves one branch in a turn.
func (p *printer) loop(counter, lo, hi val, step uint64, body *ir.Block) {
	name, before := p.fresh("for"), p.block
	next := val{"i64", counter.name + ".next"}
	p.fork(p.compare(ir.Lt, index, lo, hi), name, name+".end", "")
	p.label(name)
	p.line("%s = phi i64 [%s, %%%s], [%s, %%%s.next]", counter.name, lo.name, before, next.name, name)
	p.statements(body)
	p.jump(name + ".next")
	p.label(name + ".next")
	p.line("%s = add nsw %v, %d", next.name, counter, step)
	p.fork(p.compare(ir.Lt, index, next, hi), name, name+".end", "")
	p.label(name + ".end")
}

func (p *printer) while(variable *ir.Value, body *ir.Block) {
	name := p.fresh("while")
	p.fork(p.get(variable), name, name+".end", "")
	p.label(name)
	p.statements(body)
	p.fork(p.get(variable), name, name+".end", "")
	p.label(name + ".end")
}

// branch prints then and otherwise, which may be nil. If they give values, it returns that of the one that ran.
func (p *printer) branch(cond val, weights string, then, otherwise func() val) val {
	name := p.fresh("if")
	other := name + ".else"
	if otherwise == nil {
		other = name + ".end"
	}
	p.fork(cond, name, other, weights)
	arm := func(label string, body func() val) (result val, last string) {
		p.label(label)
		result = body()
		p.jump(name + ".end")
		return result, p.block
	}
	x, xFrom := arm(name, then)
	var y val
	var yFrom string
	if otherwise != nil {
		y, yFrom = arm(other, otherwise)
	}
	p.label(name + ".end")
	if y == (val{}) {
		return y
	}
	return p.emit(x.typ, "phi %s [%s, %%%s], [%s, %%%s]", x.typ, x.name, xFrom, y.name, yFrom)
}

// require returns from the function with that status and those details, unless ok holds.
func (p *printer) require(ok val, status int, details ...val) {
	name := p.fresh("check")
	p.fork(ok, name+".ok", name+".failed", usually)
	p.label(name + ".failed")
	for i, x := range details {
		p.store(x, p.detail(i), 8)
	}
	p.line("ret i32 %d", status)
	p.label(name + ".ok")
}

package lower

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/hot"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/rtype"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A function is the state of lowering one function.
type function struct {
	*link
	*flat.Builder
	body  *rt.Body
	regs  map[ssa.Value][]flat.Reg // a tuple has several
	order map[*ssa.BasicBlock]int  // as printed
	here  origin.Pos

	returned []flat.Reg
	places   map[ssa.Value]place
	next     ssa.Instruction // after the one being lowered
}

func (k *link) newFunction(body *rt.Body) *function {
	return &function{link: k, Builder: flat.NewBuilder(), body: body, regs: map[ssa.Value][]flat.Reg{}, order: map[*ssa.BasicBlock]int{}, places: map[ssa.Value]place{}}
}

func (k *link) lower(fn *ssa.Function) *rt.Body {
	if fn.Blocks == nil {
		panic(fmt.Errorf("%v has no body that a cell can run", fn))
	}
	k.orderAsCompiled(fn)
	k.types.Within(instanceAround(fn))
	f := k.newFunction(&rt.Body{Name: nameOf(fn), Symbol: symbolOf(fn), Source: k.sourceOf(fn), Wrapper: isWrapper(fn)})
	f.moveTo(fn.Pos())
	for _, p := range fn.Params {
		f.body.Params = append(f.body.Params, f.operand(p))
	}
	for _, v := range fn.FreeVars {
		f.body.FreeVars = append(f.body.FreeVars, f.operand(v))
	}
	f.returned = f.newRegs(fn.Signature.Results())
	f.body.Results = f.Operands(f.returned)
	if fn.Recover != nil { // it only loads the results, so it has no statements
		f.body.Defers = true
		for _, instr := range fn.Recover.Instrs {
			f.instruction(instr)
		}
		f.body.Recover = f.TakeSteps()
	}
	if f.body.Wrapper && len(fn.Blocks) == 1 { // it has nothing for yaegi to compute
		f.instructions(fn.Blocks[0].Instrs)
		f.body.Frame, f.body.Run = f.FrameType(), f.TakeSteps().Run
		return f.body
	}
	blocks := reversePostorder(fn.Blocks[0])
	for i, b := range blocks {
		f.order[b] = i
	}
	entrances := f.prepareHot(fn, blocks)
	for _, b := range blocks {
		f.block(b, entrances[b])
	}
	f.body.Frame, f.body.Run = f.FrameType(), f.Program().Run
	return f.body
}

func outermost(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}

// isLoopBody reports whether fn is the body of a range over a function.
func isLoopBody(fn *ssa.Function) bool { return fn.Parent() != nil && fn.Synthetic != "" }

func instanceAround(fn *ssa.Function) rtype.Instance {
	fn = outermost(fn)
	if len(fn.TypeArgs()) == 0 || fn.Syntax() == nil {
		return rtype.Instance{}
	}
	return rtype.Instance{Start: fn.Syntax().Pos(), End: fn.Syntax().End(), Args: fn.TypeArgs()}
}

func (k *link) sourceOf(fn *ssa.Function) *source.Cell {
	fn = outermost(fn)
	if fn.Object() == nil { // the initialiser of the cell's variables
		return k.unit.Cell
	}
	if obj := declaration(fn); obj != nil {
		return k.unit.SourceOf(obj)
	}
	return nil
}

// reversePostorder orders blocks so that only loops jump backwards.
func reversePostorder(entry *ssa.BasicBlock) (blocks []*ssa.BasicBlock) {
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if !seen[b] {
			seen[b] = true
			for _, next := range b.Succs {
				visit(next)
			}
			blocks = append(blocks, b)
		}
	}
	visit(entry)
	slices.Reverse(blocks)
	return blocks
}

// moveTo sets the line marker of the steps that follow.
func (f *function) moveTo(pos token.Pos) {
	if f.body.Source != nil && pos.IsValid() {
		f.here = f.body.Source.Pos(pos)
		if f.body.Source == f.unit.Cell {
			f.pos = f.here
		}
	}
}

func (f *function) step(op rt.Op) { f.Step(f.here, op) }

func (f *function) block(b *ssa.BasicBlock, entrance hot.Entrance) {
	if len(b.Preds) > 0 {
		f.Label(b.Index)
	}
	if entrance.Site != nil {
		f.enterHot(b, entrance)
	}
	f.instructions(b.Instrs)
	switch last := b.Instrs[len(b.Instrs)-1].(type) {
	case *ssa.If:
		f.If(f.condition(last.Cond), func() { f.edge(b, 0, false) })
		f.edge(b, 1, true)
	case *ssa.Jump:
		f.edge(b, 0, true)
	default:
		f.Return()
	}
}

// edge goes from a block to one of its successors.
func (f *function) edge(from *ssa.BasicBlock, successor int, mayFallThrough bool) {
	to := from.Succs[successor]
	f.copyPhis(from, to)
	if f.order[to] <= f.order[from] {
		f.Loop(f.here, to.Index)
	} else if !mayFallThrough || f.order[to] != f.order[from]+1 {
		f.Goto(to.Index)
	}
}

// copyPhis assigns to's phis as if all at once.
func (f *function) copyPhis(from, to *ssa.BasicBlock) {
	edge := slices.Index(to.Preds, from)
	var targets, values []flat.Reg
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		target, value := f.reg(phi), f.reg(phi.Edges[edge])
		if value.Is(target) {
			continue
		}
		if slices.ContainsFunc(targets, value.Is) { // it will have been overwritten
			value = f.temporary(value)
		}
		targets, values = append(targets, target), append(values, value)
	}
	for i := range targets {
		f.move(targets[i], values[i])
	}
}

func (f *function) move(to, from flat.Reg) {
	if to.Basic() {
		f.Assign(f.here, to, flat.Expr{X: from})
	} else {
		f.step(rt.Move(f.Operand(to), f.Operand(from)))
	}
}

// temporary returns a new register that holds a copy of r.
func (f *function) temporary(r flat.Reg) flat.Reg {
	t := flat.NewReg(r.T)
	f.move(t, r)
	return t
}

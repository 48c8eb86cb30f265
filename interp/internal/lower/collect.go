package lower

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// collects reports whether a compiled function runs the garbage collector.
func collects(fn *ssa.Function) bool {
	name := declaration(fn).FullName()
	return name == "runtime.GC" || name == "runtime/debug.FreeOSMemory"
}

// clearDead zeroes the registers that nothing reads after the call. They would keep
// objects alive until the function returns, and a program that forces a collection
// expects its cleanups to run and its weak pointers to go.
func (f *function) clearDead(call *ssa.Call) {
	live := liveAfter(call)
	for v, regs := range f.regs {
		if _, isAlias := f.alias(v); isAlias || live[v] {
			continue
		}
		for _, r := range regs {
			if r.T != nil && !r.Basic() {
				f.step(rt.Move(f.Operand(r), f.Operand(flat.Const(r.T, r.T.New()))))
			}
		}
	}
}

// liveAfter returns the values that are mentioned anywhere that control can go from instr.
func liveAfter(instr ssa.Instruction) map[ssa.Value]bool {
	live, seen := map[ssa.Value]bool{}, map[*ssa.BasicBlock]bool{}
	var mark func(ssa.Value)
	mark = func(v ssa.Value) {
		if live[v] {
			return
		}
		live[v] = true
		switch v := v.(type) { // these share their operand's registers, or may be computed in the branch that uses them
		case *ssa.BinOp:
			if v.Op.Precedence() == token.EQL.Precedence() {
				mark(v.X)
				mark(v.Y)
			}
		case *ssa.Extract:
			mark(v.Tuple)
		case *ssa.ChangeType:
			mark(v.X)
		case *ssa.MakeClosure: // compiled code calls it with the variables from their own registers
			for _, binding := range v.Bindings {
				mark(binding)
			}
		}
	}
	var visit func(instrs []ssa.Instruction, next ...*ssa.BasicBlock)
	visit = func(instrs []ssa.Instruction, next ...*ssa.BasicBlock) {
		for _, instr := range instrs {
			for _, operand := range instr.Operands(nil) {
				mark(*operand)
			}
		}
		for _, b := range next {
			if b != nil && !seen[b] {
				seen[b] = true
				visit(b.Instrs, b.Succs...)
			}
		}
	}
	b := instr.Block()
	visit(b.Instrs[slices.Index(b.Instrs, instr):], b.Succs...)
	visit(nil, b.Parent().Recover)
	return live
}

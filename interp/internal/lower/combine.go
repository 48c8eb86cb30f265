package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// instructions lowers all of a block but its last jump.
func (f *function) instructions(instrs []ssa.Instruction) {
	for len(instrs) > 0 {
		if f.next = nil; len(instrs) > 1 {
			f.next = instrs[1]
		}
		f.moveTo(instrs[0].Pos())
		instrs = instrs[f.first(instrs):]
	}
}

// first lowers the first instruction, with any that make one step with it, and returns how many those are.
func (f *function) first(instrs []ssa.Instruction) int {
	if f.tracing != nil && f.mark(instrs[0]) {
		return 1
	}
	f.computeInResult(instrs[0])
	if v, ok := instrs[0].(*ssa.Alloc); ok {
		if f.appendOne(v, instrs) {
			return appendLength
		}
		if store, ok := f.next.(*ssa.Store); ok && store.Addr == v && f.isLocal(v) {
			f.step(f.allocLocal(v, store.Val))
			return 2
		}
	}
	if v, ok := instrs[0].(*ssa.Lookup); ok && f.changeElement(v, instrs) {
		return changeLength
	}
	f.instruction(instrs[0])
	return 1
}

// computeInResult saves a move, by giving a value that is returned at once the result's own register.
func (f *function) computeInResult(instr ssa.Instruction) {
	ret, ok := f.next.(*ssa.Return)
	if !ok || f.body.Defers { // a recovered panic would return what a failed frame left there
		return
	}
	switch v := instr.(type) {
	case *ssa.BinOp, *ssa.UnOp, *ssa.Call, *ssa.MakeInterface, *ssa.Convert:
		if i := slices.Index(ret.Results, v.(ssa.Value)); i >= 0 {
			f.regs[ret.Results[i]] = []flat.Reg{f.returned[i].As(f.types.Of(ret.Results[i].Type()))}
		}
	}
}

// appendLength is how many instructions go/ssa makes of append(s, x): it stores x in a new array, and appends a slice of that.
const appendLength = 5

// appendOne lowers append(s, x) as one step, if instrs start with it.
func (f *function) appendOne(array *ssa.Alloc, instrs []ssa.Instruction) bool {
	if array.Comment != "varargs" || len(instrs) < appendLength {
		return false
	}
	store, _ := instrs[2].(*ssa.Store)
	tail, _ := instrs[3].(*ssa.Slice)
	call, _ := instrs[4].(*ssa.Call)
	if store == nil || tail == nil || call == nil || tail.X != array || !slices.Contains(call.Call.Args, ssa.Value(tail)) {
		return false
	}
	if builtin, ok := call.Call.Value.(*ssa.Builtin); !ok || builtin.Name() != "append" {
		return false
	}
	f.moveTo(call.Pos())
	f.step(rt.AppendOne(f.operand(call), f.operand(call.Call.Args[0]), f.operand(store.Val)))
	return true
}

// changeLength is how many instructions go/ssa makes of m[k] += y: a lookup, a sum and an update.
const changeLength = 3

// changeElement lowers m[k] += y or m[k] -= y as one step, if instrs start with it and only a nil map can make it panic.
func (f *function) changeElement(old *ssa.Lookup, instrs []ssa.Instruction) bool {
	if len(instrs) < changeLength {
		return false
	}
	sum, _ := instrs[1].(*ssa.BinOp)
	update, _ := instrs[2].(*ssa.MapUpdate)
	if sum == nil || update == nil || sum.X != old || update.Value != sum || update.Map != old.X || update.Key != old.Index {
		return false
	}
	number, _ := sum.Type().Underlying().(*types.Basic)
	if sum.Op != token.ADD && sum.Op != token.SUB || number.Info()&types.IsNumeric == 0 || !f.reg(old.Index).Basic() {
		return false
	}
	f.moveTo(update.Pos())
	o := f.operand
	f.step(rt.MapChange(o(old.X), o(old.Index), o(old), o(sum), rt.Binary(o(sum), o(old), sum.Op, o(sum.Y))))
	return true
}

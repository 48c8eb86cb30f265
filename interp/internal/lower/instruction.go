package lower

import (
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// maxLocal is the size of the largest variable that is kept in the frame, which every call clears whole.
const maxLocal = 256

func (f *function) isLocal(v *ssa.Alloc) bool {
	return !v.Heap && f.types.Of(typewalk.Pointee(v)).Size <= maxLocal
}

func (f *function) allocLocal(v *ssa.Alloc, first ssa.Value) rt.Op {
	return rt.AllocLocal(f.operand(v), f.Operand(flat.NewReg(f.types.Of(typewalk.Pointee(v)))), f.operand(first))
}

func (f *function) instruction(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Phi, *ssa.Extract, *ssa.If, *ssa.Jump, *ssa.DebugRef: // see block and alias
	case *ssa.BinOp:
		f.binary(v)
	case *ssa.UnOp:
		f.unary(v)
	case *ssa.ChangeType:
		f.types.CheckConversion(v.X.Type(), v.Type())
		if types.IsInterface(v.Type()) {
			f.step(rt.ToInterface(f.operand(v), f.operand(v.X)))
		}
	case *ssa.Return:
		for i, result := range v.Results {
			if !f.reg(result).Is(f.returned[i]) {
				f.step(rt.Move(f.body.Results[i], f.operand(result)))
			}
		}
	case *ssa.Store:
		f.store(v)
	case *ssa.FieldAddr:
		f.fieldAddress(v)
	case *ssa.IndexAddr:
		f.indexAddress(v)
	case *ssa.Call:
		f.call(v)
	default:
		f.step(f.op(instr))
	}
}

// op returns the step for an instruction that is exactly one.
func (f *function) op(instr ssa.Instruction) rt.Op {
	o := f.operand
	switch v := instr.(type) {
	case *ssa.Alloc:
		if f.isLocal(v) {
			return f.allocLocal(v, nil)
		}
		return rt.Alloc(o(v), f.types.Of(typewalk.Pointee(v)))
	case *ssa.Field:
		return rt.Field(o(v), o(v.X), f.types.FieldOffset(v.X.Type(), v.Field))
	case *ssa.Index:
		return rt.Load(o(v), rt.Place{Base: o(v.X), Index: o(v.Index), Stride: o(v).T.Size})
	case *ssa.Slice:
		return rt.Slice(o(v), o(v.X), o(v.Low), o(v.High), o(v.Max))
	case *ssa.MakeSlice:
		return rt.MakeSlice(o(v), o(v.Len), o(v.Cap))
	case *ssa.SliceToArrayPointer:
		return rt.SliceToArrayPointer(o(v), o(v.X))
	case *ssa.Convert:
		return rt.Convert(o(v), o(v.X))
	case *ssa.MakeInterface:
		return rt.ToInterface(o(v), o(v.X))
	case *ssa.ChangeInterface:
		return rt.ToInterface(o(v), o(v.X))
	case *ssa.TypeAssert:
		results := f.results(v)
		return rt.Assert(results[0], results[1], o(v.X))
	case *ssa.MakeMap:
		return rt.MakeMap(o(v), o(v.Reserve))
	case *ssa.Lookup:
		results := f.results(v)
		return rt.Lookup(results[0], results[1], o(v.X), o(v.Index))
	case *ssa.MapUpdate:
		return rt.MapUpdate(o(v.Map), o(v.Key), o(v.Value))
	case *ssa.Range:
		return rt.Range(o(v), o(v.X))
	case *ssa.Next:
		results := f.results(v)
		return rt.Next(results[0], results[1], results[2], o(v.Iter), o(v.Iter.(*ssa.Range).X))
	case *ssa.MakeChan:
		return rt.MakeChan(o(v), o(v.Size))
	case *ssa.Send:
		return rt.Select(rt.Operand{}, rt.Operand{}, []rt.Case{{Send: true, Chan: o(v.Chan), Value: o(v.X)}}, true)
	case *ssa.Select:
		return f.selectOp(v)
	case *ssa.MakeClosure:
		return rt.MakeClosure(o(v), f.slot(v.Fn.(*ssa.Function)), f.operands(v.Bindings))
	case *ssa.Go:
		return rt.Go(f.callee(&v.Call), f.operands(v.Call.Args))
	case *ssa.Defer:
		return rt.Defer(o(v.DeferStack), f.callee(&v.Call), f.operands(v.Call.Args))
	case *ssa.RunDefers:
		return rt.RunDefers
	case *ssa.Panic:
		return rt.Raise(o(v.X))
	}
	panic(fmt.Sprintf("no lowering for %T", instr))
}

func (f *function) selectOp(v *ssa.Select) rt.Op {
	results := f.results(v)
	received := results[2:]
	cases := make([]rt.Case, len(v.States))
	for i, state := range v.States {
		cases[i] = rt.Case{Send: state.Dir == types.SendOnly, Chan: f.operand(state.Chan), Value: f.operand(state.Send)}
		if !cases[i].Send {
			cases[i].Value, received = received[0], received[1:]
		}
	}
	return rt.Select(results[0], results[1], cases, v.Blocking)
}

package lower

import (
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// maxLocal is the size of the largest variable that is kept in the frame, which every call allocates whole.
const maxLocal = 256

func (f *function) instruction(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Phi, *ssa.Extract, *ssa.If, *ssa.Jump, *ssa.DebugRef: // see block and alias
	case *ssa.BinOp:
		f.binary(v)
	case *ssa.UnOp:
		f.unary(v)
	case *ssa.ChangeType:
		if types.IsInterface(v.Type()) {
			f.step(rt.ToInterface(f.operand(v), f.operand(v.X)))
		}
	case *ssa.Return:
		for i, result := range v.Results {
			f.step(rt.Move(f.body.Results[i], f.operand(result)))
		}
	case *ssa.Store:
		if c, ok := v.Val.(*ssa.Const); ok && c.Value == nil {
			f.step(rt.StoreZero(f.operand(v.Addr), f.types.Of(c.Type())))
		} else if !isBlankField(v.Addr) {
			f.step(rt.Store(f.operand(v.Addr), f.operand(v.Val)))
		}
	case *ssa.Call:
		f.call(v)
	default:
		f.step(f.op(instr))
	}
}

// isBlankField reports whether address is that of a field named _, which stays zero.
func isBlankField(address ssa.Value) bool {
	field, ok := address.(*ssa.FieldAddr)
	return ok && pointee(field.X).Underlying().(*types.Struct).Field(field.Field).Name() == "_"
}

// op returns the step for an instruction that is exactly one.
func (f *function) op(instr ssa.Instruction) rt.Op {
	o := f.operand
	switch v := instr.(type) {
	case *ssa.Alloc:
		t := f.types.Of(pointee(v))
		if v.Heap || t.Size > maxLocal {
			return rt.Alloc(o(v), t)
		}
		return rt.AllocLocal(o(v), f.Operand(flat.NewReg(t)))
	case *ssa.FieldAddr:
		return rt.FieldAddr(o(v), o(v.X), f.types.FieldOffset(pointee(v.X), v.Field))
	case *ssa.Field:
		return rt.Field(o(v), o(v.X), f.types.FieldOffset(v.X.Type(), v.Field))
	case *ssa.IndexAddr:
		return rt.IndexAddr(o(v), o(v.X), o(v.Index), f.types.Of(pointee(v)))
	case *ssa.Index:
		return rt.Index(o(v), o(v.X), o(v.Index))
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

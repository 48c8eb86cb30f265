package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

func (f *function) call(v *ssa.Call) {
	results := f.Operands(f.tuple(v))
	if builtin, ok := v.Call.Value.(*ssa.Builtin); ok {
		f.builtin(builtin.Name(), f.results(v)[0], v.Call.Args)
		return
	}
	if fn, ok := v.Call.Value.(*ssa.Function); ok {
		if access := lib.CellAccess(declaration(fn)); access != nil {
			f.step(rt.CallInPlace(access, append(f.operands(v.Call.Args), results...)))
			return
		}
		if f.compiled(fn).IsValid() {
			f.checkPrintable(fn, v.Call.Args)
			if collects(fn) {
				f.clearDead(v)
			}
		}
	}
	f.step(f.callee(&v.Call).Call(results, f.operands(v.Call.Args)))
}

// checkPrintable guards a call that formats its arguments as fmt does.
func (f *function) checkPrintable(fn *ssa.Function, args []ssa.Value) {
	if !fn.Signature.Variadic() {
		return
	}
	if path := fn.Object().Pkg().Path(); path != "fmt" && path != "log" || strings.Contains(strings.ToLower(fn.Name()), "scan") {
		return
	}
	var format ssa.Value
	if strings.HasSuffix(fn.Name(), "f") {
		format = args[len(args)-2]
	}
	f.step(rt.CheckPrintable(f.operand(format), f.operand(args[len(args)-1])))
}

func (f *function) callee(call *ssa.CallCommon) rt.Callee {
	if call.IsInvoke() {
		return rt.Invoke(f.operand(call.Value), f.types.MethodKey(call.Method))
	}
	switch v := call.Value.(type) {
	case *ssa.Builtin:
		return f.builtinFunc(v, call.Args)
	case *ssa.Function:
		if symbol := f.compiled(v); symbol.IsValid() {
			return rt.Compiled(symbol)
		}
		return f.slot(v)
	}
	return rt.Dynamic(f.operand(call.Value))
}

// builtinFunc returns a function that calls a built-in, for a go or defer statement.
func (f *function) builtinFunc(builtin *ssa.Builtin, args []ssa.Value) *rt.Func {
	g := f.newFunction(new(rt.Body))
	for _, arg := range args {
		g.regs[arg] = g.newRegs(arg.Type())
	}
	g.body.Params = g.operands(args)
	if builtin.Name() == "recover" {
		g.step(rt.DeferredRecover)
	} else {
		g.builtin(builtin.Name(), g.Operand(g.newRegs(types.Typ[types.Int])[0]), args) // only copy has a result
	}
	g.body.Frame, g.body.Run = g.FrameType(), g.TakeSteps().Run
	slot := new(rt.Func)
	slot.SetBody(g.body)
	return slot
}

func (f *function) builtin(name string, dst rt.Operand, values []ssa.Value) {
	integer := func(n uintptr) rt.Op {
		return rt.Move(dst, f.Operand(f.constant(constant.MakeUint64(uint64(n)), types.Typ[types.Uintptr])))
	}
	text := func(i int) string { return constant.StringVal(values[i].(*ssa.Const).Value) }
	args := f.operands(values)
	var op rt.Op
	switch name {
	case "append":
		op = rt.Append(dst, args[0], args[1])
	case "cap":
		op = rt.Cap(dst, args[0])
	case "clear":
		op = rt.Clear(args[0])
	case "close":
		op = rt.Close(args[0])
	case "complex":
		op = rt.Complex(dst, args[0], args[1])
	case "copy":
		op = rt.Copy(dst, args[0], args[1])
	case "delete":
		op = rt.Delete(args[0], args[1])
	case "imag":
		op = rt.Field(dst, args[0], dst.T.Size)
	case "len":
		op = rt.Len(dst, args[0])
	case "max", "min":
		op = rt.Move(dst, args[0])
		for _, next := range args[1:] {
			f.step(op)
			op = rt.Extreme(dst, dst, next, name == "max")
		}
	case "panic":
		op = rt.Raise(args[0])
	case "print", "println":
		op = rt.Print(args, name == "println")
	case "real", "SliceData", "StringData": // each is its operand's first field
		op = rt.Field(dst, args[0], 0)
	case "recover":
		op = rt.Recover(dst)
	case "Add":
		op = rt.UnsafeAdd(dst, args[0], args[1])
	case "Slice", "String":
		op = rt.UnsafeSlice(dst, args[0], args[1])
	case "Sizeof":
		op = integer(args[0].T.Size)
	case "Alignof":
		op = integer(uintptr(args[0].T.Reflect().Align()))
	case "ssa:deferstack":
		f.body.Defers, f.body.LendsDefers = true, true
		op = rt.DeferStack(dst)
	case "ssa:wrapnilchk":
		op = rt.CheckReceiver(dst, args[0], text(1), text(2))
	default:
		panic(fmt.Errorf("%s is not supported on a type parameter in cells", name))
	}
	f.step(op)
}

package lower

import (
	"go/constant"
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// reg returns the register of a single value. A nil value is an absent operand.
func (f *function) reg(v ssa.Value) flat.Reg {
	if v == nil {
		return flat.Reg{}
	}
	return f.tuple(v)[0]
}

func (f *function) operand(v ssa.Value) rt.Operand { return f.Operand(f.reg(v)) }

// results returns the operands of v's parts, followed by an absent one for a result that is optional.
func (f *function) results(v ssa.Value) []rt.Operand {
	return append(f.Operands(f.tuple(v)), rt.Operand{})
}

func (f *function) operands(values []ssa.Value) (operands []rt.Operand) {
	for _, v := range values {
		operands = append(operands, f.operand(v))
	}
	return operands
}

func (f *function) tuple(v ssa.Value) []flat.Reg {
	regs, ok := f.regs[v]
	if !ok {
		if alias, isAlias := f.alias(v); isAlias {
			regs = []flat.Reg{alias}
		} else {
			regs = f.newRegs(v.Type())
		}
		f.regs[v] = regs
	}
	return regs
}

func (f *function) newRegs(t types.Type) (regs []flat.Reg) {
	tuple, ok := t.(*types.Tuple)
	if !ok {
		return []flat.Reg{flat.NewReg(f.types.Of(t))}
	}
	for v := range tuple.Variables() {
		if v.Type() == types.Typ[types.Invalid] { // a key or value that a range does not want
			regs = append(regs, flat.Reg{})
		} else {
			regs = append(regs, flat.NewReg(f.types.Of(v.Type())))
		}
	}
	return regs
}

// alias returns the constant or register that a value is another name for.
func (f *function) alias(v ssa.Value) (flat.Reg, bool) {
	switch v := v.(type) {
	case *ssa.Const:
		return f.constant(v.Value, v.Type()), true
	case *ssa.Global:
		address := f.address(v.Object())
		return flat.Const(f.types.Of(v.Type()), unsafe.Pointer(&address)), true
	case *ssa.Function:
		t := f.types.Of(v.Signature)
		if symbol := f.compiled(v); symbol.IsValid() {
			p := reflect.New(symbol.Type())
			p.Elem().Set(symbol)
			return flat.Const(t, p.UnsafePointer()), true
		}
		return flat.Const(t, rt.FuncValue(f.slot(v), t)), true
	case *ssa.Extract:
		return f.tuple(v.Tuple)[v.Index], true
	case *ssa.ChangeType:
		if !types.IsInterface(v.Type()) {
			return f.reg(v.X).As(f.types.Of(v.Type())), true
		}
	}
	return flat.Reg{}, false
}

// constant returns a constant of type typ. A nil value is the zero value.
func (f *function) constant(value constant.Value, typ types.Type) flat.Reg {
	t := f.types.Of(typ)
	p := t.New()
	c := ssa.Const{Value: value}
	switch v := t.Value(p); {
	case value == nil:
	case v.CanInt():
		v.SetInt(c.Int64())
	case v.CanUint():
		v.SetUint(c.Uint64())
	case v.Kind() == reflect.Float32:
		rounded, _ := constant.Float32Val(constant.ToFloat(value))
		v.SetFloat(float64(rounded))
	case v.CanFloat():
		v.SetFloat(c.Float64())
	case v.CanComplex():
		v.SetComplex(c.Complex128())
	case v.Kind() == reflect.UnsafePointer:
		*(*uintptr)(p) = uintptr(c.Uint64())
	case v.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(value))
	case value.Kind() == constant.String:
		v.SetString(constant.StringVal(value))
	default:
		v.SetString(string(rune(c.Int64())))
	}
	return flat.Const(t, p)
}

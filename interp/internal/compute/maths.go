package compute

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// operations has the functions of package math that the IR has too.
var operations = map[string]ir.Op{
	"Sqrt": ir.Sqrt, "Abs": ir.Abs, "Floor": ir.Floor, "Ceil": ir.Ceil, "Trunc": ir.Trunc, "RoundToEven": ir.Round, "FMA": ir.FMA,
	"Exp": ir.Exp, "Exp2": ir.Exp2, "Log": ir.Log, "Log2": ir.Log2, "Pow": ir.Pow,
	"Sin": ir.Sin, "Cos": ir.Cos, "Tan": ir.Tan, "Tanh": ir.Tanh, "Erf": ir.Erf,
}

var bitcasts = map[string]ir.Kind{
	"Float32bits": ir.Uint32, "Float64bits": ir.Uint64, "Float32frombits": ir.Float32, "Float64frombits": ir.Float64,
}

// exact has the functions whose result for float32 arguments is a float32, so that the narrower arithmetic loses nothing.
var exact = []string{"Abs", "Floor", "Ceil", "Trunc", "Round", "RoundToEven", "Copysign", "Max", "Min", "Mod", "IsNaN", "IsInf", "Signbit"}

// keepWidth has the functions that mean something else in float32.
var keepWidth = []string{"Nextafter", "Nextafter32", "Float32bits", "Float64bits", "Float32frombits", "Float64frombits"}

func isIntrinsic(f *types.Func) bool {
	if path := f.Pkg().Path(); path != "math" && path != preludePath {
		return false
	}
	return operations[f.Name()] != 0 || bitcasts[f.Name()] != 0 || f.Name() == "Signbit"
}

// mathsCall returns e and its function if it is a call to package math, and otherwise nil.
func (t *translator) mathsCall(e ast.Expr) (*ast.CallExpr, *types.Func) {
	if call, f := t.staticCall(e); f != nil && f.Pkg() != nil && f.Pkg().Path() == "math" {
		return call, f
	}
	return nil, nil
}

// narrowMaths translates float32(math.F(float64(x))), and returns nil for any other conversion.
func (t *translator) narrowMaths(to *shape, arg ast.Expr) *ir.Value {
	call, f := t.mathsCall(arg)
	if f == nil || to.kind != ir.Float32 {
		return nil
	}
	args := t.arguments(call, f.Signature())
	t.frame.at = call.Lparen
	return t.convertScalar(t.maths(f, args, true).(*ir.Value), ir.Float32)
}

// maths calls a function of package math: in float32 if its arguments are, and that is exact or all that is wanted.
func (t *translator) maths(f *types.Func, args []value, wantsFloat32 bool) value {
	name := f.Name()
	if narrow := t.narrowed(args, wantsFloat32 && t.lacksFloat64()); narrow != nil && (wantsFloat32 && !slices.Contains(keepWidth, name) || slices.Contains(exact, name)) {
		result := t.mathsIn(ir.Float32, name, narrow).(*ir.Value)
		if result.Type.IsFloat() {
			return t.Convert(result, ir.Float64)
		}
		return result
	}
	return t.mathsIn(ir.Float64, name, args)
}

// narrowed returns the arguments with each float as a Float32, or nil if one is not, nor may be rounded to one.
func (t *translator) narrowed(args []value, rounds bool) []value {
	narrow, some := slices.Clone(args), false
	for i, arg := range args {
		switch x := arg.(*ir.Value); {
		case x.Type.Kind != ir.Float64:
		case widened(x) != nil:
			narrow[i], some = widened(x), true
		case x.Op == ir.Const && t.Convert(t.Convert(x, ir.Float32), ir.Float64) == x:
			narrow[i] = t.Convert(x, ir.Float32)
		case rounds && t.nearlySingle(x) != nil:
			narrow[i], some = t.nearlySingle(x), true
		default:
			return nil
		}
	}
	if !some {
		return nil
	}
	return narrow
}

func (t *translator) mathsIn(k ir.Kind, name string, args []value) value {
	return t.checked("math."+name, t.uncheckedMaths(k, name, args), args...)
}

func (t *translator) uncheckedMaths(k ir.Kind, name string, args []value) value {
	xs := scalars(tuple(args))
	switch op := operations[name]; {
	case op == ir.Pow && xs[1] == t.Number(xs[1].Type, 2):
		return t.computed(t.Mul(xs[0], xs[0]))
	case op == ir.Abs:
		return t.Op(op, xs...)
	case op != 0:
		return t.computed(t.Op(op, xs...))
	case bitcasts[name] != 0:
		return t.Bitcast(xs[0], bitcasts[name])
	case name == "Signbit":
		return t.signbit(xs[0])
	}
	return collapse(t.inlinePrelude(name, k, args))
}

func (t *translator) signbit(x *ir.Value) *ir.Value {
	return t.With(ir.Lt, t.Bitcast(x, x.Type.Signed()), 0)
}

func (t *translator) inlinePrelude(name string, k ir.Kind, args []value) tuple {
	float := types.Typ[types.Float64]
	if k == ir.Float32 {
		float = types.Typ[types.Float32]
	}
	def := t.library.providedBy(preludePath, name)
	return t.inline(&callee{def: def, binding: bindTypes(def.object().Signature(), []types.Type{float})}, args)
}

package hot

import (
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/interp/internal/hot/lane"
)

// Of the standard library, compiled code calls the very functions that the interpreter
// would. So a result does not depend on when the code became hot, even in its last bit.

var (
	// exact has the functions that are one instruction.
	exact = map[string]ir.Op{
		"math.Sqrt": ir.Sqrt, "math.Abs": ir.Abs, "math.Floor": ir.Floor, "math.Ceil": ir.Ceil, "math.Trunc": ir.Trunc, "math.RoundToEven": ir.Round,
		"math.Float64bits": ir.Bitcast, "math.Float64frombits": ir.Bitcast, "math.Float32bits": ir.Bitcast, "math.Float32frombits": ir.Bitcast,
	}
	unboundedRandom = []string{"Float32", "Float64", "NormFloat64", "ExpFloat64", "Int", "Int32", "Int64", "Uint", "Uint32", "Uint64"}
	// boundedRandom has those that panic unless their argument is positive.
	boundedRandom = []string{"IntN", "Int32N", "Int64N", "UintN", "Uint32N", "Uint64N"}
)

const randomPackage = "math/rand/v2"

// symbolName returns the package and name of a compiled function. For a method, the first has the type too.
func symbolName(symbol reflect.Value) (path, name string) {
	full := runtime.FuncForPC(symbol.Pointer()).Name()
	dot := max(strings.LastIndexByte(full, '.'), 0)
	return full[:dot], full[dot+1:]
}

// isSimple reports whether a compiled function suits lane.Bridge.
func isSimple(symbol reflect.Value) bool {
	switch path, name := symbolName(symbol); path {
	case "math", "math/cmplx":
		return true
	case "math/bits":
		return !strings.HasPrefix(name, "Div") && !strings.HasPrefix(name, "Rem")
	case randomPackage:
		return slices.Contains(unboundedRandom, name) || slices.Contains(boundedRandom, name)
	}
	return false
}

func (t *translator) call(v *ssa.Call) scalars {
	if t.guarded[v] {
		return t.append(v)
	} else if builtin, ok := v.Call.Value.(*ssa.Builtin); ok {
		return t.builtin(builtin.Name(), v.Call.Args)
	}
	symbol, slot := t.Callee(v.Call.StaticCallee())
	if slot != nil {
		return t.callInterpreted(v, slot)
	}
	var args scalars
	for _, arg := range v.Call.Args {
		args = append(args, t.value(arg)...)
	}
	path, name := symbolName(symbol)
	switch op, isExact := exact[path+"."+name]; {
	case isExact:
		return scalars{t.Pure(op, ir.Scalar(t.leaves(v.Type())[0].kind), 0, args...)}
	case path == randomPackage && slices.Contains(boundedRandom, name):
		t.require(t.Op(ir.Lt, t.zero(args[0].Type.Kind), args[0]), func([4]int) { symbol.Call([]reflect.Value{reflect.Zero(symbol.Type().In(0))}) })
	}
	return t.callGo(symbol, args)
}

// callGo calls a function that suits lane.Bridge. Go passes floats in one series of registers, and the rest in another.
func (t *translator) callGo(function reflect.Value, args scalars) (results scalars) {
	first := map[bool]uintptr{false: unsafe.Offsetof(shared.Integers), true: unsafe.Offsetof(shared.Floats)}
	used := map[bool]uintptr{}
	next := func(k ir.Kind) uintptr {
		used[k.IsFloat()]++
		return first[k.IsFloat()] + (used[k.IsFloat()]-1)*word
	}
	for _, x := range args {
		if x.Type.IsInt() {
			x = t.Convert(x, ir.Int64)
		}
		t.write(t.lane, next(x.Type.Kind), x)
	}
	t.write(t.lane, unsafe.Offsetof(shared.Function), t.address(addressLink{code: function.Pointer()}))
	t.Effect(ir.Foreign, ir.Type{}, 0, nil, t.address(addressLink{code: lane.Bridge}), t.lane)
	clear(used)
	for result := range function.Type().Outs() {
		for _, l := range appendLeaves(nil, result, leaf{}) {
			results = append(results, t.read(l.kind, t.lane, next(l.kind)))
		}
	}
	return results
}

func (t *translator) builtin(name string, args []ssa.Value) scalars {
	x := t.value(args[0])
	switch name {
	case "real":
		return x[:1]
	case "imag", "len":
		return x[1:2]
	case "cap":
		return x[2:]
	case "complex":
		return scalars{x[0], t.scalar(args[1])}
	case "clear":
		t.clear(x[0], args[0].Type().Underlying().(*types.Slice).Elem(), x[1])
		return nil
	case "copy":
		from := t.value(args[1])
		count := t.Op(ir.Min, x[1], from[1])
		t.copy(x[0], from[0], args[0].Type().Underlying().(*types.Slice).Elem(), count)
		return scalars{count}
	}
	result := x[0]
	for _, arg := range args[1:] {
		result = t.extreme(map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name], result, t.scalar(arg))
	}
	return scalars{result}
}
